"""Encoders: similar values become SDRs that share bits. A missing value activates nothing."""

import json
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from math import nan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs.cortical import _native, clock
from htmrs.cortical.model import Arrays, Model

# A number of active bits, with or without the distance at which two values share none.
Field = int | tuple[int, float]

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Encoder(Model, _native.Encoder):
    """Turns values into SDRs of `size` bits."""

    @property
    def _arity(self) -> int:
        """How many numbers make one value."""
        return 1

    def encode(self, value: Any) -> _native.SDR:
        """The SDR of `size` bits for one value."""
        return self._encode(self._numbers(value))

    def encode_many(self, values: Any) -> list[_native.SDR]:
        """A list of n SDRs, for `values` shaped (n,)."""
        return self._encode_rows(self._rows(values))

    def _numbers(self, value: Any) -> list[float]:
        if self._arity == 1:
            return [nan if value is None else value]
        row: list[float] = self._rows([[nan] * self._arity if value is None else value])[0].tolist()
        return row

    def _rows(self, values: Any) -> NDArray[np.float64]:
        rows, arity = np.asarray(values, dtype=np.float64), self._arity
        if rows.ndim == 0 or rows.shape[1:] != (() if arity == 1 else (arity,)):
            expected = "one value" if arity == 1 else f"{arity} values"
            raise ValueError(f"expected {expected} for each step, got shape {rows.shape}")
        return rows.reshape(-1, arity)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force, including those that follow from the others."""
        (settings,) = super().settings.values()
        return dict(settings)


class ScalarEncoder(Encoder):
    """A number in a known range, as a run of bits that slides along with it.

    Give the `size` or the `resolution`, which is the change of value that moves the run by one bit.
    A value out of range is refused, unless `clip` moves it to the nearer end or, where the range is
    `periodic`, wraps it around.
    """

    def __new__(
        cls,
        minimum: float,
        maximum: float,
        *,
        size: int | None = None,
        resolution: float | None = None,
        active_bits: int = 21,
        periodic: bool = False,
        clip: bool = False,
    ) -> Self:
        if size is None and resolution is None:
            size = 20 * active_bits
        layout = {"size": size, "resolution": resolution, "active_bits": active_bits}
        extent = {"minimum": minimum, "maximum": maximum, "periodic": periodic, "clip": clip}
        return cls._create({"scalar": extent | layout})


class RandomDistributedEncoder(Encoder):
    """A number of any size. Each step of `resolution` changes one of the active bits.

    That needs a `size` of three times `active_bits`. Below it, or without `distinct_neighbours`, a
    step may draw the same bit again.
    """

    def __new__(
        cls,
        resolution: float,
        *,
        size: int = 400,
        active_bits: int = 21,
        distinct_neighbours: bool = True,
        seed: int = 0,
    ) -> Self:
        layout = {"size": size, "active_bits": active_bits, "resolution": resolution}
        draws = {"distinct_neighbours": distinct_neighbours, "seed": seed}
        return cls._create({"distributed": layout | draws})


class GridCellEncoder(Encoder):
    """A position (x, y) on a plane, as the brain's grid cells give it.

    Each of the `periods` has an equal share of the bits, of which `sparsity` are active. Over the
    plane, one bit is active in spots on a hexagonal lattice, 0.87 of its period apart.
    `encode_many` takes an array shaped (n, 2).

    Examples:
        >>> from htmrs.cortical import GridCellEncoder
        >>> encoder = GridCellEncoder([6, 8.5, 12, 17, 24], size=200, sparsity=0.25)
        >>> here, near, far = encoder.encode_many([(0, 0), (1, 0), (500, 500)])
        >>> here.count, here.overlap(near) > here.overlap(far)
        (50, True)
    """

    def __new__(
        cls, periods: Iterable[float], *, size: int = 400, sparsity: float = 0.1, seed: int = 0
    ) -> Self:
        layout = {"size": size, "sparsity": sparsity, "periods": list(periods), "seed": seed}
        return cls._create({"grid_cells": layout})

    @property
    def _arity(self) -> int:
        return 2


class CoordinateEncoder(Encoder):
    """A point on a grid of whole numbers, and then a radius: (x, y, radius) with two `axes`.

    Points that are close compared with the radius share many bits (Purdy 2016). At most
    `active_bits` are active, and no more than there are points within the radius along every axis.
    `encode_many` takes an array shaped (n, axes + 1).

    Examples:
        >>> from htmrs.cortical import CoordinateEncoder
        >>> encoder = CoordinateEncoder()
        >>> here, near, far = encoder.encode_many([(0, 0, 5), (1, 0, 5), (11, 0, 5)])
        >>> here.overlap(near), here.overlap(far)
        (15, 1)
    """

    def __new__(
        cls, axes: int = 2, *, size: int = 1000, active_bits: int = 21, seed: int = 0
    ) -> Self:
        layout = {"axes": axes, "size": size, "active_bits": active_bits, "seed": seed}
        return cls._create({"coordinate": layout})

    @cached_property
    def _arity(self) -> int:
        return int(self.settings["axes"]) + 1


class CategoryEncoder(Encoder):
    """One of the given categories, each with bits of its own.

    To be saved, categories must be text, numbers or booleans.
    """

    _places: dict[Hashable, float]

    def __new__(cls, categories: Iterable[Hashable], *, active_bits: int = 21) -> Self:
        names = list(
            dict.fromkeys(c.item() if isinstance(c, np.generic) else c for c in list(categories))
        )
        if len(names) < 2:
            raise ValueError(f"expected at least two categories, got {names}")
        size = len(names) * active_bits
        layout = ScalarEncoder(0, len(names) - 1, size=size, active_bits=active_bits).settings
        encoder = cls._create({"scalar": layout})
        encoder._places = {name: float(place) for place, name in enumerate(names)}
        return encoder

    def _numbers(self, value: Any) -> list[float]:
        if value in self._places:
            return [self._places[value]]
        if value is None or value != value:
            return [nan]
        raise ValueError(f"{value!r} is not one of this encoder's categories")

    def _rows(self, values: Any) -> NDArray[np.float64]:
        items = values.tolist() if isinstance(values, np.ndarray) else list(values)
        places = {item: self._numbers(item)[0] for item in set(items)}
        return np.fromiter(map(places.__getitem__, items), np.float64)[:, None]

    @property
    def settings(self) -> dict[str, Any]:
        """The categories and the number of active bits."""
        return {"categories": list(self._places), "active_bits": super().settings["active_bits"]}

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        return self.settings, {}

    @classmethod
    def _from_contents(cls, values: dict[str, Any], arrays: Arrays) -> Self:
        # JSON gives tuples back as lists.
        names = (tuple(name) if isinstance(name, list) else name for name in values["categories"])
        return cls(names, active_bits=values["active_bits"])


class DateEncoder(Encoder):
    """A moment, as its place in the year, the week and the day.

    Each field is a number of active bits, or `(bits, radius)`; zero leaves it out. Moments that are
    a radius apart share no bits: by default 91.5 days for the season, 4 hours for the time of day
    and one day otherwise. `custom_days` says whether it is one of `days`, such as "Wed", and
    `holiday` whether it is one of `holidays`: (month, day) or (year, month, day). `smooth_week`
    makes the day of the week slide with the clock.
    """

    def __new__(
        cls,
        *,
        season: Field = 0,
        day_of_week: Field = 0,
        weekend: Field = 0,
        custom_days: Field = 0,
        holiday: Field = 0,
        time_of_day: Field = 0,
        days: str | Iterable[str] = (),
        holidays: Iterable[Sequence[int]] = ((12, 25),),
        smooth_week: bool = True,
    ) -> Self:
        # The radii are a quarter of a leap year, a day, and a sixth of a day in hours.
        config = {
            "season": _field(season, 91.5),
            "day_of_week": _field(day_of_week, 1),
            "weekend": _field(weekend, 1),
            "custom_days": _field(custom_days, 1),
            "holiday": _field(holiday, 1),
            "time_of_day": _field(time_of_day, 4),
            "days": [_weekday(name) for name in ([days] if isinstance(days, str) else days)],
            "holidays": [_holiday(date) for date in holidays],
            "smooth_week": smooth_week,
        }
        return cls._create({"date": config})

    def _numbers(self, value: clock.Moment) -> list[float]:
        return [clock.seconds(value)]

    def _rows(self, values: Any) -> NDArray[np.float64]:
        return super()._rows(clock.all_seconds(values))


def _field(field: Field, default_radius: float) -> dict[str, float] | None:
    bits, radius = field if isinstance(field, Iterable) else (field, default_radius)
    return {"bits": bits, "radius": radius} if bits else None


def _holiday(date: Sequence[int]) -> list[int | None]:
    if len(date) not in (2, 3):
        raise ValueError(f"a holiday is (month, day) or (year, month, day), got {date!r}")
    return [None, *date][-3:]


def _weekday(name: str) -> int:
    start = name.strip().lower()
    matches = [number for number, day in enumerate(WEEKDAYS) if day.startswith(start)]
    if len(matches) != 1:
        raise ValueError(f"expected a day of the week, such as 'Wed', got {name!r}")
    return matches[0]


class Concatenation(Encoder):
    """Several encoders side by side.

    `encode` takes a tuple with one value for each part, and `encode_many` one array for each.
    """

    parts: tuple[Encoder, ...]

    def __new__(cls, *parts: Encoder) -> Self:
        encoder = cls._create({"concatenation": [json.loads(part._config()) for part in parts]})
        encoder.parts = parts
        return encoder

    def _paired(self, values: Sequence[Any]) -> Iterable[tuple[Encoder, Any]]:
        if len(values) != len(self.parts):
            raise ValueError(f"expected input for {len(self.parts)} encoders, got {len(values)}")
        return zip(self.parts, values, strict=True)

    def _numbers(self, value: Sequence[Any]) -> list[float]:
        return [number for part, item in self._paired(value) for number in part._numbers(item)]

    def _rows(self, values: Sequence[Any]) -> NDArray[np.float64]:
        columns = [part._rows(column) for part, column in self._paired(values)]
        if len(set(lengths := list(map(len, columns)))) > 1:
            raise ValueError(f"every encoder needs the same number of steps, got {lengths}")
        return np.hstack(columns)

    @property
    def settings(self) -> dict[str, Any]:
        """The parts."""
        return {"parts": self.parts}

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        return {"parts": [[part._kind(), part._contents()[0]] for part in self.parts]}, {}

    @classmethod
    def _from_contents(cls, values: dict[str, Any], arrays: Arrays) -> Self:
        return cls(
            *(_BY_KIND[kind]._from_contents(settings, {}) for kind, settings in values["parts"])
        )


_BY_KIND = {encoder._kind(): encoder for encoder in Encoder.__subclasses__()}
