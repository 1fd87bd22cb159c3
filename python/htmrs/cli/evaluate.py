"""`htmrs evaluate`: what its subcommands share, and those on pictures.

A protocol's command is this, and a line in `cli/__init__.py`:

    def eeg(
        data: DataOption = None,
        scheduler: SchedulerOption = None,
        report: ReportOption = None,
        json: JsonOption = False,
    ) -> None:
        \"\"\"Its line in the help.\"\"\"
        from htmrs.evaluation import eeg

        show(eeg.evaluate(data, Jobs(track, scheduler)), report, json)

For figures, give `show` a generator of exhibits as well. It runs only if a report is wanted.
"""

import sys
import textwrap
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from htmrs.cli.output import JsonOption, SchedulerOption, print_json, print_table, printable, track
from htmrs.evaluation.protocol import Result
from htmrs.files import check_page, write_atomically
from htmrs.jobs import Jobs

if TYPE_CHECKING:
    from htmrs.report.evaluation import Exhibit

app = typer.Typer(help="Run an evaluation protocol and print its table.", rich_markup_mode=None)


def _checked_page(report: Path | None) -> Path | None:
    check_page(report)
    return report


DataOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The folder of data sets. Default: HTMRS_DATA."),
]
ReportOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Also write the results as an HTML page.", callback=_checked_page
    ),
]
DrawsOption = Annotated[
    int, typer.Option(min=1, max=1000, help="How many random draws to average.")
]
FirstDrawOption = Annotated[
    int, typer.Option(min=0, help="The first draw. Tune on draws from 8 up.")
]


def show(
    result: Result, report: Path | None, json: bool, figures: Iterable["Exhibit"] = ()
) -> None:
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
        from htmrs.report.evaluation import evaluation_page

        write_atomically(report, evaluation_page(result, figures).encode())
        print(f"Wrote {printable(report)}", file=sys.stderr)


def _picture_protocol(name: str, module: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        data: DataOption = None,
        draws: DrawsOption = 8,
        first_draw: FirstDrawOption = 0,
        scheduler: SchedulerOption = None,
        report: ReportOption = None,
        json: JsonOption = False,
    ) -> None:
        from htmrs.evaluation.pictures import load_beats
        from htmrs.report.picture_protocols import exhibits

        protocol, jobs = import_module(f"htmrs.evaluation.{module}"), Jobs(track, scheduler)
        chosen = range(first_draw, first_draw + draws)
        evaluation = protocol.evaluate(load_beats(data, track), chosen, jobs)
        show(evaluation.result(), report, json, exhibits(evaluation))


_picture_protocol("pictures", "pictures", "Classify pictures of MIT-BIH beats: normal, LBBB, RBBB.")
_picture_protocol("damage", "damaged", "Classify those pictures under noise and with parts hidden.")
_picture_protocol(
    "learning-curve", "learning_curve", "Accuracy against training pictures and sweeps."
)
