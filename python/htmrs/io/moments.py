"""Dates and times in a table's cells, however they are spelled, and numbers that count them."""

import re
import warnings
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs.io.cells import refuse, refuse_unless_missing

DAY = 86_400.0
UNITS = (1, 1e-3, 1e-6, 1e-9)
"""The units in which computers count time, in seconds."""
STOPWATCH = re.compile(r"^['\[]*(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)['\]]*$")
"""Any hours, then minutes and seconds. PhysioNet puts them in quotes and brackets."""
# A spreadsheet's days from 1954 to 2119, and Unix time from 1973 to 2286: least, most, epoch, unit.
_COUNTS = [
    (2e4, 8e4, "1899-12-30", DAY),
    *((1e8 / unit, 1e10 / unit, "1970-01-01", unit) for unit in UNITS),
]
# A time's end, and the zone after it.
_ZONE = re.compile(
    r"(?im)(:\d\d(?:\.\d+)?(?: ?[ap]m)?)"
    r"((?: ?(?:z|utc|gmt|\(?[a-z]{1,3}[sde]t\)?|[+-][\d:]{1,5})){1,3})$"
)
_OFFSET = re.compile(r"([+-])(\d\d?):?(\d\d)?(?!\d)")
_SUMMER = re.compile(r"(?i)dt|(?:[cemw]e|b)st")
# A date whose order is open, after any weekday; or the start of a time that has no date.
_OPEN_DATE = re.compile(
    r"(?m)^(?:(?:[A-Za-z]+,? )?(\d\d?[-/.]\d\d?[-/.]\d{2,4})(?!\d)[ ,T]*|(?=\d\d?:\d\d))"
)
_EACH_LINE = re.compile(f"{_OPEN_DATE.pattern}|^")
# The places of the year, the month and the day, by which comes first.
_ORDERS = {"day": (2, 1, 0), "month": (2, 0, 1), "year": (0, 1, 2)}
_SHORTEST_MONTH = 28
# Years of two digits start here, as in POSIX.
_FIRST_YEAR = 1969


class Moments:
    """A column of moments, taken in pieces, since its last date may show the order of its first.

    A time with no date falls on 1 January 1970. Zones are dropped, or else `count_zones` takes
    them off, so that no time passes when the clocks go forward.
    """

    def __init__(self, *, count_zones: bool = False) -> None:
        self._count_zones = count_zones
        self._numbers: dict[str, int] = {"": 0}
        self._first_lines: list[int] = []
        self._pieces: list[tuple[NDArray[np.datetime64], NDArray[np.int32] | int]] = []

    def add(self, cells: pd.Series) -> None:
        """Take the next cells, indexed by their lines in the file."""
        if cells.empty:
            return
        # One pass over all the text is much quicker than one for each cell.
        lines = _ZONE.sub(r"\1", "\n".join(cells.str.replace("\n", " ").tolist()))
        times, changed = _OPEN_DATE.subn("1970-01-01 ", lines)
        text = pd.Series(times.split("\n"), cells.index)
        parsed = _parsed(text, "ISO8601")
        # The first row's spelling usually fits all, and is much quicker than guessing for each.
        for spelling in (None, "mixed"):
            parsed = parsed.fillna(_parsed(text[parsed.isna()], spelling))
        refuse_unless_missing(cells[parsed.isna()], "is not a date or a time")
        if self._count_zones:
            # Clocks change twice a year, so a piece that ends in the zone it began in has no other.
            given = cells[parsed.notna()]
            ends = {*given.head(1).map(_zone_minutes), *given.tail(1).map(_zone_minutes)}
            minutes = cells.map(_zone_minutes) if len(ends) > 1 else max(ends, default=0)
            parsed -= pd.to_timedelta(minutes, unit="min")
        dates = pd.Series(_EACH_LINE.findall(lines) if changed else "", cells.index)
        for line, spelled in dates.drop_duplicates().items():
            if spelled not in self._numbers:
                self._numbers[spelled] = len(self._numbers)
                self._first_lines.append(line)
        numbers = dates.map(self._numbers).to_numpy(np.int32) if self._first_lines else 0
        self._pieces.append((parsed.to_numpy("datetime64[us]"), numbers))

    def resolve(
        self, day_first: bool | None = None, *, relative: bool = False
    ) -> NDArray[np.datetime64]:
        """All the moments, in microseconds, with NaT where one is missing.

        `relative` says that only the time between them matters, and that they lie close together.
        """
        dates = pd.Series(list(self._numbers)[1:], self._first_lines, dtype=str)
        days = np.array([0, *_days(dates, day_first, relative)], "timedelta64[D]")
        pieces = [times + days[numbers] for times, numbers in self._pieces]
        return np.concatenate(pieces or [np.empty(0, "datetime64[us]")])


