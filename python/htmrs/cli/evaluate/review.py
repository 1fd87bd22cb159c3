"""The protocol on learning one patient from a few labels."""

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def review(jobs: Jobs, data: DataOption = None) -> Result:
    """Learn each unseen patient from thirty labels, and score the other beats."""
    from htmrs.evaluation.review.protocol import evaluate

    return evaluate(data, jobs)
