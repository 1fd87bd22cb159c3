"""The sampling rate that a column of times shows, and the gaps in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.io.channels import check_gaps
from htmrs.io.moments import DAY, epoch_and_unit

_HOUR = 3600.0
_SECONDS = {
    "s|secs?|seconds?|sek|sekunden": 1.0,
    "ms|msec|millis(?:ec|econds?)?": 1e-3,
    "[uμ]s|[uμ]sec|micros(?:ec|econds?)?": 1e-6,
    "ns|nanos(?:econds?)?": 1e-9,
    "min|minutes?": 60.0,
    "h|hours?": _HOUR,
}
# Devices send at least this often, in seconds. Late samples have come within twice as long.
_LONGEST_WAIT = 2.0
# No clock drifts by a sample within so many.
_RUN = 200
# What is usual is judged from so many stretches of so many steps.
_STRETCHES, _STRETCH = 24, 1000
# A step of so many times the usual one is a jump.
_JUMP = 1.6
# Rates that differ by this share are the same, on clocks that drift.
_TOLERANCE = 0.02


class NoRateError(ValueError):
    """Times show no sampling rate."""


class UnevenError(Exception):
    """Times cannot be judged a block at a time."""


@dataclass(frozen=True)
class Gaps:
    """After each of these `rows`, which ascend, so many samples are `missing`."""

    rows: NDArray[np.intp]
    missing: NDArray[np.float64]

    @staticmethod
    def joined(parts: Sequence["Gaps"] = ()) -> "Gaps":
        rows = np.concatenate([np.empty(0, np.intp), *(part.rows for part in parts)])
        return Gaps(rows, np.concatenate([np.empty(0), *(part.missing for part in parts)]))


@dataclass(frozen=True)
class Timing:
    """What a column of times shows."""

    fs: float
    """In Hz, by the times alone."""
    gaps: Gaps
    is_regular: bool
    """Whether each sample has a time of its own, and not that of a packet or of its arrival."""
    error: float
    """The share by which `fs` may be off, since times are coarse and clocks drift."""
    unit: float
    """The seconds that one unit of the times stands for."""

    def agrees_with(self, fs: float) -> bool:
        return abs(fs / self.fs - 1) <= self.error


def seconds_in(heading: str) -> float | None:
    """The length of the unit of time that a column's heading names, if it names one."""
    # `timeMs` is two words, and `milliSec` one.
    spaced = re.sub(r"(?<=[a-z]{2})(?<!illi|icro|nano|Nano)(?=[A-Z])", " ", heading)
    words = re.findall(r"[^\W\d_]+", spaced.casefold())
    found = (size for unit, size in _SECONDS.items() for word in words if re.fullmatch(unit, word))
    return next(found, None)


def evident_unit(times: NDArray[np.float64]) -> float | None:
    """The length in seconds of a unit that some times give away by their size alone."""
    if len(times) < 2:
        return None
    step = abs(times[-1] - times[0]) / (len(times) - 1)
    _, unit = epoch_and_unit(times[:1]) or ("", 1)
    if unit == DAY:
        # Seconds since midnight are as large as a spreadsheet's days, but step by more.
        if step < 1e-5:
            return DAY
        unit = 1
    # Slower steps may as well be counts, or a smaller unit.
    return unit if step * unit < 0.05 else None


