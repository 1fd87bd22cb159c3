"""What makes a protocol a subcommand of `htmrs evaluate`, and the options that several share."""

import sys
import textwrap
from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from htmrs._utils.receipts import Output, source_hash
from htmrs.cli.output import (
    ForceOption,
    JsonOption,
    SchedulerOption,
    print_json,
    print_table,
    printable,
    track,
)
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs

if TYPE_CHECKING:
    from htmrs.baselines.catalogue import Subject
    from htmrs.evaluation.rivals import Rival

app = typer.Typer(help="Run an evaluation protocol and print its table.", rich_markup_mode=None)


DataOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The folder of data sets. Default: HTMRS_DATA."),
]
ReportOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write the results as an HTML page."),
]
ModelOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="Set HTM beside this neural network, with the costs of each. Repeat it for several, "
        "or give all, or htm for HTM alone.",
    ),
]
ScheduleOption = Annotated[
    Literal["one-cycle", "restarts", "both"] | None,
    typer.Option(
        help="How --model trains: AdamW in one cycle, or SGD with warm restarts.",
        show_default="one-cycle",
    ),
]


def protocol(evaluate: Callable[..., Result]) -> None:
    """Make a subcommand of a function that takes `Jobs` and then its options.

    The subcommand has the function's name and docstring, and also takes --scheduler, --report,
    --force and --json. The function imports what it needs when it runs, so that `--help` is quick.
    """

    def run(
        *,
        scheduler: SchedulerOption = None,
        report: ReportOption = None,
        force: ForceOption = False,
        json: JsonOption = False,
        **options: Any,
    ) -> None:
        given = (
            v for each in options.values() for v in (each if isinstance(each, list) else [each])
        )
        paths = [value for value in given if isinstance(value, Path)]
        source = source_hash(f"evaluate {evaluate.__name__}", *paths)
        page = Output(report, source, force, paths) if report else None
        show(evaluate(Jobs(track, scheduler), **options), page, json)

    _jobs, *particular = signature(evaluate).parameters.values()
    *common, _options = signature(run).parameters.values()
    run.__signature__ = Signature([*particular, *common])  # type: ignore[attr-defined]
    app.command(evaluate.__name__.replace("_", "-"), help=evaluate.__doc__)(run)


def named_rivals(
    models: list[str] | None, schedule: str | None, protocol: str, subject: "Subject"
) -> list["Rival"] | None:
    """The networks that --model names, or None without that option."""
    if not models:
        if schedule:
            raise ValueError("--schedule is for neural networks; name one with --model")
        return None
    from htmrs.evaluation.rivals import chosen

    return chosen(models, schedule, protocol, subject)


def show(result: Result, report: Output | None, json: bool) -> None:
    """Print a protocol's result, and write its report if one is wanted."""
    if json:
        print_json(result.as_json())
    else:
        print(textwrap.fill(printable(result.method), 100))
        for title, cells in result.tables.items():
            print(f"\n{printable(title)}")
            print_table(*cells)
        if result.credit:
            print(f"\n{textwrap.fill(result.credit, 100)}")
    if report:
        report.write(result.as_html().encode())
        print(f"Wrote {printable(report.path)}", file=sys.stderr)
