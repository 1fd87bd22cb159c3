"""`htm.encoders.date`: the date encoder that takes its settings as arguments."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from htmrs import cortical
from htmrs.compat.encoders import BaseDateEncoder, day_names
from htmrs.compat.errors import real, translated, unsigned
from htmrs.compat.sdr import SDR
from htmrs.cortical.encoders import Field


def _field(field: Any) -> Field:
    if isinstance(field, Iterable) and not isinstance(field, str):
        bits, radius = field
        return unsigned(bits), real(radius)
    return unsigned(field or 0)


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
        custom_bits, days = customDays if isinstance(customDays, Sequence) else (customDays, ())
        fields: dict[str, Any] = {
            "season": _field(season),
            "day_of_week": _field(dayOfWeek),
            "weekend": _field(weekend),
            "custom_days": _field(custom_bits),
            "holiday": _field(holiday),
            "time_of_day": _field(timeOfDay),
        }
        if any(fields.values()):
            self._model = cortical.DateEncoder(days=day_names(days), holidays=holidays, **fields)

    def encode(self, value: datetime | None, output: SDR | None = None) -> SDR:
        is_nan = isinstance(value, float) and value != value
        if not (isinstance(value, datetime) or value is None or is_nan):
            raise ValueError(f"expected a datetime, got {value!r}")
        return super().encode(value, output)

    @classmethod
    def _kind(cls) -> str:
        return "compat.date.DateEncoder"
