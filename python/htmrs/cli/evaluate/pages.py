"""The protocol on printouts."""

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def pages(jobs: Jobs, data: DataOption = None) -> Result:
    """Trace pictures and PDFs of printouts, and compare them with their true signals."""
    from htmrs.evaluation.pages.protocol import evaluate

    return evaluate(data, jobs)
