"""The protocol on the UCR archive."""

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def ucr(jobs: Jobs, data: DataOption = None) -> Result:
    """Classify the time series of the UCR archive, beside MiniRocket's accuracies."""
    from htmrs.evaluation.ucr import archive
    from htmrs.evaluation.ucr.protocol import evaluate

    return evaluate(archive.files(data), archive.minirocket(data), jobs)
