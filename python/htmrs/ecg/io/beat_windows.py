"""Beats cut from annotated WFDB records."""

from collections.abc import Collection
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from htmrs._utils.files import StrPath
from htmrs.ecg.features.windows import AFTER, BEFORE, RATE, Beats
from htmrs.ecg.io.reading import read
from htmrs.ecg.io.reference import BEAT_SYMBOLS, read_reference


def read_beats(
    record: StrPath, lead: str = "MLII", labels: Collection[str] = BEAT_SYMBOLS
) -> Beats:
    """The beats that a record's `.atr` file marks with one of `labels`, free of baseline wander.

    Beats whose window reaches past an end of the record, or into a gap, are left out.
    """
    recording = read(record, leads=lead)
    samples, symbols = read_reference(record, fs=recording.fs)
    trace = recording.signal[:, 0].astype(np.float64)
    gaps = np.isnan(trace)
    trace[gaps] = 0 if gaps.all() else np.median(trace[~gaps])

    speed = Fraction(RATE / recording.fs).limit_denominator(1000)
    trace = remove_baseline(signal.resample_poly(trace, speed.numerator, speed.denominator), RATE)
    trace[gaps[np.arange(len(trace)) * speed.denominator // speed.numerator]] = np.nan

    centres = np.rint(samples * float(speed)).astype(np.intp)
    kept = np.isin(symbols, list(labels)) & (centres >= BEFORE) & (centres + AFTER <= len(trace))
    windows = trace.astype(np.float32)[centres[kept, None] + np.arange(-BEFORE, AFTER)]
    return Beats(windows, symbols[kept])[~np.isnan(windows).any(axis=1)]


def remove_baseline(trace: NDArray[np.float64], fs: float) -> NDArray[np.float64]:
    """`trace` less its wander: a 200 ms median removes QRS and P, then a 600 ms one removes T."""
    baseline = trace
    for seconds in (0.2, 0.6):
        baseline = ndimage.median_filter(baseline, size=int(seconds * fs) | 1)
    return trace - baseline
