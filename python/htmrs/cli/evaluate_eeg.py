"""`htmrs evaluate eeg`."""

from typing import Annotated

import typer

from htmrs.cli.evaluate import DataOption, ModelOption, ReportOption, ScheduleOption, rivals, show
from htmrs.cli.output import JsonOption, SchedulerOption, track
from htmrs.jobs import Jobs


def eeg(
    data: DataOption = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Deals the ten folds.")] = 0,
    model: ModelOption = None,
    schedule: ScheduleOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Classify the Bonn EEG segments: seizure or not, three classes, and all five sets."""
    from htmrs.evaluation.eeg import bonn
    from htmrs.evaluation.eeg import protocol as eeg
    from htmrs.evaluation.eeg import rivals as eeg_rivals
    from htmrs.evaluation.eeg.plots import exhibits

    networks, jobs = rivals(model, schedule, "eeg", "eeg"), Jobs(track, scheduler)
    if networks is None:
        predictions = eeg.evaluate(bonn.load(data), eeg.MODELS, jobs, seed)
        show(predictions.result(), report, json, exhibits(predictions))
    else:
        show(eeg_rivals.compare(bonn.load(data), networks, jobs, seed), report, json)
