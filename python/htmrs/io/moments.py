"""Dates and times in a table's cells, however they are spelled, and numbers that count them."""

import re
import warnings
from contextlib import suppress
from datetime import date

import numpy as np
from numpy.typing import NDArray

from htmrs.io.cells import Cells, factorized

DAY = 86_400.0
UNITS = (1, 1e-3, 1e-6, 1e-9)
"""The units in which computers count time, in seconds."""
STOPWATCH = re.compile(r"^['\[]*(?:(\d{1,9}):)?(\d{1,9}):(\d\d(?:[.,]\d+)?)['\]]*$")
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
_ISO = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?)?", re.ASCII)
_WITHOUT_DIGITS = str.maketrans("123456789", "0" * 9)
_DECIMAL_COMMA = re.compile(r"(?<=:\d\d:\d\d),(?=\d)")
# The places of the year, the month and the day, by which comes first.
_ORDERS = {"day": (2, 1, 0), "month": (2, 0, 1), "year": (0, 1, 2)}
_SHORTEST_MONTH = 28
# Years of two digits start here, as in POSIX.
_FIRST_YEAR = 1969
_UNTOLD = "comes first, and one cannot tell the days from it: write 2024-03-05"


class Moments:
    """Reads a column of moments, whole or piece by piece, in one order of day, month and year.

    A time with no date falls on 1 January 1970. Zones are dropped, unless the moments are
    `relative`: they lie close together and only the time between them matters, so that none passes
    when the clocks go forward.
    """

    def __init__(self, day_first: bool | None = None, *, relative: bool = False) -> None:
        self._day_first, self._relative = day_first, relative
        self._first_lines: dict[str, int] = {}
        self._days: list[int] = []

    def read(self, cells: Cells) -> NDArray[np.datetime64]:
        """The moments in microseconds, with NaT where one is missing."""
        if not len(cells):
            return np.empty(0, "datetime64[us]")
        # One pass over all the text is much quicker than one for each cell, and the few shapes that
        # cells have without their digits show which passes are needed.
        lines = "\n".join([cell.replace("\n", " ") for cell in cells])
        shapes = "\n".join(set(lines.translate(_WITHOUT_DIGITS).split("\n")))

        def substituted(pattern: re.Pattern[str], new: str, text: str) -> str:
            nonlocal shapes
            shapes, count = pattern.subn(new, shapes)
            return pattern.sub(new, text) if count else text

        zoned = substituted(_DECIMAL_COMMA, ".", lines)
        lines = substituted(_ZONE, r"\1", zoned)
        times = substituted(_OPEN_DATE, "1970-01-01 ", lines)
        parsed = _parsed(times.split("\n"), all(map(_ISO.fullmatch, shapes.split("\n"))), cells)
        unread = np.flatnonzero(np.isnat(parsed)).tolist()
        cells.refuse_unless_missing(unread, "is not a date or a time")
        if self._relative and zoned != lines:
            parsed -= np.array(list(map(_zone_minutes, zoned.split("\n"))), "timedelta64[m]")
        if times != lines:
            codes, dates = factorized(_EACH_LINE.findall(lines))
            first_lines = cells.lines[np.unique(codes, return_index=True)[1]].tolist()
            days = self._days_of(dict(zip(dates, first_lines, strict=True)))
            parsed += np.array([days.get(day, 0) for day in dates], "timedelta64[D]")[codes]
        return parsed

    def _days_of(self, first_lines: dict[str, int]) -> dict[str, int]:
        """The days since 1970 of these dates, and of those in earlier pieces."""
        self._first_lines |= {day: line for day, line in first_lines.items() if day}
        dates = Cells(list(self._first_lines), np.array(list(self._first_lines.values())))
        days, earlier = _days(dates, self._day_first, self._relative), self._days
        # A later date may show another order, which is harmless if it moves all alike.
        self._days = [day - days[0] + earlier[0] for day in days] if earlier else days
        if self._days[: len(earlier)] != earlier:
            dates.refuse(0, _UNTOLD)
        return dict(zip(dates, self._days, strict=True))


