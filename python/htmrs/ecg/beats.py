"""Beats cut from annotated WFDB records."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray
from scipy import ndimage, signal

from htmrs.ecg.window import AFTER, BEFORE, RATE
from htmrs.files import StrPath

_MILLIVOLTS = {"v": 1e3, "mv": 1.0, "uv": 1e-3, "µv": 1e-3, "μv": 1e-3}
_BEAT_SYMBOLS = frozenset("NLRBAaJSVrFejnE/fQ?")


class MissingLeadError(ValueError):
    """A record lacks the lead that was asked for."""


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
    record: StrPath, lead: str = "MLII", labels: Collection[str] = _BEAT_SYMBOLS
) -> Beats:
    """The beats that a record's `.atr` file marks with one of `labels`, free of baseline wander.

    Beats whose window reaches past an end of the record, or into a gap, are left out.
    """
    stem = str(Path(record)).removesuffix(".hea")
    try:
        data = wfdb.read_record(stem, layout="uniform")
        marks = wfdb.read_annotations(stem, annotator="atr")
    except (ValueError, IndexError) as error:
        raise ValueError(f"cannot read the record {record}: {error}") from None
    trace = _lead_in_millivolts(data, lead)
    gaps = np.isnan(trace)
    trace[gaps] = 0 if gaps.all() else np.median(trace[~gaps])

    speed = Fraction(RATE / data.metadata.fs).limit_denominator(1000)
    trace = remove_baseline(signal.resample_poly(trace, speed.numerator, speed.denominator), RATE)
    trace[gaps[np.arange(len(trace)) * speed.denominator // speed.numerator]] = np.nan

    symbols = np.array(marks.symbol, dtype=str)
    centres = np.rint(marks.sample * float(speed)).astype(np.intp)
    kept = np.isin(symbols, list(labels)) & (centres >= BEFORE) & (centres + AFTER <= len(trace))
    windows = trace.astype(np.float32)[centres[kept, None] + np.arange(-BEFORE, AFTER)]
    return Beats(windows, symbols[kept])[~np.isnan(windows).any(axis=1)]


def remove_baseline(trace: NDArray[np.float64], fs: float) -> NDArray[np.float64]:
    """`trace` less its wander: a 200 ms median removes QRS and P, then a 600 ms one removes T."""
    baseline = trace
    for seconds in (0.2, 0.6):
        baseline = ndimage.median_filter(baseline, size=int(seconds * fs) | 1)
    return trace - baseline


def _lead_in_millivolts(data: wfdb.RecordData, lead: str) -> NDArray[np.float64]:
    name, channels = data.metadata.record_name, data.metadata.signals
    for column, channel in enumerate(channels):
        if (channel.name or "").casefold() == lead.casefold():
            if channel.units.lower() not in _MILLIVOLTS:
                raise ValueError(f"{lead} of record {name} is in {channel.units}, not in volts")
            values: NDArray[np.float64] = data.signals.values[:, column]
            return values * _MILLIVOLTS[channel.units.lower()]
    present = ", ".join(str(channel.name) for channel in channels)
    raise MissingLeadError(f"record {name} has no lead {lead}; it has {present}")
