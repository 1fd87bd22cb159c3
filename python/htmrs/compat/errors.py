"""htm.core's exceptions: RuntimeError for a bad value, TypeError for a bad type or sign."""

import operator
import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, SupportsFloat, SupportsIndex, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

MAX32 = 2**32 - 1


class ArrayError(ValueError, RuntimeError):
    """An array of the wrong dtype or shape. Programs catch it as either base."""


def out_of_scope(name: str) -> str:
    return f"{name} is outside the scope of htmrs.compat; docs/htm-core.md lists what it has"


def translated(function: Callable[P, R]) -> Callable[P, R]:
    """Raise what htm.core raises where `htmrs.cortical` refuses."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except ArrayError:
            raise
        except ValueError as error:
            raise RuntimeError(str(error)) from None
        except OverflowError as error:
            raise TypeError(f"expected a whole number that is not negative ({error})") from None

    return call


def require(condition: object, message: str) -> None:
    if not condition:
        raise RuntimeError(message)


def asserted(condition: object, message: str) -> None:
    """Like `require`, where programs expect an AssertionError."""
    if not condition:
        raise AssertionError(message)


def unsigned(value: SupportsIndex, most: int = MAX32) -> int:
    # Labels often come from comparing arrays, and numpy's booleans are no indices.
    number = int(value) if isinstance(value, np.bool_) else operator.index(value)
    if not 0 <= number <= most:
        raise TypeError(f"expected a whole number from 0 to {most}, got {number}")
    return number


def unsigned_list(values: Any) -> list[int]:
    """One whole number or several, as a list."""
    try:
        return [unsigned(values)]
    except TypeError:
        if not hasattr(values, "__iter__"):
            raise
    # `list` refuses a vast range at once, where `map` would fill the memory.
    return list(map(unsigned, list(values)))


def real(value: SupportsFloat) -> float:
    if isinstance(value, str | bytes):
        raise TypeError(f"expected a number, got {value!r}")
    # A row of a one-column table, which numpy converted by itself when htm.core was current.
    if isinstance(value, np.ndarray) and value.size == 1:
        return float(value.item())
    return float(value)


def seeded(seed: SupportsIndex) -> int:
    """The seed to use, where zero asks for one that is different every time."""
    return operator.index(seed) % 2**64 or secrets.randbelow(MAX32) + 1
