"""How long work tells its caller how far it has come."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Progress = Callable[[Sequence[Any], str], Iterable[Any]]
"""Yields the items that it is given, perhaps under a progress bar with the given description."""


def quietly(items: Sequence[Any], description: str) -> Iterable[Any]:
    return items
