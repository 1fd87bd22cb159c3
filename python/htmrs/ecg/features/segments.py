"""A segment of signal around each R peak, cut at one rate whatever the recording's own."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.ecg.features.lead_choice import chosen_leads
from htmrs.ecg.recording import Recording

RATE, BEFORE, LENGTH = 100, 32, 80
"""A segment's rate in Hz, its points before the centre of the QRS complex, and all its points.

0.32 s before and 0.48 s after hold the P wave and the T wave at ordinary rates.
"""
QRS = slice(22, 44)
"""The points from 100 ms before that centre to 120 ms after, which hold even a broad complex."""
MAX_LEADS = 2
"""As many as the training records have."""
BEATS_A_STRIP = 4500
"""Beats are compared within their strip. This is half an hour at 150 a minute, so that a training
record is one strip even if much of it is a tachycardia."""

# Smoothing over 1/30 s removes 60 Hz hum and most of 50 Hz, and evens out recorders' bandwidths.
_BLUR = 1 / 60
# The centre of the QRS complex is sought within this many seconds of the R peak given.
_REACH = 0.1
# 8 MB of samples.
_VALUES_A_READ = 1 << 21


@dataclass(frozen=True)
class Strip:
    """Consecutive beats.

    Attributes:
        segments: Millivolts, shaped (beats, leads, LENGTH); NaN where the signal is missing.
        rr: Seconds since the beat before; NaN where that is unknown.
    """

    segments: NDArray[np.float32]
    rr: NDArray[np.float32]


def spans(beats: int, most: int = BEATS_A_STRIP) -> Iterator[slice]:
    """Nearly equal runs of `most` beats or fewer, which each make a strip."""
    edges = np.linspace(0, beats, -(-beats // most) + 1).astype(int)
    return (slice(start, stop) for start, stop in pairwise(edges.tolist()))


def rr_intervals(
    samples: NDArray[np.int64], fs: float, unreadable: NDArray[np.int64]
) -> NDArray[np.float32]:
    """Seconds before each beat; NaN for the first, and across any of the `unreadable` ranges."""
    seconds = (np.diff(samples, prepend=samples[:1]) / fs).astype(np.float32)
    begun = np.searchsorted(np.sort(unreadable[:, 0]), samples[1:])
    ended = np.searchsorted(np.sort(unreadable[:, 1]), samples[:-1], side="right")
    seconds[1:][begun > ended] = np.nan
    seconds[seconds == 0] = np.nan
    return seconds


def cut(
    recording: Recording,
    samples: NDArray[np.int64],
    rr: NDArray[np.float32],
    stretch: float = 1.0,
) -> Strip:
    """The beats at `samples`, `stretch` times as broad as they are.

    Each is centred on its QRS complex, so it matters little where in it a sample lies.
    """
    fs = recording.fs
    spacing = fs / RATE / stretch
    settings = json.dumps(
        {"before": BEFORE, "length": LENGTH, "spacing": spacing}
        | {"blur": _BLUR * fs, "reach": _REACH * fs}
    )
    margin = int(LENGTH * spacing)
    reads = (samples - samples[0]) // max(_VALUES_A_READ // recording.n_leads, margin)
    segments = np.empty((len(samples), recording.n_leads, LENGTH), np.float32)
    shifts = np.empty(len(samples), np.float32)
    for first, stop in pairwise([0, *(np.flatnonzero(np.diff(reads)) + 1), len(samples)]):
        r_peaks, out = samples[first:stop], segments[first:stop]
        start = min(max(r_peaks[0] - margin, 0), len(recording) - 1)
        end = max(min(r_peaks[-1] + margin, len(recording)), start + 1)
        signal = recording.window(start, end, copy=False)
        shifts[first:stop] = _core.segments(settings, signal, r_peaks - start, out)[1]
    if recording.n_leads > MAX_LEADS:
        segments = chosen_leads(segments, rr, QRS, MAX_LEADS)
    return Strip(segments, rr + np.diff(shifts, prepend=0).astype(np.float32) / fs)


def with_all_leads(waves: NDArray[np.float32]) -> NDArray[np.float32]:
    """`waves`, shaped (beats, leads, points), with silent leads added up to `MAX_LEADS`."""
    return np.pad(waves, [(0, 0), (0, MAX_LEADS - waves.shape[1]), (0, 0)])
