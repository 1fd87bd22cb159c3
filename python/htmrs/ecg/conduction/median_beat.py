"""The median of some beats in every lead, with pacing spikes set apart from the heart's waves."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_max, running_mean, running_median
from htmrs.ecg.recording import Recording

RATE, BEFORE, LENGTH = 250, 80, 190
"""A median beat's rate in Hz, its points before the centre of the QRS complex, and all its points.

0.32 s before and 0.44 s after hold the P wave and the T wave at ordinary rates.
"""
QRS = slice(BEFORE - 30, BEFORE + 30)
"""120 ms on each side of that centre, which hold even a paced complex."""

# Beats are read at twice that rate, at which a resting ECG still shows its spikes.
_FINE = 2
# A running median of 18 ms takes out a spike as recorders' filters leave it, but no wave.
_SPIKE_POINTS = 9
# In seconds: half the smoothing that takes out mains hum, and how far a centre is from its R peak.
_BLUR, _REACH = 1 / 70, 0.1
_MARGIN = 64
_OFFSETS = np.arange(-BEFORE * _FINE - _MARGIN, (LENGTH - BEFORE) * _FINE + _MARGIN)
_SETTINGS = json.dumps(
    {"before": BEFORE, "length": LENGTH, "spacing": _FINE}
    | {"blur": _BLUR * RATE * _FINE, "reach": _REACH * RATE * _FINE}
)
# Reading so many values costs about as much as starting another read.
_VALUES_A_READ = 1 << 15


@dataclass(frozen=True)
class MedianBeats:
    """One beat for each group of beats, in millivolts. A lead that a group lacks is 0.

    Attributes:
        waves: Shaped (groups, leads, LENGTH).
        spikes: How sharply the trace bends as recorded, in the same shape.
        scatter: How far the group's QRS complexes are from their median, shaped (groups, leads).
        present: Whether any of the group's QRS complexes is whole, shaped (groups, leads).
    """

    waves: Floats
    spikes: Floats
    scatter: Floats
    present: NDArray[np.bool_]


def median_beats(recording: Recording, groups: Sequence[NDArray[np.int64]]) -> MedianBeats:
    """The median beat of each of some small `groups` of R peaks."""
    r_peaks, inverse = np.unique(np.concatenate(groups), return_inverse=True)
    waves, spikes = _centred(_windows(recording, r_peaks))
    waves -= waves[..., QRS].mean(axis=2, keepdims=True)
    spikes[np.isnan(waves)] = np.nan
    sizes = np.array([len(group) for group in groups])
    members = np.arange(sizes.max()) < sizes[:, None]

    def grouped(values: Floats) -> Floats:
        table = np.full((*members.shape, *values.shape[1:]), np.nan, np.float32)
        table[members] = values[inverse]
        return table

    beats = grouped(waves)
    median = _median(beats)
    scatter = _median((beats[..., QRS] - median[:, None, :, QRS]).std(axis=3))
    return MedianBeats(
        _held(median), _held(_median(grouped(spikes))), np.nan_to_num(scatter), ~np.isnan(scatter)
    )


def _windows(recording: Recording, r_peaks: NDArray[np.int64]) -> Floats:
    """The signal at `_OFFSETS` from each of the ascending `r_peaks`: (leads, beats, offsets)."""
    step = recording.fs / (RATE * _FINE)
    whole, part = np.divmod(_OFFSETS * step, 1)
    span = np.arange(int(whole[0]), int(whole[-1]) + 2)
    reads = r_peaks // max(_VALUES_A_READ // recording.n_leads, 1)
    pieces = []
    for near in np.split(r_peaks, np.flatnonzero(np.diff(reads)) + 1):
        signal = recording.window(near[0] + span[0], near[-1] + span[-1] + 1)
        pieces += [signal[at : at + len(span)].T for at in (near - near[0]).tolist()]
    raw = np.stack(pieces, axis=1)
    if (width := round(step)) > 1:
        # Averaging, where picking samples would miss a spike.
        missing = np.isnan(raw)[..., ::-1]
        means = running_mean(np.where(missing, 0, raw[..., ::-1]), width)
        raw = np.where(running_max(missing, width), np.nan, means)[..., ::-1]
    before = whole.astype(np.intp) - span[0]
    left, right = raw.take(before, axis=2), raw.take(before + 1, axis=2)
    windows: Floats = left + (right - left) * part.astype(np.float32)
    return windows


def _centred(windows: Floats) -> tuple[Floats, Floats]:
    """The waves and the spikes around each QRS complex, both shaped (beats, leads, LENGTH)."""
    leads, beats, size = windows.shape
    missing = np.isnan(windows)
    smooth = running_median(np.where(missing, 0, windows).ravel(), _SPIKE_POINTS)
    smooth[missing.ravel()] = np.nan
    smooth = smooth.reshape(leads, -1)
    centres = np.arange(beats) * size - _OFFSETS[0]
    waves, shifts = _core.segments(_SETTINGS, smooth.T.copy(), centres)
    # A spike lies a few milliseconds earlier or later from beat to beat, so it is spread first.
    sharp = np.fmax(np.abs(np.diff(windows.reshape(leads, -1), 2)), 0)
    at = (centres + np.rint(shifts).astype(np.intp))[:, None] + _FINE * (np.arange(LENGTH) - BEFORE)
    spread = np.max([sharp.take(at + offset, axis=1) for offset in range(-3, 2)], axis=0)
    return waves, spread.swapaxes(0, 1)


def _median(values: Floats) -> Floats:
    """`np.nanmedian` along the second axis, many times faster and without its warning."""
    ordered, known = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, at // 2, axis=1) for at in (known - 1, known))
    median: Floats = (lower + upper)[:, 0] / 2
    return median


def _held(waves: Floats) -> Floats:
    """`waves` with each gap at the value beside it on the side of the QRS complex."""
    if not (missing := np.isnan(waves)).any():
        return waves
    at = np.where(missing, BEFORE, np.arange(LENGTH))
    at[..., BEFORE:] = np.maximum.accumulate(at[..., BEFORE:], axis=2)
    at[..., BEFORE::-1] = np.minimum.accumulate(at[..., BEFORE::-1], axis=2)
    return np.nan_to_num(np.take_along_axis(waves, at, axis=2))
