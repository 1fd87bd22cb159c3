"""Many stretches of time, as arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.filters import smallest
from htmrs.ecg.stretches import runs_of

Seconds = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Episodes:
    """Stretches of time that do not overlap. Each attribute has a value for each stretch.

    Attributes:
        start, stop: Its ends, in seconds from the start of the recording.
        beats: How many beats it holds.
        rate: Beats a minute, or NaN.
    """

    start: Seconds
    stop: Seconds
    beats: NDArray[np.int64]
    rate: NDArray[np.float64]

    @classmethod
    def without_beats(cls, start: Seconds, stop: Seconds) -> Self:
        return cls(start, stop, np.zeros(len(start), np.int64), np.full(len(start), np.nan))

    @classmethod
    def of_chains(cls, times: Seconds, to_next: NDArray[np.bool_]) -> Self:
        """The chains of beats at `times`, where `to_next` tells which are linked to the next."""
        first, last = runs_of(to_next).T
        start, stop = times[first], times[last]
        return cls(start, stop, last - first + 1, 60 * (last - first) / (stop - start))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Episodes":
        return Episodes(*(values[chosen] for values in vars(self).values()))

    @property
    def seconds(self) -> Seconds:
        return self.stop - self.start

    def longest(self, count: int = 1) -> "Episodes":
        return self[smallest(-self.seconds, count)]

    def most_beats(self, count: int = 1) -> "Episodes":
        """The longest as runs are measured: in beats."""
        return self[np.lexsort((-self.seconds, -self.beats))[:count]]

    def fastest(self, count: int = 1) -> "Episodes":
        return self[smallest(-self.rate, count)]

    def slowest(self, count: int = 1) -> "Episodes":
        return self[smallest(self.rate, count)]

    def seconds_before(self, times: Seconds) -> Seconds:
        """How much of these stretches, which are in order, has passed at each of `times`."""
        if not len(self):
            return np.zeros(len(times))
        passed = np.append(0, self.seconds.cumsum())
        ends = np.column_stack([self.start, self.stop]).ravel()
        return np.asarray(np.interp(times, ends, passed.repeat(2)[1:-1]))

    def seconds_within(self, start: Seconds, stop: Seconds) -> Seconds:
        """How much of these stretches, which are in order, lies in each of some others."""
        return self.seconds_before(stop) - self.seconds_before(start)

    def spans(self) -> list[dict[str, float]]:
        pairs = np.column_stack([self.start, self.stop]).round(3).tolist()
        return [{"start_s": start, "stop_s": stop} for start, stop in pairs]
