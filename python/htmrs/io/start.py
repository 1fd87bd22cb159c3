"""When a recording began, as far as its file says."""

import re
from datetime import date, datetime, time, timezone

Start = datetime | date | time | None
"""A date with a time of day, one of the two, or neither."""

# What stands for "no date": the epochs of computers, EDF's earliest day, and the years far ahead
# into which databases such as MIMIC move their dates.
_YEARS, _EDF_BLANK = range(1971, 2100), date(1985, 1, 1)
_DATE = r"\d{1,4}[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4}"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[ap]m\b)?(?: ?(?:z\b|utc\b|[-+]\d\d:?\d\d))?"
_MOMENT = re.compile(rf"(?i)(?<![\d:])(?:(?P<date>{_DATE})[ ,;\tT]+)?(?P<clock>{_CLOCK})")


def known(day: date | None, clock: time | None) -> Start:
    """What is left of a start without the placeholders that blank or anonymised files have.

    Midnight to the microsecond is one, and with it 1 January.
    """
    if day is not None and (day.year not in _YEARS or day == _EDF_BLANK):
        day = None
    if clock is None or clock.replace(tzinfo=None) == time():
        return None if day is None or (day.month, day.day) == (1, 1) else day
    return clock if day is None else datetime.combine(day, clock)


def spelled_in(text: str, *, needs_date: bool = False) -> Start:
    """The first time of day in `text`, with the date before it unless that can be read two ways."""
    found = next((m for m in _MOMENT.finditer(text) if m["date"] or not needs_date), None)
    if found is None:
        return None
    day, clock = found["date"] or "1970-01-01", found["clock"].replace(",", ".")
    # A year comes before its month, and where dates are written with points the day comes first.
    orders = [False] if day[:4].isdigit() else [True] if "." in day else [False, True]
    from dateutil import parser

    try:
        first, *others = {parser.parse(f"{day} {clock}", dayfirst=order) for order in orders}
        zone = None if (offset := first.utcoffset()) is None else timezone(offset)
    except (ValueError, OverflowError):
        return None
    return known(None if others else first.date(), first.time().replace(tzinfo=zone))
