"""The protocols on atrial fibrillation."""

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def af(jobs: Jobs, data: DataOption = None) -> Result:
    """Find atrial fibrillation in unseen patients, from beat times alone and from signals."""
    from htmrs.evaluation.rhythms.af import evaluate

    return evaluate(data, jobs)


@protocol
def strips(jobs: Jobs, data: DataOption = None) -> Result:
    """Find atrial fibrillation in hand-held strips, and count false alarms in normal ones."""
    from htmrs.evaluation.rhythms.strips import evaluate

    return evaluate(data, jobs)
