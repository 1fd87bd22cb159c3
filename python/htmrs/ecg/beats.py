"""Beats cut from annotated WFDB records."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from htmrs.ecg.reading import read
from htmrs.ecg.reference import BEAT_SYMBOLS, read_reference
from htmrs.ecg.window import AFTER, BEFORE, RATE
from htmrs.files import StrPath


@dataclass(frozen=True)
class Beats:
    """Beats as windows of shape (n, 252) in millivolts at 360 Hz, with one label each."""

    windows: NDArray[np.float32]
    labels: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Beats":
        return Beats(self.windows[chosen], self.labels[chosen])

    @staticmethod
    def join(parts: Sequence["Beats"]) -> "Beats":
        return Beats(
            np.concatenate([part.windows for part in parts]),
            np.concatenate([part.labels for part in parts]),
        )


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
