"""What every reader gives: some of a file's channels, and a way to fetch their samples."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs.io.start import Start

MAX_MISSING = 1 << 29
"""The most samples in all the gaps of a file. They take no room in it, but time to go through."""

_MILLIVOLTS = {"": 1e3, "m": 1.0, "milli": 1.0, "u": 1e-3, "μ": 1e-3, "micro": 1e-3, "n": 1e-6}
_VOLTS = re.compile(rf"({'|'.join(_MILLIVOLTS)})v(?:olts?)?")


@dataclass(frozen=True)
class Channel:
    """A signal as its file describes it. The name or the unit may be empty."""

    name: str
    unit: str
    fs: float = 0.0


Choose = Callable[[Sequence[Channel]], list[int]]
"""Gives the indices of the channels to read, which are all at one rate."""


@dataclass(frozen=True)
class Samples:
    """The chosen channels of a file, each in its own unit."""

    channels: Sequence[Channel]
    length: int
    fs: float | None
    fetch: Callable[[int, int], NDArray[np.float32]]
    """Gives a new array of a non-empty range, shaped (samples, channels), with NaN in gaps."""
    start: Start = None
    notes: tuple[str, ...] = ()
    """Sentences that tell the user what was wrong with the file, and what was done about it."""
    first_time: float = 0.0
    """The seconds that a column of times shows at the first sample."""

    def probes(self, size: int, count: int) -> Iterator[NDArray[np.float32]]:
        """Up to `count` stretches of up to `size` samples, spread evenly from end to end."""
        size = min(size, self.length)
        starts = np.linspace(0, self.length - size, min(count, -(-self.length // size)))
        return (self.fetch(start, start + size) for start in starts.astype(int).tolist())


@dataclass(frozen=True)
class Source:
    """All the channels of a file, or of arrays in memory."""

    channels: Sequence[Channel]
    read: Callable[[Sequence[int]], Samples]
    """Gives the channels with these indices, which are all at one rate."""
    may_be_unrelated: bool = False
    """Whether the file leaves open that its channels are separate recordings."""


def held(
    channels: Sequence[Channel],
    signals: Sequence[ArrayLike],
    start: Start = None,
    notes: tuple[str, ...] = (),
) -> Source:
    """Signals in memory, one for each channel and shaped (samples,). Shorter ones end in a gap."""

    def read(chosen: Sequence[int]) -> Samples:
        columns = [np.asarray(signals[i]) for i in chosen]
        rows = np.full((max(map(len, columns)), len(columns)), np.nan, np.float32)
        if not len(rows):
            raise ValueError("it has no samples")
        with np.errstate(over="ignore"):
            for place, column in enumerate(columns):
                rows[: len(column), place] = column
        kept = [channels[i] for i in chosen]
        fs = kept[0].fs or None
        return Samples(kept, len(rows), fs, lambda a, b: rows[a:b].copy(), start, notes)

    return Source(channels, read)


def millivolts_in(unit: str) -> float | None:
    """How many millivolts make one `unit`; None unless it is a voltage."""
    voltage = _VOLTS.fullmatch(unit.strip().casefold())
    return _MILLIVOLTS[voltage[1]] if voltage else None


def find(wanted: str, channels: Sequence[Channel]) -> int | None:
    """The index of a channel that is asked for by its name, or by its number from 1."""
    names = [channel.name.strip().casefold() for channel in channels]
    if wanted.strip().casefold() in names:
        return names.index(wanted.strip().casefold())
    return int(wanted) - 1 if wanted.isdecimal() and 1 <= int(wanted) <= len(channels) else None


def listed(channels: Sequence[Channel]) -> str:
    return ", ".join(channel.name or str(i) for i, channel in enumerate(channels, 1))


def check_gaps(missing: float) -> None:
    if not missing <= MAX_MISSING:
        raise ValueError(f"its gaps span more than {MAX_MISSING} samples: split it at them")
