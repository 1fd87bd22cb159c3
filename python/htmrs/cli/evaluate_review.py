"""`htmrs evaluate review`."""

from htmrs.cli.evaluate import DataOption, ReportOption, show
from htmrs.cli.output import JsonOption, SchedulerOption, track
from htmrs.jobs import Jobs


def review(
    data: DataOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Learn each unseen patient from thirty labels, and score the other beats."""
    from htmrs.evaluation.review import protocol
    from htmrs.evaluation.review.plots import exhibits

    trials = protocol.evaluate(data, Jobs(track, scheduler))
    show(protocol.result(trials), report, json, exhibits(trials))
