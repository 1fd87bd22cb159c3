"""What every model shares: its settings, saving and pickling."""

import json
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath

if TYPE_CHECKING:
    from htmrs._utils.storage import State

Arrays = dict[str, NDArray[Any]]
Shape = int | Iterable[int]


def as_shape(shape: Shape) -> list[Any]:
    return [shape] if isinstance(shape, Integral | int) else list(shape)


def to_json(settings: object) -> str:
    def plain(value: object) -> object:
        if isinstance(value, np.generic | np.ndarray) and value.ndim < 2 and value.size < 1 << 16:
            return value.tolist()
        raise TypeError(f"a setting cannot be {value!r}")

    try:
        return json.dumps(settings, default=plain, allow_nan=False)
    except ValueError:
        raise ValueError(f"settings must be finite numbers, got {settings}") from None


def nest(part: str, arrays: Arrays) -> Arrays:
    """The arrays of one part of a model, named so that they can stand beside the others."""
    return {f"{part}.{name}": array for name, array in arrays.items()}


def unnest(part: str, arrays: Arrays) -> Arrays:
    prefix = f"{part}."
    return {k.removeprefix(prefix): array for k, array in arrays.items() if k.startswith(prefix)}


class Stored:
    """Something that saves, pickles and copies as plain values and named arrays."""

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        raise NotImplementedError

    @classmethod
    def _from_contents(cls, values: dict[str, Any], arrays: Arrays) -> Self:
        raise NotImplementedError

    @classmethod
    def _kind(cls) -> str:
        """Such as "cortical.Region", even for a user's subclass of that."""
        ours = next(base for base in cls.__mro__ if base.__module__.startswith("htmrs."))
        return f"{ours.__module__.split('.')[1]}.{ours.__name__}"

    @classmethod
    def _from_state(cls, state: "State") -> Self:
        return cls._from_contents(state.settings, state.arrays)

    def save(self, path: StrPath) -> None:
        """Write a file from which `htmrs.load` resumes bit for bit."""
        from htmrs._utils import storage

        storage.save(path, self._kind(), storage.State(*self._contents()))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_contents, self._contents(), vars(self)


class Model(Stored):
    """The Python half of a class whose other base is in Rust."""

    if TYPE_CHECKING:

        def _config(self) -> str: ...
        def _store(self) -> tuple[str, Arrays]: ...

    @classmethod
    def _create(cls, settings: object, arrays: Arrays | None = None) -> Self:
        native: Any = super()
        model: Self = native.__new__(cls, to_json(settings), arrays)
        return model

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        values, arrays = self._store()
        return json.loads(values), arrays

    @classmethod
    def _from_contents(cls, values: dict[str, Any], arrays: Arrays) -> Self:
        return cls._create(values, arrays)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force, defaults included."""
        return dict(json.loads(self._config()))

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"
