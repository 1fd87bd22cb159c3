"""The protocol on the Bonn EEG segments."""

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


@protocol
def eeg(
    jobs: Jobs,
    data: DataOption = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Deals the ten folds.")] = 0,
    model: ModelOption = None,
    schedule: ScheduleOption = None,
) -> Result:
    """Classify the Bonn EEG segments: seizure or not, three classes, and all five sets."""
    from htmrs.evaluation.eeg import bonn, rivals
    from htmrs.evaluation.eeg.protocol import MODELS, evaluate

    networks = named_rivals(model, schedule, "eeg", "eeg")
    if networks is not None:
        return rivals.compare(bonn.load(data), networks, jobs, seed)
    return evaluate(bonn.load(data), MODELS, jobs, seed)
