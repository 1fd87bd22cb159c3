"""Errors that name a file and its fault."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from htmrs._utils.files import StrPath

_DECODING = (ValueError, LookupError, TypeError, ArithmeticError, RuntimeError, NameError)


@contextmanager
def plain_errors(what: str, *more: type[Exception]) -> Iterator[None]:
    """The libraries that decode files meet a damaged one with errors of many kinds, or `more`.

    Their warnings are for programmers. What a user must know, a reader puts in a note.
    """
    expected: tuple[type[Exception], ...] = (*_DECODING, *more)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except expected as error:
        raise ValueError(f"{what} is damaged or cut short ({error})") from None


@contextmanager
def naming(path: StrPath) -> Iterator[None]:
    """Start the message of a `ValueError` with the file that it is about."""
    try:
        yield
    except ValueError as error:
        error.args = (f"{path}: {error}",)
        raise
