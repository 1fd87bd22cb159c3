"""Signals of any lengths in one array, with their missing samples filled in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import checks
from htmrs.networks.signal.network import LARGEST

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Batch:
    """Signals that each lie somewhere in `values`, with their channels one after another."""

    values: Floats
    spans: NDArray[np.uint64]
    """For each signal, its first index and its number of samples."""
    channels: int

    @classmethod
    def of_array(cls, signals: NDArray[Any]) -> Self:
        """From (n, samples) or (n, channels, samples), which is copied only if it must be."""
        values = checks.packed(signals, np.float32).reshape(-1)
        return cls._packed(values, np.full(len(signals), signals.shape[-1]))

    @classmethod
    def of_list(cls, signals: Sequence[NDArray[Any]]) -> Self:
        """From arrays shaped (samples,) or (channels, samples), with the same channels."""
        with np.errstate(over="ignore"):
            values = np.concatenate(signals, axis=None, dtype=np.float32)
        return cls._packed(values, np.array([signal.shape[-1] for signal in signals]))

    @classmethod
    def _packed(cls, values: Floats, lengths: NDArray[np.int64]) -> Self:
        channels, spans = len(values) // int(lengths.sum()), np.empty((len(lengths), 2), np.uint64)
        spans[:, 0], spans[:, 1] = channels * (lengths.cumsum() - lengths), lengths
        return cls(values, spans, channels)

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.spans[:, 1].astype(np.int64)

    @property
    def usual_length(self) -> int:
        return int(np.median(self.lengths))

    @property
    def native(self) -> tuple[Floats, NDArray[np.uint64], int]:
        """As Rust takes it."""
        return self.values, self.spans, self.channels

    def signal(self, index: int) -> Floats:
        """A view, shaped (channels, samples)."""
        start, samples = self.spans[index].tolist()
        return self.values[start : start + self.channels * samples].reshape(self.channels, samples)

    def some(self, chosen: slice | NDArray[np.intp]) -> Self:
        return replace(self, spans=np.ascontiguousarray(self.spans[chosen]))

    def stretched(self, samples: int) -> Floats:
        """All signals at one length, shaped (n, channels, samples)."""
        shape = (len(self), self.channels, samples)
        in_order = np.arange(len(self)) * self.channels * samples == self.spans[:, 0]
        if (in_order & (self.lengths == samples)).all():
            return self.values[: np.prod(shape)].reshape(shape)
        signals = np.empty(shape, np.float32)
        for index in range(len(self)):
            signals[index] = stretched(self.signal(index), samples)
        return signals

    def filled(self, levels: Floats | None = None) -> Self:
        """These signals without NaN. Values that are too large are refused.

        NaN at the end of all channels is padding, and is cut off. Other gaps are bridged by lines.
        An empty channel lies flat at its value in `levels`, or else at its mean in the others.
        """
        if _largest(self.values, np.maximum, np.minimum) <= LARGEST:
            return self
        if (largest := _largest(self.values, np.fmax, np.fmin)) > LARGEST:
            raise ValueError(f"expected values of at most {LARGEST:g} and no inf, got {largest:g}")
        filled = replace(self, values=self.values.copy(), spans=self.spans.copy())
        for index in range(len(self)):
            signal = self.signal(index)
            if (known := ~np.isnan(signal)).all():
                continue
            if not known.any():
                raise ValueError(f"signal {index} has no samples: all its values are NaN")
            if levels is None and not known.any(axis=1).all():
                levels = self._levels()
            filled.spans[index, 1] = samples = np.flatnonzero(known.any(axis=0))[-1] + 1
            for channel, trace in enumerate(filled.signal(index)):
                if len(at := np.flatnonzero(known[channel])):
                    trace[:] = np.interp(np.arange(samples), at, signal[channel, at])
                elif levels is not None:
                    trace[:] = levels[channel]
        return filled

    def _levels(self) -> Floats:
        sums, counts = np.zeros((2, self.channels))
        for signal in map(self.signal, range(len(self))):
            sums += np.nansum(signal, axis=1)
            counts += (~np.isnan(signal)).sum(axis=1)
        return np.asarray(sums / counts.clip(1), np.float32)


def stretched(signal: Floats, samples: int) -> Floats:
    """A signal shaped (channels, any length) at another length, by linear interpolation."""
    if (length := signal.shape[1]) == samples:
        return signal
    places = np.linspace(0, length - 1, samples)
    return np.array([np.interp(places, np.arange(length), trace) for trace in signal], np.float32)


def _largest(values: Floats, greater: np.ufunc, lesser: np.ufunc) -> float:
    return float(max(greater.reduce(values), -lesser.reduce(values)))
