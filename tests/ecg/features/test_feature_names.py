import numpy as np
import pytest
from learn_a_patient import simulated_visit

from htmrs.ecg.features import names, segments
from htmrs.ecg.features.extraction import as_channels, extract_features, timing_features

# Each feature's weighted mean size on one simulated strip, as the release that named it gave it.
# Stored models depend on these: add a name, and never change a value.
SIZES = {
    "qrs_and_t": 0.05904,
    "residual": 0.01657,
    "pre_rr": 0.2256,
    "post_rr": 0.2247,
    "second_pre_rr": 0.2256,
    "second_post_rr": 0.2239,
    "rr_shortening": 0.3669,
    "rr_lengthening": 0.3206,
    "compensatory_pause": 0.2293,
    "absolute_rr": 0.4659,
    "rr_over_last_five": 0.2344,
    "rr_over_longest_before": 0.3473,
    "rr_over_longest_after": 0.333,
    "rr_over_five_minutes": 0.2016,
    "rr_over_slow_beats": 0.1734,
    "rr_over_quarter_hour": 0.2114,
    "rr_deviation_from_last": 0.4166,
    "rr_deviation": 0.2728,
    "rr_long_deviation": 0.295,
    "rr_long_deviation_when_steady": 0.3043,
    "rr_variability": 0.1486,
    "rr_variability_when_steady": 0.09847,
    "rr_irregularity": 0.1572,
    "qrs_mismatch": 0.9364,
    "qrs_residual": 0.6239,
    "qrs_residual_before": 0.624,
    "qrs_width": 0.7094,
    "qrs_widening": 0.1529,
    "t_correlation": 0.6581,
    "p_correlation": 0.1312,
    "p_correlation_nearby": 0.7392,
    "p_clarity": 0.9579,
    "p_residual": 0.764,
    "p_residual_nearby": 0.8135,
    "noise": 0.9333,
    "episode_length": 0.5263,
    "episode_onset": 0.5765,
    "rr_before_episode": 0.141,
    "rr_after_episode": 0.1426,
    "episode_variability": 0.6922,
    "rr_irregularity_nearby": 0.2089,
    "rr_over_strip": 0.2035,
    "bare_p_correlation": 0.6489,
    "bare_p_residual": 0.7715,
    "qrs_steepening": 0.1668,
    "qrs_mismatch_before": 0.9362,
    "qrs_mismatch_after": 0.9365,
    "rr_surprise": 0.1775,
    "rr_surprise_after": 0.178,
    "rr_surprise_nearby": 0.2868,
    "nearest_beat_mismatch": 0.9144,
    "third_pre_rr": 0.226,
    "fourth_pre_rr": 0.2264,
    "third_post_rr": 0.2246,
    "rr_over_second_before": 0.3944,
    "rr_over_second_after": 0.3924,
    "rr_over_nine": 0.2935,
    "rr_over_longer_of_thirteen": 0.2703,
    "last_two_rr": 0.7039,
    "rr_skew": 0.5826,
}


def test_no_name_changes_its_meaning():
    recording, r_peaks, _ = simulated_visit(0)
    rr = segments.rr_intervals(r_peaks, recording.fs, np.empty((0, 2), int))
    features = extract_features(segments.cut(recording, r_peaks, rr))
    timing = timing_features(features.strip.rr)
    assert set(timing) == set(names.TIMING)
    assert names.checked([[name] for name in features.waves | features.numbers])
    features.numbers.update(timing)
    weights = np.linspace(0.5, 1.5, len(r_peaks)) / len(r_peaks)
    sizes = {
        name: weights @ np.abs(features.input([name])).mean(axis=(1, 2))
        for name in features.waves | features.numbers
    }
    assert sizes == pytest.approx(SIZES, rel=2e-3)


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ([["pre_rr", "qt_interval"]], "upgrade"),
        ([["residual", "noise"]], "one wave"),
        ([[]], "one"),
    ],
)
def test_names_that_make_no_input_are_refused(stored, cause):
    with pytest.raises(ValueError, match=cause):
        names.checked(stored)


@pytest.mark.parametrize(("beats", "features"), [(1, 1), (33, 3), (50, 21)])
def test_numbers_level_off_as_tanh_does(beats, features):
    values = np.random.default_rng(0).standard_cauchy((features, beats))
    numbers = {str(scale): (row, scale) for scale, row in enumerate(values, 1)}
    expected = np.tanh(values.T / np.arange(1, features + 1))[..., None]
    np.testing.assert_allclose(as_channels(numbers, list(numbers)), expected, atol=3e-6)