def _zone_minutes(cell: str) -> int:
    """How far a time's zone is ahead of UTC or, for a named zone, of its winter time."""
    zone = found[2] if (found := _ZONE.search(cell)) else ""
    if offset := _OFFSET.search(zone):
        return int(f"{offset[1]}1") * (60 * int(offset[2]) + int(offset[3] or 0))
    return 60 if _SUMMER.search(zone) else 0


def _parsed(texts: list[str], is_iso: bool, cells: Cells) -> NDArray[np.datetime64]:
    """The moment in each of the `texts` that stand for the `cells`, or NaT."""
    # The usual spelling needs no pandas, which takes longer to import than a strip to label.
    with suppress(ValueError):
        if is_iso:
            return np.array(texts, "datetime64[us]")
    import pandas as pd

    text, parsed = np.array(texts, object), np.full(len(texts), "NaT", "datetime64[us]")
    # The first row's spelling usually fits all, and is much quicker than guessing for each.
    for spelling in ("ISO8601", None, "mixed"):
        unread = np.flatnonzero(np.isnat(parsed))
        with warnings.catch_warnings(action="ignore"):
            try:
                found = pd.to_datetime(text[unread], format=spelling, errors="coerce")
            except ValueError:
                cells.refuse(unread[0], "and the times below it have zones that cannot be read")
        parsed[unread] = found.tz_localize(None).as_unit("us")
    return parsed


def _days(dates: Cells, day_first: bool | None, relative: bool) -> list[int]:
    """Each date's days since 1970, in the one order of day, month and year that suits them all."""
    orders = _ORDERS if day_first is None else ["day" if day_first else "month"]
    readings = {order: _days_while_valid(dates, order) for order in orders}
    best = max(readings, key=lambda order: len(readings[order]))
    if (valid := len(readings[best])) < len(dates):
        dates.refuse(valid, f"is no date, or does not have the {best} first")
    fitting = {order: days for order, days in readings.items() if len(days) == len(dates)}
    if relative:
        by_steps = {tuple(np.diff(days)): days for days in fitting.values()}
        leaps = {steps: _leaps(days) for steps, days in by_steps.items()}
        likeliest, *rivals = (steps for steps in leaps if leaps[steps] == min(leaps.values()))
        if rivals:
            dates.refuse(0, _UNTOLD)
        return by_steps[likeliest]
    # With years of two digits, 24-01-31 may be in 2024 or in 2031.
    others = [days for order, days in fitting.items() if order != "year"]
    if "year" in fitting and others and fitting["year"] not in others:
        year_first, year_last = _leaps(fitting["year"]), min(map(_leaps, others))
        if year_first < year_last:
            return fitting["year"]
        if year_first == year_last and any("-" in day for day in dates):
            advice = "write it with four digits, or give --day-first or --month-first"
            dates.refuse(0, f"could have the year first or last: {advice}")
    # Where dates are written with points, the day comes first.
    if {"day", "month"} <= set(fitting) and not any("." in day for day in dates):
        unclear = np.flatnonzero(np.not_equal(fitting["day"], fitting["month"]))
        if len(unclear):
            advice = "give --day-first or --month-first"
            dates.refuse(unclear[0], f"could have the day or month first: {advice}")
    return fitting[best]


def _leaps(days: list[int]) -> int:
    """Read in the wrong order, a step of days becomes one of months or years."""
    return int((np.abs(np.diff(days)) >= _SHORTEST_MONTH).sum())


def _days_while_valid(dates: Cells, order: str) -> list[int]:
    days = []
    with suppress(ValueError):
        for parts in (re.split("[-/.]", day) for day in dates):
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


def stopwatch_seconds(cells: Cells) -> NDArray[np.float64]:
    """The seconds that each cell shows, NaN unless it matches `STOPWATCH`."""
    found = (STOPWATCH.match(cell.replace(",", ".")) for cell in cells)
    parts = [match.groups("0") if match else ("nan",) * 3 for match in found]
    return np.asarray(np.array(parts, float) @ [3600, 60, 1])
