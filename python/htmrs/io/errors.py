"""Errors that name a file and its fault."""

from collections.abc import Iterator
from contextlib import contextmanager

from htmrs._utils.files import StrPath


@contextmanager
def plain_errors(what: str) -> Iterator[None]:
    """The libraries that decode files meet a damaged one with errors of many kinds."""
    try:
        yield
    except (ValueError, LookupError, TypeError, ArithmeticError, RuntimeError, NameError) as error:
        raise ValueError(f"{what} is damaged or cut short ({error})") from None


@contextmanager
def naming(path: StrPath) -> Iterator[None]:
    """Start the message of a `ValueError` with the file that it is about."""
    try:
        yield
    except ValueError as error:
        error.args = (f"{path}: {error}",)
        raise
