"""All the features of a strip's beats, by name.

A beat model stores the names that it learned from, so a name's meaning never changes: a feature
that is to be computed in another way gets a new name. Their window lengths and scales were set on
training records.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils import checks
from htmrs.ecg.features.morphology import morphology_features
from htmrs.ecg.features.neighbours import Floats, ScaledFeatures
from htmrs.ecg.features.recurrence import recurrence_features
from htmrs.ecg.features.rr_episodes import episode_features
from htmrs.ecg.features.rr_intervals import rr_series
from htmrs.ecg.features.rr_neighbourhood import neighbourhood_features
from htmrs.ecg.features.rr_patterns import pattern_features
from htmrs.ecg.features.segments import BEATS_A_STRIP, Strip, cut, rr_intervals, spans
from htmrs.ecg.features.templates import compare_with_template
from htmrs.ecg.recording import Recording


@dataclass(frozen=True)
class Features:
    strip: Strip
    waves: dict[str, Floats]
    """Shaped (beats, leads, points)."""
    numbers: ScaledFeatures

    def __getitem__(self, name: str) -> Floats:
        """A number for each beat, levelled off between -1 and 1."""
        return self.input([name])[:, 0, 0]

    def input(self, names: Sequence[str]) -> Floats:
        """What a branch sees, shaped (beats, channels, points): one wave, or some numbers."""
        if names[0] in self.waves:
            return self.waves[names[0]]
        return as_channels(self.numbers, names)


def as_channels(numbers: ScaledFeatures, names: Sequence[str]) -> Floats:
    """Those named, levelled off between -1 and 1 and shaped (beats, names, 1)."""
    features = [(checks.packed(numbers[name][0], np.float32), numbers[name][1]) for name in names]
    return _core.levelled_off(features).reshape(-1, len(names), 1)


def timing_features(rr: Floats) -> ScaledFeatures:
    """What a timing network sees of beats with `rr` seconds before each."""
    series = rr_series(rr)
    return series.features | episode_features(series) | neighbourhood_features(series)


def extract_features(beats: Strip) -> Features:
    rr = rr_series(beats.rr)
    compared = compare_with_template(beats.segments, rr)
    waves = {"qrs_and_t": compared.beats, "residual": compared.residuals}
    numbers = rr.features | morphology_features(compared)
    numbers |= recurrence_features(compared, numbers["qrs_residual"][0])
    return Features(beats, waves, numbers | episode_features(rr) | pattern_features(rr))


def features_by_strip(
    recording: Recording,
    r_peaks: NDArray[np.int64],
    breaks: NDArray[np.int64],
    beats_a_strip: int = BEATS_A_STRIP,
) -> Iterator[tuple[slice, Features]]:
    """Each strip's place among the ascending `r_peaks`, and its features."""
    rr = rr_intervals(r_peaks, recording.fs, breaks)
    for span in spans(len(r_peaks), beats_a_strip):
        yield span, extract_features(cut(recording, r_peaks[span], rr[span]))
