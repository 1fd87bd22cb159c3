"""`htmrs evaluate patients`, `beats`, `svdb` and `records`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from htmrs.cli.evaluate import DataOption, ModelOption, ReportOption, ScheduleOption, rivals, show
from htmrs.cli.output import JsonOption, SchedulerOption, track
from htmrs.cli.train import AnnotatorOption
from htmrs.jobs import Jobs


def _protocol(name: str, summary: str) -> Callable[..., None]:
    def command(
        data: DataOption = None,
        model: ModelOption = None,
        schedule: ScheduleOption = None,
        scheduler: SchedulerOption = None,
        report: ReportOption = None,
        json: JsonOption = False,
    ) -> None:
        from htmrs.evaluation.beats import labelling
        from htmrs.evaluation.beats import rivals as beat_rivals

        networks, jobs = rivals(model, schedule, name, "beats"), Jobs(track, scheduler)
        if networks is None:
            result = getattr(labelling, name)(data, jobs).result()
        else:
            result = beat_rivals.compare(getattr(labelling.Setup, name)(data), networks, jobs)
        show(result, report, json)

    command.__name__, command.__doc__ = name, summary
    return command


patients = _protocol(
    "patients", "Label the beats of unseen MIT-BIH patients: train on DS1, test on DS2."
)
beats = _protocol("beats", "Label a random fifth of MIT-BIH's beats, having learned the rest.")
svdb = _protocol(
    "svdb", "Label the beats of unseen records that are rich in supraventricular beats."
)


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
    from htmrs.ecg.beats.model import BeatModel
    from htmrs.evaluation.beats import labelling

    chosen = BeatModel.load(model) if model else None
    outcome = labelling.own_records(paths, chosen, annotator, Jobs(track, scheduler))
    show(outcome.result(), report, json)
