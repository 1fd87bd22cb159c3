"""The features that each branch of a beat model sees. `extraction` computes them."""

from collections.abc import Sequence

FeatureNames = tuple[tuple[str, ...], ...]
"""For each branch, the name of one wave or the names of some numbers."""

WAVES = ("qrs_and_t", "residual")
"""Each lead on the template's scale and in its polarity; and the same less the template."""
RR = (
    "pre_rr",
    "post_rr",
    "second_pre_rr",
    "second_post_rr",
    "rr_shortening",
    "rr_lengthening",
    "compensatory_pause",
    "absolute_rr",
    "rr_over_last_five",
    "rr_over_longest_before",
    "rr_over_longest_after",
    "rr_over_five_minutes",
    "rr_over_slow_beats",
    "rr_over_quarter_hour",
    "rr_deviation_from_last",
    "rr_deviation",
    "rr_long_deviation",
    "rr_long_deviation_when_steady",
    "rr_variability",
    "rr_variability_when_steady",
    "rr_irregularity",
)
MORPHOLOGY = (
    "qrs_mismatch",
    "qrs_residual",
    "qrs_residual_before",
    "qrs_width",
    "qrs_widening",
    "t_correlation",
    "p_correlation",
    "p_correlation_nearby",
    "p_clarity",
    "p_residual",
    "p_residual_nearby",
    "noise",
)
EPISODE = (
    "episode_length",
    "episode_onset",
    "rr_before_episode",
    "rr_after_episode",
    "episode_variability",
    "rr_irregularity_nearby",
    "rr_over_strip",
)
CONTEXT = (
    *EPISODE,
    "bare_p_correlation",
    "bare_p_residual",
    "qrs_steepening",
    "qrs_mismatch_before",
    "qrs_mismatch_after",
    "rr_surprise",
    "rr_surprise_after",
    "rr_surprise_nearby",
)
RECURRENCE = ("nearest_beat_mismatch",)
TIMING = (
    *RR,
    *EPISODE,
    "third_pre_rr",
    "fourth_pre_rr",
    "third_post_rr",
    "rr_over_second_before",
    "rr_over_second_after",
    "rr_over_nine",
    "rr_over_longer_of_thirteen",
    "last_two_rr",
    "rr_skew",
)
"""What a timing network may see."""

FIRST_RELEASE: FeatureNames = (WAVES[:1], WAVES[1:], WAVES[1:], RR, MORPHOLOGY, CONTEXT)
"""What the models of 0.1.0 see. They store no names, so these groups never change."""

_NUMBERS = frozenset(RR + MORPHOLOGY + CONTEXT + RECURRENCE)


def checked(stored: Sequence[Sequence[str]]) -> FeatureNames:
    """The names in a model file, if this release can compute them all."""
    names = tuple(tuple(branch) for branch in stored)
    if unknown := sorted({name for branch in names for name in branch} - _NUMBERS - set(WAVES)):
        raise ValueError(f"this release lacks the feature {unknown[0]!r}; upgrade htmrs")
    if any((len(branch) != 1 and not set(branch) <= _NUMBERS) or not branch for branch in names):
        raise ValueError("expected one wave, or some numbers, for each branch")
    return names
