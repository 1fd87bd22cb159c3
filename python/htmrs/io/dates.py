"""Counting the days between dates in figures, whichever of their parts comes first."""

import re
from contextlib import suppress
from datetime import date

DATE = r"(?:[A-Za-z]+,? )?(\d\d?[-/.]\d\d?[-/.]\d{2,4})"
# The places of the year, the month and the day.
_ORDERS = ((2, 1, 0), (2, 0, 1), (0, 1, 2))
# Read in the wrong order, a step of days becomes one of months or years.
_SHORTEST_MONTH = 28


class Calendar:
    """Numbers the dates of one column, as they come.

    One night's dates cannot show their order. But the days between two dates are the same in all
    orders that fit, or else under a month in only one.
    """

    def __init__(self) -> None:
        self._days: dict[str, int] = {}

    def day(self, text: str) -> int:
        if text not in self._days:
            # Far from day 0, where times have no date, even if the newest row comes first.
            last, day = next(reversed(self._days.items()), (None, 10_000))
            self._days[text] = day if last is None else day + _days_between(last, text)
        return self._days[text]


def _days_between(first: str, second: str) -> int:
    spans = set()
    for order in _ORDERS:
        with suppress(ValueError):
            spans.add((_date(second, order) - _date(first, order)).days)
    likely = {span for span in spans if abs(span) < _SHORTEST_MONTH} or spans
    if len(likely) != 1:
        raise ValueError(
            f"cannot tell the days from {first} to {second}: write dates as 2024-03-05"
        )
    return likely.pop()


def _date(text: str, order: tuple[int, int, int]) -> date:
    parts = re.split("[-/.]", text)
    year, month, day = (int(parts[place]) for place in order)
    return date(year + 2000 * (year < 100), month, day)
