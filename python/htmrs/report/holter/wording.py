"""Times, lengths and counts as a report spells them."""

import math
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from htmrs.ecg.annotation import RHYTHMS
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.findings import clock_time

HOUR, DAY = 3600, 86_400
MISSING = "\N{EN DASH}"


@dataclass(frozen=True)
class Clock:
    """Spells all the moments of one recording in one way.

    Attributes:
        offset: The seconds from midnight to the start, or None if times are elapsed ones.
        several_days: Whether a time of day needs its day.
        first_day: The date of the start, if it is to be shown.
    """

    offset: float | None = None
    several_days: bool = False
    first_day: date | None = None

    @classmethod
    def of(cls, recording: Recording | None, *, dated: bool = False) -> Self:
        if recording is None:
            return cls()
        start, clock = recording.start, recording.start_time
        day = start.date() if isinstance(start, datetime) else start
        first_day = day if dated and isinstance(day, date) else None
        if clock is None:
            return cls(first_day=first_day)
        offset = HOUR * clock.hour + 60 * clock.minute + clock.second + clock.microsecond / 1e6
        return cls(offset, offset + recording.duration > DAY, first_day)

    def __call__(self, seconds: float) -> str:
        """The moment so many `seconds` into the recording."""
        if self.offset is None:
            return f"+{clock_time(math.floor(seconds))}"
        time = clock_time(math.floor(self.offset + seconds + 1e-6) % DAY).zfill(8)
        return f"{self.day(seconds)} {time}" if self.several_days else time

    def day(self, seconds: float) -> str:
        days = math.floor((self.offset or 0) + seconds + 1e-6) // DAY
        if self.first_day is None or self.offset is None:
            return f"day {days + 1}"
        return str(self.first_day + timedelta(days))

    def minute(self, seconds: float) -> str:
        """The hour and minute alone."""
        return self(seconds).rpartition(" ")[2][:-3]


def length(seconds: float) -> str:
    """A length of time in its two largest units."""
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    if round(seconds) < HOUR:
        return _two_units(round(seconds), 60, "min", "s")
    if seconds < 2 * DAY:
        return _two_units(round(seconds / 60), 60, "h", "min")
    return _two_units(round(seconds / HOUR), 24, "days", "h")


def _two_units(amount: int, ratio: int, large: str, small: str) -> str:
    whole, rest = divmod(amount, ratio)
    return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"


def percent(share: float) -> str:
    """Never 0% for something, nor 100% for less than all."""
    if share < 1e-9 or share > 1 - 1e-9:
        return f"{abs(share):.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def column_percent(share: float) -> str:
    """As `percent`, but always with one decimal."""
    return f"{abs(share):.1%}" if "." not in percent(share) else percent(share)


def number(value: float | None, unit: str = "") -> str:
    return MISSING if value is None or math.isnan(value) else f"{value:,.0f}{unit}"


def per_minute(rate: float | None) -> str:
    return number(rate, "/min")


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def titled(rhythm: str) -> str:
    return RHYTHMS[rhythm].capitalize()
