"""Checks of arguments, whose errors say what was expected and what came."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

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
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        limits = f"of at least {least}" if most == 2**62 else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {limits}, got {value!r}")
    return int(value)


def number(value: object, name: str, least: float = 0.0) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= least:
        raise ValueError(f"{name} must be a number of at least {least:g}, got {value!r}")
    return float(value)


def choice(value: object, name: str, choices: tuple[object, ...]) -> None:
    if not any(isinstance(value, type(known)) and value == known for known in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
