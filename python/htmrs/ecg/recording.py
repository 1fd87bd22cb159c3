"""An ECG recording, held in memory or fetched from its file a stretch at a time."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs._utils import checks

MIN_RATE, MAX_RATE = 50, 20_000
"""In Hz. Below 50 a QRS complex has too few samples, and no ECG recorder needs the upper limit."""
MAX_LEADS = 256
"""As many as a body surface map has."""
ARBITRARY_UNIT = "arbitrary"
"""The `estimated_unit` of values, such as a converter's counts, that no voltage suits."""
# 16 MB of samples.
_VALUES_A_FETCH = 1 << 22

Fetch = Callable[[int, int], NDArray[np.float32]]
"""Gives the millivolts of a non-empty range within a recording, shaped (samples, leads)."""


def check_rate(fs: float | None) -> float:
    """`fs`, if an ECG can have that sampling rate."""
    if fs is None:
        raise ValueError("neither its times nor its header shows the rate: give it with --fs")
    if not MIN_RATE <= fs <= MAX_RATE:
        raise ValueError(f"the sampling rate must be {MIN_RATE} to {MAX_RATE} Hz, got {fs:g}")
    return float(fs)


class Recording:
    """An ECG: `signal` in millivolts, shaped (samples,) or (samples, leads), at `fs` Hz.

    NaN marks a gap. `leads` names the columns, where their names are known.

    >>> recording = Recording(np.zeros((5000, 2)), fs=500, leads=["II", "V1"])
    >>> recording.duration, recording.window(0, 250).shape
    (10.0, (250, 2))
    """

    estimated_unit: str | None = None
    """If its file names no unit for a lead, the one that the values' size suggested.

    It is "arbitrary" if they suit no voltage, and were scaled to the size of a usual ECG.
    """
    unscaled: "Recording | None" = None
    """If its unit is "arbitrary", the same before that scaling. Saved reviews know it by that."""
    start: datetime | date | time | None = None
    """When it began: the date and time of day, or whichever of them its file gives.

    It has a time zone only if the file has one. Unix time is in UTC.
    """
    first_time: float = 0.0
    """The seconds that its file's column of times shows at the first sample."""
    notes: tuple[str, ...] = ()
    """Sentences for the user on how its file was read, such as that it is cut short."""
    channels_used: tuple[str, ...] = ()
    """The channels of its file that are its leads, each by its name or as "channel 2"."""
    channels_left_out: Mapping[str, str] = MappingProxyType({})
    """The file's other channels, each with the reason, such as "is a sine wave"."""

    def __init__(self, signal: ArrayLike, fs: float, leads: Sequence[str] | None = None) -> None:
        values = np.asanyarray(signal)
        if values.dtype.kind not in "fiu" or values.ndim not in (1, 2):
            raise ValueError(
                "expected a signal of numbers shaped (samples,) or (samples, leads), "
                f"got {values.dtype} shaped {values.shape}"
            )
        with np.errstate(over="ignore"):
            held = np.ma.filled(values.astype(np.float32, copy=False), np.nan)
        columns = held[:, None] if held.ndim == 1 else held
        self._describe(lambda start, stop: columns[start:stop], columns.shape, fs, leads)
        self._held: NDArray[np.float32] | None = held

    @classmethod
    def on_demand(
        cls, fetch: Fetch, shape: tuple[int, int], fs: float, leads: Sequence[str] | None = None
    ) -> "Recording":
        """A recording of `shape` (samples, leads) that calls `fetch` for each stretch it needs."""
        recording = cls.__new__(cls)
        recording._describe(fetch, shape, fs, leads)
        recording._held = None
        return recording

    def _describe(
        self, fetch: Fetch, shape: tuple[int, ...], fs: float, leads: Sequence[str] | None
    ) -> None:
        names = (leads,) if isinstance(leads, str) else leads
        if 0 in shape:
            raise ValueError("the recording has no samples")
        if shape[1] > MAX_LEADS:
            raise ValueError(
                f"expected a signal shaped (samples, leads) with at most {MAX_LEADS} leads, "
                f"got {shape}"
            )
        self.fs = check_rate(fs)
        if names is not None and len(names) != shape[1]:
            raise ValueError(f"expected {shape[1]} lead names, got {len(names)}")
        self._fetch = fetch
        self._length, self.n_leads = shape
        self.leads = None if names is None else tuple(names)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return (
            f"Recording({len(self)} samples at {self.fs:g} Hz, leads={self.leads or self.n_leads})"
        )

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return len(self) / self.fs

    @property
    def start_time(self) -> time | None:
        """The time of day at the first sample, if `start` has one."""
        if isinstance(self.start, datetime):
            return self.start.timetz()
        return self.start if isinstance(self.start, time) else None

    @property
    def signal(self) -> NDArray[np.float32]:
        """All the samples, in millivolts. Prefer `window` for a recording of days."""
        if self._held is None:
            self._held = self.window(0, len(self))
        return self._held

    def window(self, start: int, stop: int, *, copy: bool = True) -> NDArray[np.float32]:
        """A copy of samples `start` to `stop`, shaped (stop - start, leads), in millivolts.

        Gaps are NaN, and so is whatever lies beyond either end. Without `copy` it may give the
        recording's own memory, in which a gap can also be infinite.
        """
        first, last = max(int(start), 0), min(int(stop), len(self))
        if not copy and start == first < last == stop:
            return checks.packed(self._fetch(first, last), np.float32)
        values = np.empty((stop - start, self.n_leads), np.float32)
        if (first, last) != (start, stop):
            values.fill(np.nan)
        # In pieces, or a long stretch would be held twice.
        for at in range(first, last, step := _VALUES_A_FETCH // self.n_leads):
            end = min(at + step, last)
            piece = values[at - start : end - start]
            piece[:] = self._fetch(at, end)
            if (infinite := np.isinf(piece)).any():
                piece[infinite] = np.nan
        return values
