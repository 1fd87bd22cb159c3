"""`htmrs evaluate patients`, `beats`, `svdb` and `records`."""

import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

import typer

from htmrs.cli.evaluate import DataOption
from htmrs.cli.output import JsonOption, print_json, print_table, printable, track
from htmrs.cli.train import AnnotatorOption
from htmrs.files import check_page, write_atomically

if TYPE_CHECKING:
    from htmrs.evaluation.labelling import Outcome

ReportOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write the tables as an HTML page.")
]


def patients(
    data: DataOption = None, report: ReportOption = None, json: JsonOption = False
) -> None:
    """Label the beats of unseen MIT-BIH patients: train on DS1, test on DS2."""
    _run(lambda labelling: labelling.patients(data, track), report, json)


def beats(data: DataOption = None, report: ReportOption = None, json: JsonOption = False) -> None:
    """Label a random fifth of MIT-BIH's beats, having learned the rest."""
    _run(lambda labelling: labelling.beats(data, track), report, json)


def svdb(data: DataOption = None, report: ReportOption = None, json: JsonOption = False) -> None:
    """Label the beats of unseen records that are rich in supraventricular beats."""
    _run(lambda labelling: labelling.svdb(data, track), report, json)


def records(
    paths: Annotated[
        list[Path], typer.Argument(metavar="FOLDER", help="Annotated WFDB records, or folders.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A model from htmrs train.", show_default="built in"),
    ] = None,
    annotator: AnnotatorOption = "atr",
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Score a beat model on your own annotated records."""
    from htmrs.ecg.model import BeatModel

    chosen = BeatModel.load(model) if model else None
    _run(lambda labelling: labelling.own_records(paths, chosen, annotator, track), report, json)


def _run(protocol: Callable[[ModuleType], "Outcome"], report: Path | None, json: bool) -> None:
    from htmrs.evaluation import labelling

    check_page(report)
    outcome = protocol(labelling)
    if json:
        print_json(outcome.as_json())
    else:
        print(textwrap.fill(printable(outcome.method), 100))
        for title, cells in outcome.tables().items():
            print(f"\n{title}")
            print_table(*cells)
        if outcome.credit:
            print(f"\n{textwrap.fill(outcome.credit, 100)}")
    if report:
        from htmrs.report.page import render

        write_atomically(report, render("labelling.html", outcome=outcome).encode())
        print(f"Wrote {printable(report)}", file=sys.stderr)