class Timer:
    """Finds the rate and gaps that times show. Gaps count samples at a `known` rate, if it fits.

    Times may be rounded, stamped a packet at a time, or stamped as bursts of samples arrive. Their
    unit is the first of `units`, in seconds, that gives a rate within `rates`.
    """

    def __init__(
        self, units: Sequence[float], rates: tuple[float, float], known: float | None = None
    ) -> None:
        self._units, self._rates, self._known = units, rates, known
        self._unit = self._step = self._longest = self._counted_time = 0.0
        self._length = self._regular = self._counted_rows = 0
        self._lost: list[Gaps] = []

    def add(self, times: NDArray[np.float64], own: slice) -> None:
        """Take the next block. The times before and after its `own` only help to judge those.

        Raises:
            UnevenError: It is not the only block, and shows no rate or another than the earlier,
                or has a packet that may reach beyond it.
        """
        if any(
            len(part) and part[0] == part[-1] for part in (times[: own.start], times[own.stop :])
        ):
            raise UnevenError
        steps = np.diff(times)
        try:
            if 0 < (most := float(steps.max(initial=0))) <= _JUMP * steps.min():
                self._add_steady(steps, own, _JUMP * most)
            else:
                self._add(self._unwrapped(steps, times), own)
        except NoRateError:
            if own == slice(0, len(times)) and not self._length:
                raise
            raise UnevenError from None

    @property
    def timing(self) -> Timing:
        """What all the blocks so far show."""
        lost = Gaps.joined(self._lost)
        gaps = Gaps(lost.rows, lost.missing / self._step_in_gaps)
        check_gaps(gaps.missing.sum())
        return Timing(self._fs, gaps, self._is_regular, _TOLERANCE + self._rounding, self._unit)

    def _add_steady(self, steps: NDArray[np.float64], own: slice, longest: float) -> None:
        """The usual case, which has no packets, bursts or jumps to look for."""
        step, mine = float(steps.mean()), steps[steps_into(own)]
        unit = self._checked_unit(step)
        self._count(own, step, longest, float(mine.sum()), len(mine), True, unit)

    def _add(self, steps: NDArray[np.float64], own: slice) -> None:
        longest = _longest_step(steps)
        if steps.min() < -longest:
            row = self._length - own.start + int(np.argmax(steps < -longest)) + 2
            raise ValueError(f"its time runs backwards at sample {row}: sort it, or give --fs")
        ends, steps, rows = _packets(steps)
        counted = steps <= longest
        has_packets = bool(rows.max() > 1)
        counted[0] &= not has_packets

        def rows_in(counted: NDArray[np.bool_]) -> int:
            return int(rows @ counted if has_packets else np.count_nonzero(counted))

        def step_over(counted: NDArray[np.bool_]) -> float:
            return float(steps.sum(where=counted) / max(rows_in(counted), 1))

        cycles, wait = _bursts(steps)
        # Between longer cycles lie gaps that recur, as when a logger stops to write.
        unit = wait and self._unit_of(step_over(cycles))
        if unit and max(wait, _mean_cycle(steps, cycles, wait) / 2) * unit <= _LONGEST_WAIT:
            counted, longest = cycles, _JUMP * wait
        else:
            wait = 0
        step = step_over(counted)
        unit, is_regular = self._checked_unit(step), not wait and longest < 4 * step
        jumps = np.flatnonzero(steps > longest)
        reach = max(8, int(min(2 * _LONGEST_WAIT / unit / step / rows.mean(), len(steps))))

        def lost_at(step: float) -> NDArray[np.float64]:
            """The time lost at each jump. None is, if the times catch up: the samples were late."""
            lasting = _core.least_delays(steps, rows, step, jumps.astype(np.uint64), reach)
            if wait:
                return lasting * (lasting > wait / 2)
            excess = steps[jumps] - rows[jumps] * step
            return excess * (lasting > excess / 2)

        if not wait and len(late := jumps[(lost_at(step) == 0) & (jumps > 0)]):
            counted[late] = True
            step = step_over(counted) or step
        first, last = ends.searchsorted([steps_into(own).start, steps_into(own).stop])
        counted[:first] = counted[last:] = False
        offset, time = self._length - own.start, float(steps.sum(where=counted))
        self._count(own, step, longest, time, rows_in(counted), is_regular, unit)
        mine = slice(*jumps.searchsorted([first, last]))
        # The rate so far is rough while it ends within a burst, and the block's own is not.
        lost = lost_at(self._step_in_gaps if last == len(ends) else step)
        self._lost.append(Gaps(ends[jumps[mine]] + offset, lost[mine]))

    def _count(
        self,
        own: slice,
        step: float,
        longest: float,
        time: float,
        rows: int,
        is_regular: bool,
        unit: float,
    ) -> None:
        """Add a block's `own` rows, of which so many `rows` without a gap took so much `time`."""
        if self._length and (unit != self._unit or abs(step / self._step - 1) > _TOLERANCE):
            raise UnevenError
        self._counted_time += time
        self._counted_rows += rows
        self._step = self._counted_time / max(self._counted_rows, 1) or step
        self._unit, self._longest = unit, max(self._longest, longest)
        self._length += own.stop - own.start
        self._regular += (own.stop - own.start) * is_regular

    def _unwrapped(
        self, steps: NDArray[np.float64], times: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        if list(self._units) == [1] and steps.min(initial=0) < 0 and (most := times.max()) < DAY:
            # A time of day starts again at midnight, and minutes and seconds on the hour.
            steps[(steps > -DAY) & (steps < -DAY / 2)] += DAY
            steps[np.abs(steps + _HOUR) < 60] += _HOUR * (most < _HOUR)
        if not (steps > 0).any():
            raise NoRateError("its times do not show the sampling rate: give it with --fs")
        return steps

    def _checked_unit(self, step: float) -> float:
        if (unit := self._unit_of(step)) is None or not np.isfinite(1 / step / unit):
            raise NoRateError(
                "its times show no sampling rate that such a signal has: give it with --fs"
            )
        return unit

    def _unit_of(self, step: float) -> float | None:
        low, high = self._rates
        return next((u for u in self._units if step > 0 and low <= 1 / step / u <= high), None)

    @property
    def _rounding(self) -> float:
        return self._longest / self._step / max(self._length, 1)

    @property
    def _fs(self) -> float:
        fs = 1 / self._step / self._unit
        # A whole rate is meant, if the rounding of the times can explain the difference.
        return round(fs) if abs(fs - round(fs)) / fs < self._rounding and fs >= 1 else fs

    @property
    def _is_regular(self) -> bool:
        return 2 * self._regular > self._length

    @property
    def _step_in_gaps(self) -> float:
        return 1 / self._unit / (self._known if self._known and not self._is_regular else self._fs)


def steps_into(rows: slice) -> slice:
    """The steps that lead to some `rows`."""
    return slice(max(rows.start - 1, 0), rows.stop - 1)


def _longest_step(steps: NDArray[np.float64]) -> float:
    """The longest that is no jump."""
    sample = _sample(steps)
    ranked = np.sort(sample)
    usual, high = (ranked[int(share * (len(ranked) - 1))] for share in (0.9, 0.99))
    longest = _JUMP * float(high if usual else np.median(steps[steps > 0]))
    return _JUMP * _step_between_losses(sample, _middle(ranked), longest) or longest


def _sample(steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """All of a few, or else stretches from end to end."""
    apart = len(steps) // _STRETCHES
    if apart <= _STRETCH:
        return steps
    return steps[: apart * _STRETCHES].reshape(_STRETCHES, apart)[:, :_STRETCH].ravel()


def _middle(ranked: NDArray[np.float64]) -> float:
    """The median of sorted values. Selecting it is slow where most are the same."""
    return float(ranked[(len(ranked) - 1) // 2] + ranked[len(ranked) // 2]) / 2


def _packets(
    steps: NDArray[np.float64],
) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.intp]]:
    """Rows with one time are a packet. Gives the last row of each, its step and its rows.

    The recording may start within the first, and no time shows how long the last takes.
    """
    if steps.all():
        return np.arange(len(steps)), steps, np.ones(len(steps), np.intp)
    ends = np.flatnonzero(steps)
    taken, rows = steps[ends], np.diff(ends, prepend=-1)
    # If a packet is stamped at its end, the time before it fits its size better.
    following = np.append(rows[1:], len(steps) - ends[-1])
    spreads = [np.std(np.log(np.abs(taken) / sizes)) for sizes in (following, rows)]
    return ends, taken, following if rows.max() > 1 and spreads[0] < spreads[1] / 2 else rows


def _step_between_losses(steps: NDArray[np.float64], usual: float, longest: float) -> float:
    """The `usual` step, if many samples are lost between steady ones; else 0.

    Rounded times skip too, but so evenly that they never stray from a straight line.
    """
    if not 0 < 2 * usual < longest or (steps < usual / 2).mean() > 0.01:
        return 0
    short = steps[steps <= longest]
    runs = short[: len(short) // _RUN * _RUN].reshape(-1, _RUN)
    strays = np.ptp(np.cumsum(runs - runs.mean(axis=1, keepdims=True), axis=1), axis=1)
    multiples = short / usual
    is_steady = np.mean(np.abs(multiples - np.rint(multiples)) < 0.2) > 0.95
    return usual if is_steady and np.count_nonzero(strays > 2.5 * usual) > len(runs) / 20 else 0


def _bursts(steps: NDArray[np.float64]) -> tuple[NDArray[np.bool_], float]:
    """If samples come in bursts, the steps of whole cycles, and the usual wait between bursts.

    Waits differ from gaps in that they take most of the time, or recur evenly.
    """
    cycles = np.zeros(len(steps), bool)
    if steps.max() <= 4 * steps.min():
        return cycles, 0
    waits = np.flatnonzero(steps > 4 * _middle(np.sort(_sample(steps))))
    if len(waits) < 5:
        return cycles, 0
    wait = float(np.median(steps[waits]))
    # A longer wait may hide a gap, so neither it nor its burst counts.
    cycles[waits[0] : waits[-1]] = np.repeat(steps[waits[:-1]] <= _JUMP * wait, np.diff(waits))
    low, high = np.quantile(np.diff(waits), [0.1, 0.9])
    is_mostly_waiting = steps[waits][cycles[waits]].sum() > steps.sum(where=cycles) / 2
    return cycles, wait if is_mostly_waiting or high < 1.2 * low else 0


def _mean_cycle(steps: NDArray[np.float64], cycles: NDArray[np.bool_], wait: float) -> float:
    return float(steps.sum(where=cycles) / max(np.count_nonzero(cycles & (steps > wait / 2)), 1))


def skipped(numbers: NDArray[np.float64], own: slice, first: int) -> Gaps:
    """What a column that numbers the samples skips before its `own` rows, from row `first` on."""
    steps = np.diff(numbers)[steps_into(own)]
    # Whole milliseconds at just under 1,000 Hz look like such a column, and skip one now and then.
    jumps = np.flatnonzero(steps > 2)
    return Gaps(jumps + first - (own.start > 0), steps[jumps] - 1)
