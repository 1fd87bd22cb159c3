"""`htmrs evaluate`: one subcommand a protocol."""

import sys
import textwrap
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from htmrs.cli.output import JsonOption, print_json, print_table, printable, track
from htmrs.files import check_page, write_atomically

if TYPE_CHECKING:
    from htmrs.evaluation.results import Evaluation

app = typer.Typer(help="Run an evaluation protocol and print its table.", rich_markup_mode=None)

DataOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The folder of data sets. Default: HTMRS_DATA."),
]
ReportOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write an HTML page with plots and mistakes."),
]
DrawsOption = Annotated[
    int, typer.Option(min=1, max=1000, help="How many random draws to average.")
]
FirstDrawOption = Annotated[
    int, typer.Option(min=0, help="The first draw. Tune on draws from 8 up.")
]


def _picture_protocol(name: str, module: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        data: DataOption = None,
        draws: DrawsOption = 8,
        first_draw: FirstDrawOption = 0,
        report: ReportOption = None,
        json: JsonOption = False,
    ) -> None:
        from htmrs.evaluation.pictures import load_beats

        check_page(report)
        protocol = import_module(f"htmrs.evaluation.{module}")
        chosen = range(first_draw, first_draw + draws)
        show(protocol.evaluate(load_beats(data, track), chosen, track), report, json)


def show(evaluation: "Evaluation", report: Path | None, json: bool) -> None:
    if json:
        print_json(evaluation.as_json())
    else:
        first, last = evaluation.draws[0], evaluation.draws[-1]
        print(textwrap.fill(f"{evaluation.method} Mean of draws {first} to {last}.", 100))
        for table in evaluation.tables:
            print(f"\n{table.title}")
            print_table(*table.cells())
        print(f"\n{evaluation.credit}")
    if report:
        from htmrs.report.evaluation import evaluation_page

        write_atomically(report, evaluation_page(evaluation).encode())
        print(f"Wrote {printable(report)}", file=sys.stderr)


_picture_protocol("pictures", "pictures", "Classify pictures of MIT-BIH beats: normal, LBBB, RBBB.")
_picture_protocol("damage", "damaged", "Classify those pictures under noise and with parts hidden.")
_picture_protocol(
    "learning-curve", "learning_curve", "Accuracy against training pictures and sweeps."
)
