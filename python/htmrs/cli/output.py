"""What commands print: results on standard output, progress and errors on standard error."""

import io
import json
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import length_hint
from typing import Annotated, TypeVar

import typer

from htmrs._utils.files import explain

T = TypeVar("T")

BAD_INPUT = 2
# A bar that is gone sooner only flickers, and importing rich would slow the command.
_PATIENCE_S = 0.5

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
    """Yield `items`, under a progress bar if they take a while and standard error is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    done, finished, count = 0, threading.Event(), total or length_hint(items)

    def show() -> None:
        if finished.wait(_PATIENCE_S):
            return
        from rich import console, progress

        with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
            # The bar of a single step pulses.
            task = bar.add_task(description, total=count if count > 1 else None, completed=done)
            while not finished.wait(0.1):
                bar.update(task, completed=done)

    (thread := threading.Thread(target=show, daemon=True)).start()
    try:
        for item in items:
            yield item
            done += 1
    finally:
        finished.set()
        thread.join()


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show a moving bar during one long step."""
    for _ in track(iter([None]), description):
        yield
