"""The protocols on finding and labelling beats."""

from pathlib import Path
from typing import Annotated

import typer

from htmrs.cli.evaluate.command import (
    DataOption,
    ModelOption,
    ScheduleOption,
    named_rivals,
    protocol,
)
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


def _with_rivals(name: str, summary: str) -> None:
    def run(
        jobs: Jobs,
        data: DataOption = None,
        model: ModelOption = None,
        schedule: ScheduleOption = None,
    ) -> Result:
        from htmrs.evaluation.beats import labelling, rivals

        networks = named_rivals(model, schedule, name, "beats")
        if networks is not None:
            return rivals.compare(getattr(labelling.Setup, name)(data), networks, jobs)
        result: Result = getattr(labelling, name)(data, jobs)
        return result

    run.__name__, run.__doc__ = name, summary
    protocol(run)


_with_rivals("patients", "Label the beats of unseen MIT-BIH patients: train on DS1, test on DS2.")
_with_rivals("beats", "Label a random fifth of MIT-BIH's beats, having learned the rest.")
_with_rivals("svdb", "Label the beats of unseen records that are rich in supraventricular beats.")


@protocol
def ec57(jobs: Jobs, data: DataOption = None) -> Result:
    """Find and label the beats of unseen MIT-BIH patients, clean and under noise."""
    from htmrs.evaluation.beats.ec57 import evaluate

    return evaluate(data, jobs)


@protocol
def records(
    jobs: Jobs,
    paths: Annotated[
        list[Path], typer.Argument(metavar="FOLDER", help="Annotated WFDB records, or folders.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A model from htmrs train.", show_default="built in"),
    ] = None,
    annotator: Annotated[
        str, typer.Option(metavar="EXT", help="The extension of the records' annotation files.")
    ] = "atr",
) -> Result:
    """Score a beat model on your own annotated records."""
    from htmrs.ecg import BeatModel
    from htmrs.evaluation.beats.labelling import user_records

    return user_records(paths, BeatModel.load(model) if model else None, annotator, jobs)
