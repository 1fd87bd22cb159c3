"""The protocols on streams of numbers: `htmrs evaluate nab` and `htmrs evaluate taxi`."""

from htmrs.cli.evaluate import DataOption, ReportOption, show
from htmrs.cli.output import JsonOption, SchedulerOption, track
from htmrs.jobs import Jobs


def nab(
    data: DataOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Score the anomaly detector on the Numenta Anomaly Benchmark."""
    from htmrs.evaluation.streams import nab

    show(nab.compare(data, Jobs(track, scheduler)), report, json)


def taxi(
    data: DataOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Forecast New York's taxi passengers five half-hours ahead, learning online."""
    from htmrs.evaluation.streams import taxi

    show(taxi.compare(data, Jobs(track, scheduler)), report, json)
