"""The sampling rate that a column of times shows, and the gaps in it."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from htmrs.io.channels import check_gaps
from htmrs.io.moments import DAY, epoch_and_unit

_HOUR = 3600.0
_SECONDS = {
    "s|secs?|seconds?|sek|sekunden": 1.0,
    "ms|msec|millis(?:econds?)?": 1e-3,
    "[uμ]s|usec|micros(?:econds?)?": 1e-6,
    "ns|nanos(?:econds?)?": 1e-9,
    "min|minutes?": 60.0,
    "h|hours?": _HOUR,
}


def seconds_in(heading: str) -> float | None:
    """The length of the unit of time that a column's heading names, if it names one."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading).casefold())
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
    times: NDArray[np.float64], units: Sequence[float], rates: tuple[float, float]
) -> tuple[float, NDArray[np.int64]]:
    """The rate in Hz, and for each row how many samples are missing before the next.

    Times may be rounded, or stamped a packet at a time. Their unit is the first of `units`, in
    seconds, that gives a rate within `rates`.
    """
    steps = np.diff(times)
    if list(units) == [1] and times.max(initial=0) < DAY:
        # A time of day starts again at midnight, and minutes and seconds on the hour.
        steps[(steps > -DAY) & (steps < -DAY / 2)] += DAY
        steps[np.abs(steps + _HOUR) < 60] += _HOUR * (times.max(initial=0) < _HOUR)
    if not (steps > 0).any():
        raise ValueError("its times do not show the sampling rate: give it with --fs")
    usual = np.quantile(steps, 0.9, method="lower")
    longest = 1.6 * (
        np.quantile(steps, 0.99, method="lower") if usual else np.median(steps[steps > 0])
    )
    if steps.min() < -longest:
        row = int(np.argmax(steps < -longest)) + 2
        raise ValueError(f"its time runs backwards at sample {row}: sort it, or give --fs")
    # Rows with one time are a packet. The recording may start within the first, and no time
    # shows how long the last takes.
    ends = np.flatnonzero(steps)
    steps, rows = steps[ends], np.diff(ends, prepend=-1)
    jumps = steps > longest
    whole = ~jumps
    whole[0] &= bool(rows.max() == 1)
    step = float(steps.sum(where=whole) / max(rows.sum(where=whole), 1))
    possible = (1 / step / unit for unit in units if step > 0)
    fs = next((rate for rate in possible if rates[0] <= rate <= rates[1] and rate < np.inf), None)
    if fs is None:
        raise ValueError(
            "its times show no sampling rate that such a signal has: give it with --fs"
        )
    # A whole rate is meant, if the rounding of the times can explain the difference.
    drift = abs(fs - round(fs)) / fs * len(times)
    if drift < longest / step and fs >= 1:
        fs, step = round(fs), step * fs / round(fs)
    return fs, _missing(len(times), ends[jumps], steps[jumps] / step - rows[jumps])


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
