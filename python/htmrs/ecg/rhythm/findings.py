"""What a reader of a Holter recording looks for, worked out from its beats and rhythms."""

from dataclasses import asdict
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import RHYTHMS, Annotation
from htmrs.ecg.detection import PAUSE_SECONDS
from htmrs.ecg.filters import running_sum
from htmrs.ecg.rhythm.definitions import SHORTEST_RUN, with_fusion, within
from htmrs.ecg.rhythm.episodes import Episodes, Seconds
from htmrs.ecg.rhythm.variability import Variability
from htmrs.ecg.stretches import runs_of

ECTOPIC = ("S", "V")
# A rhythm is irregular where most of this many intervals differ by this share from earlier ones.
IRREGULAR_INTERVALS, IRREGULAR_CHANGE = 41, 0.08
# The shortest episode that the guidelines call atrial fibrillation.
IRREGULAR_SECONDS = 30
# The rate at a moment is counted over six seconds, as on a rhythm strip.
RATE_SECONDS = 6
# The rate is that of the 2018 ACC/AHA/HRS guideline. The length keeps out single slow beats.
BRADYCARDIA_RATE, BRADYCARDIA_SECONDS = 50, 30
# These rhythms hide the atria. AF on both sides of a minute or less of them is one episode.
_HIDING, INTERRUPTION_SECONDS = ("vt", "idioventricular", "asystole", "paced", "unreadable"), 60


