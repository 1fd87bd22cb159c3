"""`htm.encoders.date`: the date encoder that takes its settings as arguments."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from htmrs import cortical
from htmrs.compat.encoders import BaseDateEncoder, day_names
from htmrs.compat.errors import translated
from htmrs.compat.sdr import SDR
from htmrs.cortical.encoders import Field


class DateEncoder(BaseDateEncoder):
    """A moment. The day of the week slides with the clock."""

    __slots__ = ()

    @translated
    def __init__(
        self,
        season: Field = 0,
        dayOfWeek: Field = 0,
        weekend: Field = 0,
        holiday: Field = 0,
        timeOfDay: Field = 0,
        customDays: tuple[int, str | Iterable[str]] | int = 0,
        holidays: Iterable[Sequence[int]] = ((12, 25),),
    ) -> None:
        self._model = None
        if not (season or dayOfWeek or weekend or holiday or timeOfDay or customDays):
            return
        custom_bits, days = customDays if isinstance(customDays, Sequence) else (customDays, ())
        self._model = cortical.DateEncoder(
            season=season,
            day_of_week=dayOfWeek,
            weekend=weekend,
            custom_days=custom_bits,
            holiday=holiday,
            time_of_day=timeOfDay,
            days=day_names(days),
            holidays=holidays,
        )

    def encode(self, value: datetime | None, output: SDR | None = None) -> SDR:
        is_nan = isinstance(value, float) and value != value
        if not (isinstance(value, datetime) or value is None or is_nan):
            raise ValueError(f"expected a datetime, got {value!r}")
        return super().encode(value, output)

    @classmethod
    def _kind(cls) -> str:
        return "compat.date.DateEncoder"
