"""What a reader of a Holter recording looks for, worked out from its labelled beats."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from htmrs.ecg.annotation import Annotation
from htmrs.ecg.detection import PAUSE_SECONDS
from htmrs.ecg.rhythm.definitions import SHORTEST_RUN, stretches

ECTOPIC = ("S", "V")
# A rhythm is irregular where most of this many intervals differ by this share from earlier ones.
IRREGULAR_INTERVALS, IRREGULAR_CHANGE = 41, 0.08
# The shortest episode that the guidelines call atrial fibrillation.
IRREGULAR_SECONDS = 30


@dataclass(frozen=True)
class Episodes:
    """Stretches of time: when each starts and stops, in seconds, and how many beats it holds."""

    start: NDArray[np.float64]
    stop: NDArray[np.float64]
    beats: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> "Episodes":
        return Episodes(self.start[chosen], self.stop[chosen], self.beats[chosen])

    @property
    def seconds(self) -> NDArray[np.float64]:
        return self.stop - self.start

    def longest(self, count: int) -> "Episodes":
        return self[np.argsort(-self.seconds, kind="stable")[:count]]


class Findings:
    """The rates, ectopy, pauses and irregular stretches of `duration` seconds of labelled beats.

    Attributes:
        couplets, runs: For "S" and "V", the `Episodes` of two such beats in a row, and of more.
        pauses, irregular, unreadable: `Episodes`, whose `start` and `stop` are arrays of seconds.
    """

    def __init__(self, annotation: Annotation, duration: float) -> None:
        self.annotation = annotation.in_order()
        self.duration = duration
        self._times, self._intervals = self.annotation.times, self.annotation.intervals

        start, stop = self.annotation.unreadable.T / annotation.fs
        self.unreadable = Episodes(start, stop, np.zeros(len(start), np.int64))
        after = np.flatnonzero(self._intervals >= PAUSE_SECONDS)
        self.pauses = Episodes(self._times[after - 1], self._times[after], np.zeros_like(after))
        self.irregular = self._irregular()
        streaks = {label: self._streaks(label) for label in ECTOPIC if label in annotation.classes}
        self.couplets = {label: found[found.beats == 2] for label, found in streaks.items()}
        self.runs = {label: found[found.beats >= SHORTEST_RUN] for label, found in streaks.items()}

    @property
    def mean_rate(self) -> float | None:
        """Beats a minute over the readable time; None without a single interval."""
        known = self._intervals[~np.isnan(self._intervals)]
        return float(60 / known.mean()) if len(known) else None

    def rates(self, edges: NDArray[np.float64]) -> NDArray[np.float64]:
        """Beats a minute between each two `edges`, in seconds; NaN where no interval ends."""
        known = ~np.isnan(self._intervals)
        counts = np.histogram(self._times[known], edges)[0]
        seconds = np.histogram(self._times[known], edges, weights=self._intervals[known])[0]
        return np.asarray(60 * counts / np.where(counts > 0, seconds, np.nan))

    def summary(self) -> dict[str, object]:
        """The main figures, in types that JSON has."""
        counts, rate = self.annotation.counts, self.mean_rate
        return {
            "duration_s": round(self.duration, 3),
            "fs": self.annotation.fs,
            "beats": len(self.annotation),
            "counts": counts,
            "mean_heart_rate": None if rate is None else round(rate, 1),
            "couplets": {label: len(found) for label, found in self.couplets.items()},
            "runs": {label: len(found) for label, found in self.runs.items()},
            "pauses": _spans(self.pauses),
            "irregular": _spans(self.irregular),
            "unreadable": _spans(self.unreadable),
        }

    def _streaks(self, label: str) -> Episodes:
        of_class = self.annotation.labels == label
        return _linked(self._times, of_class[:-1] & of_class[1:] & ~np.isnan(self._intervals[1:]))

    def _irregular(self) -> Episodes:
        """Stretches whose intervals follow no pattern, as in atrial fibrillation."""
        # A ventricular beat upsets the intervals on both its sides, whatever the atria do.
        conducted = ~np.isin(self.annotation.labels, ("V", "F"))
        usable = np.flatnonzero(conducted & np.roll(conducted, 1) & ~np.isnan(self._intervals))
        lengths = np.log(self._intervals[usable])
        uneven = np.full(len(usable), len(usable) >= IRREGULAR_INTERVALS)
        # Bigeminy and trigeminy are uneven too, but repeat after two or three beats.
        for lag in (1, 2, 3) if uneven.any() else ():
            changed = np.abs(lengths[lag:] - lengths[:-lag]) > IRREGULAR_CHANGE
            half = IRREGULAR_INTERVALS // 2
            around = np.pad(changed, (half + lag, half), mode="reflect")
            uneven &= sliding_window_view(around, IRREGULAR_INTERVALS).sum(axis=1) > half
        times = self._times[usable]
        found = _linked(times, uneven[:-1] & uneven[1:] & (np.diff(times) < IRREGULAR_SECONDS))
        return found[found.seconds >= IRREGULAR_SECONDS]


def _linked(times: NDArray[np.float64], to_next: NDArray[np.bool_]) -> Episodes:
    """The chains of beats at `times`, where `to_next` tells which are linked to the next."""
    first, last = stretches(to_next)
    return Episodes(times[first], times[last], last - first + 1)


def _spans(episodes: Episodes) -> list[dict[str, float]]:
    pairs = np.column_stack([episodes.start, episodes.stop]).round(3).tolist()
    return [{"start_s": start, "stop_s": stop} for start, stop in pairs]


def clock_time(seconds: float) -> str:
    """A time from the start as hours, minutes and seconds."""
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
