"""What commands print: results on standard output, progress and errors on standard error."""

import io
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, TypeVar

import typer

from htmrs._utils.files import explain

T = TypeVar("T")

BAD_INPUT = 2

JsonOption = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]
ForceOption = Annotated[
    bool,
    typer.Option("--force", help="Replace files that came from another path, or were changed."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster that has this scheduler."),
]


def printable(value: object) -> str:
    """`value` on one line, with control characters escaped so that a terminal shows them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def print_in(encoding: str | None = None) -> None:
    """From now on, escape what the output's `encoding` lacks. By default it stays as it is."""
    # On Windows, redirected output has an encoding that lacks most letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. No row is wrapped or cut, so the output suits `grep`."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def print_error(error: Exception) -> None:
    message = error.format_message() if isinstance(error, typer.TyperException) else explain(error)
    print(f"htmrs: {printable(message)}", file=sys.stderr)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar, where standard error is a terminal."""
    # Not rich's `disable`, with which older versions still print an empty line.
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import console, progress

    yield from progress.track(
        items, description, total, console=console.Console(stderr=True), transient=True
    )


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show a moving bar during one long step."""
    for _ in track(iter([None]), description):
        yield
