"""The protocols on ventricular fibrillation and asystole."""

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def vf(jobs: Jobs, data: DataOption = None) -> Result:
    """Find ventricular fibrillation and flutter in unseen patients."""
    from htmrs.evaluation.rhythms.vf import evaluate

    return evaluate(data, jobs)


@protocol
def alarms(jobs: Jobs, data: DataOption = None) -> Result:
    """Raise an intensive-care monitor's true asystole and ventricular alarms, and not its false."""
    from htmrs.evaluation.rhythms.alarms import evaluate

    return evaluate(data, jobs)