class Findings:
    """The rates, rhythms, ectopy and pauses of an annotated recording.

    `duration` is in seconds, and is by default that of the annotation's recording.

    Attributes:
        episodes: For each rhythm's name, its `Episodes`, which are arrays: `start` and `stop` in
            seconds, `beats` and `rate`. AF runs on through brief interruptions.
        couplets, runs: For "S" and "V", the `Episodes` of two such beats in a row, and of more.
        pauses, bradycardia, irregular, unreadable: `Episodes` too.

    >>> from htmrs import ecg
    >>> beat = ecg.simulate_beats(1, "N", random_state=0).windows[0]
    >>> findings = ecg.Findings(ecg.annotate(ecg.Recording(np.tile(beat, 20), fs=360)))
    >>> len(findings.pauses), len(findings.episodes["vt"]), findings.af_burden
    (0, 0, 0.0)
    """

    def __init__(self, annotation: Annotation, duration: float | None = None) -> None:
        self.annotation = annotation.in_order()
        self.duration = annotation.duration if duration is None else duration
        self._times, self._intervals = self.annotation.times, self.annotation.intervals
        self.unreadable = Episodes.without_beats(*self.annotation.unreadable.T / annotation.fs)

    @cached_property
    def episodes(self) -> dict[str, Episodes]:
        rhythms = self.annotation.rhythms
        names = np.array([episode.name for episode in rhythms], str)
        rows = np.array([(e.start_s, e.stop_s, e.rate or np.nan) for e in rhythms], float)
        start, stop, rate = rows.reshape(-1, 3).T
        beats = np.asarray(self._times.searchsorted(stop) - self._times.searchsorted(start))
        every = Episodes(start, stop, beats, rate)
        return {name: every[names == name] for name in RHYTHMS} | {"af": _joined_af(every, names)}

    @cached_property
    def pauses(self) -> Episodes:
        after = np.flatnonzero(self._intervals >= PAUSE_SECONDS)
        between = Episodes.without_beats(self._times[after - 1], self._times[after])
        # An asystole may lack a beat on one side: at the recording's end, or after fibrillation.
        arrests = self.episodes["asystole"]
        open_ended = arrests[between.seconds_within(arrests.start, arrests.stop) == 0]
        start = np.append(between.start, open_ended.start)
        stop = np.append(between.stop, open_ended.stop)
        return Episodes.without_beats(np.sort(start), np.sort(stop))

    @cached_property
    def couplets(self) -> dict[str, Episodes]:
        return {label: found[found.beats == 2] for label, found in self._streaks.items()}

    @cached_property
    def runs(self) -> dict[str, Episodes]:
        return {label: found[found.beats >= SHORTEST_RUN] for label, found in self._streaks.items()}

    @cached_property
    def bradycardia(self) -> Episodes:
        rates, ends = self._window_rates
        reach = np.maximum.accumulate(np.where(rates < BRADYCARDIA_RATE - 1e-6, ends, 0))[:-1]
        covered = reach > np.arange(len(reach))
        # A slow window may begin or end with fast beats, and an episode does not.
        slow = np.flatnonzero(covered & (np.diff(self._times) > 60 / BRADYCARDIA_RATE))
        first, stop = (slow.searchsorted(edges) for edges in runs_of(covered).T)
        linked = within(slow[first], slow[stop - 1] + 1, len(covered))
        found = Episodes.of_chains(self._times, linked)
        return found[(found.seconds >= BRADYCARDIA_SECONDS) & (found.rate < BRADYCARDIA_RATE)]

    @cached_property
    def variability(self) -> Variability:
        """SDNN, RMSSD and the other measures of the NN intervals."""
        return Variability.of(self.annotation)

    @property
    def readable(self) -> float:
        """The seconds that could be read."""
        return max(self.duration - float(self.unreadable.seconds.sum()), 0.0)

    @property
    def af_burden(self) -> float:
        """The share of the readable time that is in AF, from 0 to 1."""
        return self.burden("af")

    @property
    def mean_rate(self) -> float | None:
        """Beats a minute over the readable time; None without a single interval."""
        known = self._intervals[~np.isnan(self._intervals)]
        return float(60 / known.mean()) if len(known) else None

    def burden(self, rhythm: str) -> float:
        """The share of the readable time that is in a rhythm, from 0 to 1."""
        seconds = float(self.seconds_in(rhythm, np.array([0, self.duration]))[0])
        return min(seconds / self.readable, 1.0) if self.readable else 0.0

    def burden_within_af(self, rhythm: str) -> float:
        """The part of another rhythm's `burden` that interrupts AF, and so counts in both."""
        found = self.episodes[rhythm]
        seconds = self.episodes["af"].seconds_within(found.start, found.stop).sum()
        return float(seconds) / self.readable if self.readable else 0.0

    def seconds_in(self, rhythm: str, edges: Seconds) -> Seconds:
        """The readable time in a rhythm between each two `edges`, in seconds."""
        found = self.episodes[rhythm]
        # On a clock that stands still through unreadable time, that time drops out.
        start, stop, edges = (
            times - self.unreadable.seconds_before(times)
            for times in (found.start, found.stop, edges)
        )
        return np.diff(Episodes.without_beats(start, stop).seconds_before(edges))

    def rates(self, edges: Seconds) -> NDArray[np.float64]:
        """Beats a minute between each two `edges`, in seconds; NaN where no interval ends."""
        known = ~np.isnan(self._intervals)
        counts = np.histogram(self._times[known], edges)[0]
        seconds = np.histogram(self._times[known], edges, weights=self._intervals[known])[0]
        return np.asarray(60 * counts / np.where(counts > 0, seconds, np.nan))

    def rate_windows(self, rhythm: str | None = None) -> Episodes:
        """The six seconds from each beat, with their rate: all, or those wholly in one rhythm.

        Unlike other `Episodes`, these overlap. None holds asystole, VF or unreadable time.
        """
        rates, ends = self._window_rates
        first = np.flatnonzero(~np.isnan(rates))
        if rhythm is not None:
            beats = self.annotation
            own = beats.episode_numbers
            first = first[(beats.beat_rhythms == rhythm)[first] & (own[first] == own[ends[first]])]
        last = ends[first]
        return Episodes(self._times[first], self._times[last], last - first + 1, rates[first])

    def summary(self) -> dict[str, object]:
        """The main figures, in types that JSON has."""
        rates, variability = self.rate_windows().rate, asdict(self.variability)
        return {
            "duration_s": round(self.duration, 3),
            "fs": self.annotation.fs,
            "beats": len(self.annotation),
            "counts": self.annotation.counts,
            "mean_heart_rate": _rounded(self.mean_rate),
            "lowest_heart_rate": _rounded(rates.min() if len(rates) else None),
            "highest_heart_rate": _rounded(rates.max() if len(rates) else None),
            "af_burden": round(self.af_burden, 4),
            "episodes": {name: len(found) for name, found in self.episodes.items()},
            "couplets": {label: len(found) for label, found in self.couplets.items()},
            "runs": {label: len(found) for label, found in self.runs.items()},
            "pauses": self.pauses.spans(),
            "bradycardia": self.bradycardia.spans(),
            "irregular": self.irregular.spans(),
            "unreadable": self.unreadable.spans(),
            "variability": {name: _rounded(value) for name, value in variability.items()},
            "rhythms": [episode.summary() for episode in self.annotation.rhythms],
            "conduction": self.annotation.conduction.summary(),
            "model": self.annotation.model and asdict(self.annotation.model),
        }

    @cached_property
    def _window_rates(self) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The rate over six seconds from each beat, or NaN, and the beat that ends them."""
        times, first = self._times, np.arange(len(self._times))
        arrested = np.diff(self.episodes["asystole"].seconds_before(times), prepend=0) > 0
        breaks = (np.isnan(self._intervals) | arrested).cumsum()
        last = times.searchsorted(times + RATE_SECONDS).clip(max=len(times) - 1)
        seconds = times[last] - times
        whole = (seconds >= RATE_SECONDS - 1e-6) & (breaks[last] == breaks)
        return 60 * (last - first) / np.where(whole, seconds, np.nan), last

    @cached_property
    def _streaks(self) -> dict[str, Episodes]:
        labels, linked = self.annotation.labels, ~np.isnan(self._intervals[1:])
        beats = {label: labels == label for label in ECTOPIC if label in self.annotation.classes}
        if "V" in beats:
            beats["V"] = with_fusion(beats["V"], labels == "F", self._intervals.astype(np.float32))
        return {
            label: Episodes.of_chains(self._times, linked & ours[:-1] & ours[1:])
            for label, ours in beats.items()
        }

    @cached_property
    def irregular(self) -> Episodes:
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
            uneven &= running_sum(around, IRREGULAR_INTERVALS)[half:-half] > half
        times = self._times[usable]
        found = Episodes.of_chains(
            times, uneven[:-1] & uneven[1:] & (np.diff(times) < IRREGULAR_SECONDS)
        )
        return found[found.seconds >= IRREGULAR_SECONDS]


def _joined_af(every: Episodes, names: NDArray[np.str_]) -> Episodes:
    """The episodes of AF among `every` one, joined across brief stretches that hide the atria."""
    places = np.flatnonzero(names == "af")
    af, shown = every[places], (~np.isin(names, _HIDING)).cumsum()[places]
    if not len(af):
        return af
    apart = (np.diff(shown) > 1) | (af.start[1:] - af.stop[:-1] > INTERRUPTION_SECONDS)
    first, last = np.flatnonzero(np.append(True, apart)), np.flatnonzero(np.append(apart, True))
    timed = np.where(np.isnan(af.rate), 0, af.seconds)
    seconds = np.add.reduceat(timed, first)
    rate = np.add.reduceat(np.nan_to_num(af.rate) * timed, first) / np.where(
        seconds, seconds, np.nan
    )
    return Episodes(af.start[first], af.stop[last], np.add.reduceat(af.beats, first), rate)


def _rounded(value: float | None) -> float | None:
    return value if value is None or isinstance(value, int) else round(float(value), 1)


def clock_time(seconds: float) -> str:
    """A time from the start as hours, minutes and seconds."""
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
