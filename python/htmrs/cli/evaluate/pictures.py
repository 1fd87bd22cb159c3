"""The protocols on pictures of beats."""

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

DrawsOption = Annotated[
    int, typer.Option(min=1, max=1000, help="How many random draws to average.")
]
FirstDrawOption = Annotated[
    int, typer.Option(min=0, help="The first draw. Tune on draws from 8 up.")
]


def _with_rivals(name: str, summary: str) -> None:
    def run(
        jobs: Jobs,
        data: DataOption = None,
        draws: DrawsOption = 8,
        first_draw: FirstDrawOption = 0,
        model: ModelOption = None,
        schedule: ScheduleOption = None,
    ) -> Result:
        from htmrs.evaluation.pictures import clean, damaged, rivals
        from htmrs.evaluation.pictures.draws import load_records

        networks = named_rivals(model, schedule, name, "pictures")
        records, chosen = load_records(data, jobs.progress), range(first_draw, first_draw + draws)
        if networks is not None:
            return rivals.compare(name, records, networks, chosen, jobs)
        evaluate = damaged.evaluate if name == "damage" else clean.evaluate
        return evaluate(records, chosen, jobs)

    run.__name__, run.__doc__ = name, summary
    protocol(run)


_with_rivals("pictures", "Classify pictures of MIT-BIH beats: normal, LBBB, RBBB.")
_with_rivals("damage", "Classify those pictures under noise and with parts hidden.")


@protocol
def learning_curve(
    jobs: Jobs, data: DataOption = None, draws: DrawsOption = 8, first_draw: FirstDrawOption = 0
) -> Result:
    """Accuracy against training pictures and sweeps."""
    from htmrs.evaluation.pictures.draws import load_records
    from htmrs.evaluation.pictures.learning_curve import evaluate

    return evaluate(load_records(data, jobs.progress), range(first_draw, first_draw + draws), jobs)
