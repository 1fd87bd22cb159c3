"""Checks of arguments, whose errors say what was expected and what came."""

import inspect
import math
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypeGuard, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

T = TypeVar("T")

_KINDS = {"iu": "integers", "biuf": "real numbers"}


def array(values: ArrayLike, name: str, axes: tuple[str, ...], kinds: str = "biuf") -> NDArray[Any]:
    """`values` as a non-empty array with the named axes, of integers ("iu") or of any numbers."""
    found = np.asarray(values)
    if found.ndim != len(axes):
        raise ValueError(f"{name} must have shape ({', '.join(axes)}), got {found.shape}")
    if found.size == 0:
        raise ValueError(f"{name} is empty: its shape is {found.shape}")
    if found.dtype.kind not in kinds:
        raise ValueError(f"{name} must hold {_KINDS[kinds]}, got dtype {found.dtype}")
    return found


def packed(values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """`values` as Rust borrows them: aligned and in C order. Copies only if it must."""
    if values.dtype == dtype and values.flags.c_contiguous and values.flags.aligned:
        return values
    # What overflows becomes infinite, and is then refused as such.
    with np.errstate(over="ignore"):
        return np.array(values, dtype, order="C")


def whole(value: object, name: str, least: int = 1, most: int = 2**62) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        limits = f"of at least {least}" if most == 2**62 else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {limits}, got {value!r}")
    return int(value)


def number(value: object, name: str, least: float = 0.0) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not least <= float(value) < math.inf
    ):
        raise ValueError(f"{name} must be a finite number of at least {least:g}, got {value!r}")
    return float(value)


def choice(value: object, name: str, choices: tuple[object, ...]) -> None:
    if not any(isinstance(value, type(known)) and value == known for known in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def pair(value: object, name: str, check: Callable[[object, str], T]) -> tuple[T, T]:
    """Two checked values, from two or from one that stands for both."""
    both = list(value) if isinstance(value, list | tuple | np.ndarray) else [value, value]
    if len(both) != 2:
        raise ValueError(f"{name} must be one number or two (height, width), got {value!r}")
    return check(both[0], name), check(both[1], name)


def sizes(value: object, name: str) -> tuple[int, int]:
    return pair(value, name, lambda side, name: whole(side, name, most=1 << 16))


def auto_or(check: Callable[[object, str], T], value: object, name: str) -> T | Literal["auto"]:
    return "auto" if is_auto(value) else check(value, name)


def is_auto(value: object) -> TypeGuard[Literal["auto"]]:
    return isinstance(value, str) and value == "auto"


def seed(random_state: object) -> int:
    """A seed from any of scikit-learn's forms of `random_state`, or from a numpy Generator."""
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4))
    return whole(random_state, "random_state", least=0)


def several(items: object, name: str, kind: type[T]) -> tuple[T, ...]:
    if not isinstance(items, list | tuple) or not all(isinstance(item, kind) for item in items):
        raise ValueError(f'{name} must be "auto" or a list of htmrs.{kind.__name__}, got {items!r}')
    return tuple(items)


def parameters(model: object, kind: type) -> dict[str, object]:
    """The arguments of `kind` with which `model` was made, as JSON can hold them."""
    return {name: plain(getattr(model, name)) for name in inspect.signature(kind).parameters}


def plain(parameter: object) -> object:
    """A parameter as JSON can hold it. A random generator cannot be stored; its seed was."""
    if is_dataclass(parameter) and not isinstance(parameter, type):
        return asdict(parameter)
    if isinstance(parameter, list | tuple):
        return [plain(item) for item in parameter]
    if isinstance(parameter, np.generic | np.ndarray):
        return parameter.tolist()
    return None if isinstance(parameter, np.random.RandomState | np.random.Generator) else parameter
