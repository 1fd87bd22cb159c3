"""The protocols on streams of numbers."""

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def nab(jobs: Jobs, data: DataOption = None) -> Result:
    """Score the anomaly detector on the Numenta Anomaly Benchmark."""
    from htmrs.evaluation.streams.nab import evaluate

    return evaluate(data, jobs)


@protocol
def taxi(jobs: Jobs, data: DataOption = None) -> Result:
    """Forecast New York's taxi passengers five half-hours ahead, learning online."""
    from htmrs.evaluation.streams.taxi import evaluate

    return evaluate(data, jobs)
