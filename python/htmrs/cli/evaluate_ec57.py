"""`htmrs evaluate ec57`."""

from htmrs.cli.evaluate import DataOption, ReportOption, show
from htmrs.cli.output import JsonOption, SchedulerOption, track
from htmrs.jobs import Jobs


def ec57(
    data: DataOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Find and label the beats of unseen MIT-BIH patients, clean and under noise."""
    from htmrs.evaluation.beats import ec57

    show(ec57.evaluate(data, Jobs(track, scheduler)), report, json)
