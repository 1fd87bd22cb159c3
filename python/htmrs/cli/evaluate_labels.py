"""`htmrs evaluate patients`, `beats`, `svdb` and `records`."""

from pathlib import Path
from typing import Annotated

import typer

from htmrs.cli.evaluate import DataOption, ReportOption, show
from htmrs.cli.output import JsonOption, SchedulerOption, track
from htmrs.cli.train import AnnotatorOption
from htmrs.jobs import Jobs


def patients(
    data: DataOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Label the beats of unseen MIT-BIH patients: train on DS1, test on DS2."""
    from htmrs.evaluation import labelling

    show(labelling.patients(data, Jobs(track, scheduler)).result(), report, json)


def beats(
    data: DataOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Label a random fifth of MIT-BIH's beats, having learned the rest."""
    from htmrs.evaluation import labelling

    show(labelling.beats(data, Jobs(track, scheduler)).result(), report, json)


def svdb(
    data: DataOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Label the beats of unseen records that are rich in supraventricular beats."""
    from htmrs.evaluation import labelling

    show(labelling.svdb(data, Jobs(track, scheduler)).result(), report, json)


def records(
    paths: Annotated[
        list[Path], typer.Argument(metavar="FOLDER", help="Annotated WFDB records, or folders.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A model from htmrs train.", show_default="built in"),
    ] = None,
    annotator: AnnotatorOption = "atr",
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Score a beat model on your own annotated records."""
    from htmrs.ecg.model import BeatModel
    from htmrs.evaluation import labelling

    chosen = BeatModel.load(model) if model else None
    outcome = labelling.own_records(paths, chosen, annotator, Jobs(track, scheduler))
    show(outcome.result(), report, json)