def _zone_minutes(cell: str) -> int:
    """How far a time's zone is ahead of UTC or, for a named zone, of its winter time."""
    zone = found[2] if (found := _ZONE.search(cell)) else ""
    if offset := _OFFSET.search(zone):
        return int(f"{offset[1]}1") * (60 * int(offset[2]) + int(offset[3] or 0))
    return 60 if _SUMMER.search(zone) else 0


def _parsed(text: pd.Series, spelling: str | None) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        try:
            parsed = pd.to_datetime(text, format=spelling, errors="coerce")
        except ValueError:
            refuse(text, "and the times below it have zones that cannot be read")
    return parsed.dt.tz_localize(None).dt.as_unit("us")


def _days(dates: pd.Series, day_first: bool | None, relative: bool) -> list[int]:
    """Each date's days since 1970, in the one order of day, month and year that suits them all."""
    orders = _ORDERS if day_first is None else ["day" if day_first else "month"]
    readings = {order: _days_while_valid(dates, order) for order in orders}
    best = max(readings, key=lambda order: len(readings[order]))
    if (valid := len(readings[best])) < len(dates):
        refuse(dates.iloc[valid:], f"is no date, or does not have the {best} first")
    fitting = {order: days for order, days in readings.items() if len(days) == len(dates)}
    if relative:
        by_steps = {tuple(np.diff(days)): days for days in fitting.values()}
        leaps = {steps: _leaps(days) for steps, days in by_steps.items()}
        likeliest, *rivals = (steps for steps in leaps if leaps[steps] == min(leaps.values()))
        if rivals:
            refuse(dates, "comes first, and one cannot tell the days from it: write 2024-03-05")
        return by_steps[likeliest]
    # With years of two digits, 24-01-31 may be in 2024 or in 2031.
    others = [days for order, days in fitting.items() if order != "year"]
    if "year" in fitting and others and fitting["year"] not in others:
        year_first, year_last = _leaps(fitting["year"]), min(map(_leaps, others))
        if year_first < year_last:
            return fitting["year"]
        if year_first == year_last and dates.str.contains("-").any():
            advice = "write it with four digits, or give --day-first or --month-first"
            refuse(dates, f"could have the year first or last: {advice}")
    # Where dates are written with points, the day comes first.
    if {"day", "month"} <= set(fitting) and not dates.str.contains(".", regex=False).any():
        unclear = dates[np.not_equal(fitting["day"], fitting["month"])]
        if len(unclear):
            refuse(unclear, "could have the day or month first: give --day-first or --month-first")
    return fitting[best]


def _leaps(days: list[int]) -> int:
    """Read in the wrong order, a step of days becomes one of months or years."""
    return int((np.abs(np.diff(days)) >= _SHORTEST_MONTH).sum())


def _days_while_valid(dates: pd.Series, order: str) -> list[int]:
    days = []
    with suppress(ValueError):
        for parts in dates.str.split("[-/.]"):
            year, month, day = (int(parts[place]) for place in _ORDERS[order])
            year = year if year > 99 else _FIRST_YEAR + (year - _FIRST_YEAR) % 100
            days.append((date(year, month, day) - date(1970, 1, 1)).days)
    return days


def epoch_and_unit(counts: NDArray[np.float64]) -> tuple[str, float] | None:
    """From when and in how many seconds numbers count, if their size is that of a moment."""
    least, most = np.fmin.reduce(counts), np.fmax.reduce(counts)
    return next(((e, unit) for low, high, e, unit in _COUNTS if low <= least <= most < high), None)


def from_counts(counts: NDArray[np.float64]) -> NDArray[np.datetime64] | None:
    """Unix time or a spreadsheet's days as moments; None if the numbers are neither."""
    if not (found := epoch_and_unit(counts)):
        return None
    epoch, unit = found
    # A spreadsheet's fractions of a day are off by up to a few milliseconds.
    step = 1e6 if unit == DAY else 1
    elapsed = np.round(counts * (unit * 1e6) / step) * step
    return np.asarray(np.datetime64(epoch, "us") + elapsed.astype("timedelta64[us]"))


def stopwatch_seconds(cells: pd.Series) -> NDArray[np.float64]:
    """The seconds that each cell shows, NaN unless it matches `STOPWATCH`."""
    parts = cells.str.replace(",", ".").str.extract(STOPWATCH).astype(float).fillna({0: 0})
    return np.asarray(parts.to_numpy() @ [3600, 60, 1])
