"""The encoders of `htm.bindings.encoders`."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import Any

from htmrs import cortical
from htmrs.compat.errors import real, require, seeded, translated
from htmrs.compat.parameters import DateEncoderParameters, RDSE_Parameters, ScalarEncoderParameters
from htmrs.compat.saving import Wrapper
from htmrs.compat.sdr import SDR
from htmrs.cortical import _native, clock
from htmrs.cortical.model import Arrays

# A blank SDR takes the shape of a code.
_blank = partial(SDR.__new__, SDR)


class Encoder(Wrapper):
    """What every encoder has. One made with no arguments can only be loaded into."""

    __slots__ = ()

    def _loaded(self) -> cortical.Encoder:
        model: cortical.Encoder | None = self._model
        if model is None:
            raise RuntimeError("this encoder has no parameters: give it some, or load it")
        return model

    @property
    def size(self) -> int:
        return self._loaded().size

    @property
    def dimensions(self) -> list[int]:
        return [self.size]

    def reset(self) -> None:
        """Nothing to do: no encoder remembers its input."""

    def __str__(self) -> str:
        return f"{type(self).__name__}()" if self._model is None else super().__str__()

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        return self._loaded()._contents()


def _only_one(parameters: object, *names: str) -> None:
    given = [name for name in names if getattr(parameters, name)]
    require(len(given) == 1, f"exactly one of {', '.join(names)} must be set, got {given}")


def _active_bits(parameters: ScalarEncoderParameters | RDSE_Parameters) -> int:
    _only_one(parameters, "activeBits", "sparsity")
    if parameters.activeBits:
        return parameters.activeBits
    require(0 < parameters.sparsity <= 1, f"sparsity goes from 0 to 1, got {parameters.sparsity}")
    require(parameters.size, "sparsity needs a size")
    bits = int(parameters.size * parameters.sparsity + 0.5)
    require(bits, f"a sparsity of {parameters.sparsity} activates none of {parameters.size} bits")
    return bits


def _resolution(parameters: ScalarEncoderParameters | RDSE_Parameters, bits: int) -> float:
    return parameters.resolution or (1 if parameters.category else parameters.radius) / bits


def _expect(parameters: object, kind: type) -> None:
    if not isinstance(parameters, kind):
        raise TypeError(f"expected {kind.__name__}, got {type(parameters).__name__}")


class _NumberEncoder(Encoder, _native.NumberEncoder):
    """Its native base has `encode`, `_model` and `_category`."""

    __slots__ = ()
    _blank = staticmethod(_blank)

    def _checked(self, value: float) -> float:
        number = real(value)
        if self._category and number == number:
            require(number >= 0 and number.is_integer(), f"{value} is not a category's number")
        return number

    def _layout(self) -> dict[str, Any]:
        """The parameters that both kinds have, including those that follow from the others."""
        settings = self._loaded().settings
        bits, resolution = settings["active_bits"], settings["resolution"]
        return {
            "size": self.size,
            "activeBits": bits,
            "sparsity": bits / self.size,
            "resolution": resolution,
            "radius": 1.0 if self._category else resolution * bits,
            "category": self._category,
        }

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        return {"encoder": super()._contents()[0], "category": self._category}, {}

    def _load(self, values: dict[str, Any], arrays: Arrays) -> None:
        category = bool(values["category"])
        super()._load(values["encoder"], arrays)
        self._category = category


class ScalarEncoder(_NumberEncoder):
    """A number in a known range."""

    __slots__ = ()
    _MODEL = cortical.ScalarEncoder

    @translated
    def __init__(self, parameters: ScalarEncoderParameters | None = None) -> None:
        self._model, self._category = None, False
        if parameters is None:
            return
        _expect(parameters, ScalarEncoderParameters)
        _only_one(parameters, "size", "radius", "resolution", "category")
        modes = parameters.clipInput + parameters.periodic + parameters.category
        require(modes <= 1, "at most one of clipInput, periodic and category can be set")
        bits, self._category = _active_bits(parameters), parameters.category
        self._model = cortical.ScalarEncoder(
            self._checked(parameters.minimum),
            self._checked(parameters.maximum),
            size=parameters.size or None,
            resolution=_resolution(parameters, bits) or None,
            active_bits=bits,
            periodic=parameters.periodic,
            clip=parameters.clipInput,
        )

    @property
    def parameters(self) -> ScalarEncoderParameters:
        settings = self._loaded().settings
        extent = (settings[name] for name in ("minimum", "maximum", "clip", "periodic"))
        return ScalarEncoderParameters(*extent, **self._layout())


class RDSE(_NumberEncoder):
    """The random distributed scalar encoder: a number of any size."""

    __slots__ = ()
    _MODEL = cortical.RandomDistributedEncoder

    @translated
    def __init__(self, parameters: RDSE_Parameters | None = None) -> None:
        self._model, self._category = None, False
        if parameters is None:
            return
        _expect(parameters, RDSE_Parameters)
        _only_one(parameters, "radius", "resolution", "category")
        bits, self._category = _active_bits(parameters), parameters.category
        self._model = cortical.RandomDistributedEncoder(
            _resolution(parameters, bits),
            size=parameters.size,
            active_bits=bits,
            seed=seeded(parameters.seed),
        )

    @property
    def parameters(self) -> RDSE_Parameters:
        return RDSE_Parameters(seed=self._loaded().settings["seed"], **self._layout())


def day_names(days: str | Iterable[str]) -> list[str]:
    """The names in "Sat", "Sat, Sun" or a list of those."""
    return re.findall(r"[^,\s]+", days if isinstance(days, str) else ",".join(days))


class BaseDateEncoder(Encoder):
    """What htm.core's two date encoders share."""

    __slots__ = ("_model",)
    _MODEL = cortical.DateEncoder

    @translated
    def encode(self, value: datetime | None, output: SDR | None = None) -> SDR:
        if isinstance(value, str):
            raise TypeError(f"expected a datetime, got {value!r}")
        model = self._loaded()
        # Unbound, so that an output that is no SDR raises TypeError.
        return SDR._encode(_blank() if output is None else output, model, clock.seconds(value))

    @property
    def parameters(self) -> DateEncoderParameters:
        settings, parameters = self._loaded().settings, DateEncoderParameters()
        for ours, theirs in _DATE_FIELDS.items():
            if field := settings[ours]:
                setattr(parameters, f"{theirs}_width", field["bits"])
                if hasattr(parameters, f"{theirs}_radius"):
                    setattr(parameters, f"{theirs}_radius", field["radius"])
        parameters.custom_days = [cortical.encoders.WEEKDAYS[day] for day in settings["days"]]
        parameters.holiday_dates = [d[1:] if d[0] is None else d for d in settings["holidays"]]
        return parameters


_DATE_FIELDS = {
    "season": "season",
    "day_of_week": "dayOfWeek",
    "weekend": "weekend",
    "custom_days": "custom",
    "holiday": "holiday",
    "time_of_day": "timeOfDay",
}


class DateEncoder(BaseDateEncoder):
    """A moment. The day of the week has the same code all day."""

    __slots__ = ()

    @translated
    def __init__(self, parameters: DateEncoderParameters | None = None) -> None:
        self._model = None
        if parameters is None:
            return
        _expect(parameters, DateEncoderParameters)
        fields: dict[str, Any] = {
            ours: (
                getattr(parameters, f"{theirs}_width"),
                getattr(parameters, f"{theirs}_radius", 1),
            )
            for ours, theirs in _DATE_FIELDS.items()
        }
        self._model = cortical.DateEncoder(
            days=day_names(parameters.custom_days),
            holidays=parameters.holiday_dates,
            smooth_week=False,
            **fields,
        )
