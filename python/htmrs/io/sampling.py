"""The sampling rate that a column of times shows, and the gaps in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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


class NoRateError(ValueError):
    """Times show no sampling rate."""


@dataclass(frozen=True)
class Timing:
    """What a column of times shows."""

    fs: float
    """In Hz, by the times alone."""
    missing: NDArray[np.int64]
    """For each row, how many samples are missing before the next."""
    is_regular: bool
    """Whether each sample has a time of its own, and not that of a packet or of its arrival."""
    error: float
    """The share by which `fs` may be off, since times are coarse and clocks drift."""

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


def place(
    times: NDArray[np.float64],
    units: Sequence[float],
    rates: tuple[float, float],
    known: float | None = None,
) -> Timing:
    """The rate and the gaps that `times` show. Gaps count samples at a `known` rate, if it fits.

    Times may be rounded, stamped a packet at a time, or stamped as bursts of samples arrive. Their
    unit is the first of `units`, in seconds, that gives a rate within `rates`.
    """
    steps = np.diff(times)
    if list(units) == [1] and times.max(initial=0) < DAY:
        # A time of day starts again at midnight, and minutes and seconds on the hour.
        steps[(steps > -DAY) & (steps < -DAY / 2)] += DAY
        steps[np.abs(steps + _HOUR) < 60] += _HOUR * (times.max(initial=0) < _HOUR)
    if not (steps > 0).any():
        raise NoRateError("its times do not show the sampling rate: give it with --fs")
    usual = np.quantile(steps, 0.9, method="lower")
    longest = 1.6 * float(
        np.quantile(steps, 0.99, method="lower") if usual else np.median(steps[steps > 0])
    )
    longest = 1.6 * _step_between_losses(steps, longest) or longest
    if steps.min() < -longest:
        row = int(np.argmax(steps < -longest)) + 2
        raise ValueError(f"its time runs backwards at sample {row}: sort it, or give --fs")
    # Rows with one time are a packet. The recording may start within the first, and no time
    # shows how long the last takes.
    ends = np.flatnonzero(steps)
    steps, rows = steps[ends], np.diff(ends, prepend=-1)
    if rows.max() > 1:
        # If a packet is stamped at its end, the time before it fits its size better.
        following = np.append(rows[1:], len(times) - ends[-1] - 1)
        if np.std(np.log(np.abs(steps) / following)) < np.std(np.log(np.abs(steps) / rows)) / 2:
            rows = following
    counted = steps <= longest
    counted[0] &= bool(rows.max() == 1)

    def step_over(counted: NDArray[np.bool_]) -> float:
        return float(steps.sum(where=counted) / max(rows.sum(where=counted), 1))

    def unit_of(step: float) -> float | None:
        fitting = (unit for unit in units if step > 0 and rates[0] <= 1 / step / unit <= rates[1])
        return next(fitting, None)

    cycles, wait = _bursts(steps)
    if wait and wait * (unit_of(step_over(cycles)) or np.inf) <= _LONGEST_WAIT:
        counted, longest = cycles, 1.6 * wait
    else:
        wait = 0
    step = step_over(counted)
    if (unit := unit_of(step)) is None or not np.isfinite(1 / step / unit):
        raise NoRateError(
            "its times show no sampling rate that such a signal has: give it with --fs"
        )
    is_regular = not wait and longest < 4 * step
    jumps = np.flatnonzero(steps > longest)
    reach = max(8, int(min(2 * _LONGEST_WAIT / unit / step / rows.mean(), len(steps))))

    def lost_at(step: float) -> NDArray[np.float64]:
        """The time lost at each jump. None is, if the times catch up: the samples were late."""
        excess = steps[jumps] - rows[jumps] * step
        ahead = (slice(jump, jump + reach) for jump in jumps)
        lasting = np.array([np.cumsum(steps[span] - rows[span] * step).min() for span in ahead])
        return lasting * (lasting > wait / 2) if wait else excess * (lasting > excess / 2)

    if len(jumps) and not wait:
        counted[jumps] = (lost_at(step) == 0) & (jumps > 0)
        step = step_over(counted) or step
    fs = 1 / step / unit
    # A whole rate is meant, if the rounding of the times can explain the difference.
    rounding = longest / step / len(times)
    if abs(fs - round(fs)) / fs < rounding and fs >= 1:
        fs = round(fs)
    step = 1 / unit / (known if known and not is_regular else fs)
    missing = _missing(len(times), ends[jumps], lost_at(step) / step)
    return Timing(fs, missing, is_regular, 0.02 + rounding)


def _step_between_losses(steps: NDArray[np.float64], longest: float) -> float:
    """The usual step, if many samples are lost between steady ones; else 0.

    Rounded times skip too, but so evenly that they never stray from a straight line.
    """
    usual = float(np.median(steps[:100_000]))
    if not 0 < 2 * usual < longest or (steps < usual / 2).mean() > 0.01:
        return 0
    short = steps[steps <= longest]
    runs = short[: len(short) // _RUN * _RUN].reshape(-1, _RUN)
    strays = np.ptp(np.cumsum(runs - runs.mean(axis=1, keepdims=True), axis=1), axis=1)
    multiples = short[:100_000] / usual
    is_steady = np.mean(np.abs(multiples - np.rint(multiples)) < 0.2) > 0.95
    return usual if is_steady and np.count_nonzero(strays > 2.5 * usual) > len(runs) / 20 else 0


def _bursts(steps: NDArray[np.float64]) -> tuple[NDArray[np.bool_], float]:
    """If samples come in bursts, the steps of whole cycles, and the usual wait between bursts.

    Waits differ from gaps in that they take most of the time, or recur evenly.
    """
    cycles = np.zeros(len(steps), bool)
    waits = np.flatnonzero(steps > 4 * np.median(steps[:100_000]))
    if len(waits) < 5:
        return cycles, 0
    wait = float(np.median(steps[waits]))
    # A longer wait may hide a gap, so neither it nor its burst counts.
    cycles[waits[0] : waits[-1]] = np.repeat(steps[waits[:-1]] <= 1.6 * wait, np.diff(waits))
    low, high = np.quantile(np.diff(waits), [0.1, 0.9])
    is_mostly_waiting = steps[waits][cycles[waits]].sum() > steps.sum(where=cycles) / 2
    return cycles, wait if is_mostly_waiting or high < 1.2 * low else 0


def skipped(numbers: NDArray[np.float64]) -> NDArray[np.int64]:
    """For each row, how many samples a column that numbers them skips before the next."""
    steps = np.diff(numbers)
    # Whole milliseconds at just under 1,000 Hz look like such a column, and skip one now and then.
    jumps = np.flatnonzero(steps > 2)
    return _missing(len(numbers), jumps, steps[jumps] - 1)


def _missing(length: int, rows: NDArray[np.intp], counts: NDArray[np.float64]) -> NDArray[np.int64]:
    check_gaps(counts.sum())
    missing = np.zeros(length, np.int64)
    missing[rows] = np.rint(counts).clip(min=0)
    return missing
