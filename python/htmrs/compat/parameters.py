"""htm.core's parameter objects, which start empty and are filled by assignment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, get_type_hints

from htmrs.compat.errors import real, unsigned

_CONVERSIONS: dict[type, Callable[[Any], Any]] = {int: unsigned, float: real, bool: bool}
_field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)


class _Typed:
    """Refuses a value of the wrong type where it is assigned."""

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        convert = _CONVERSIONS.get(_field_types(type(self)).get(name, object))
        object.__setattr__(self, name, convert(value) if convert else value)


@dataclass(slots=True)
class ScalarEncoderParameters(_Typed):
    minimum: float = 0.0
    maximum: float = 0.0
    clipInput: bool = False
    periodic: bool = False
    category: bool = False
    activeBits: int = 0
    sparsity: float = 0.0
    size: int = 0
    radius: float = 0.0
    resolution: float = 0.0


@dataclass(slots=True)
class RDSE_Parameters(_Typed):
    size: int = 0
    sparsity: float = 0.0
    activeBits: int = 0
    resolution: float = 0.0
    radius: float = 0.0
    category: bool = False
    seed: int = 0


@dataclass(slots=True)
class DateEncoderParameters(_Typed):
    season_width: int = 0
    season_radius: float = 91.5
    dayOfWeek_width: int = 0
    dayOfWeek_radius: float = 1.0
    weekend_width: int = 0
    holiday_width: int = 0
    holiday_dates: list[list[int]] = field(default_factory=lambda: [[12, 25]])
    timeOfDay_width: int = 0
    timeOfDay_radius: float = 4.0
    custom_width: int = 0
    custom_days: list[str] = field(default_factory=list)
    verbose: bool = False
