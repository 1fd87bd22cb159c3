"""`htmrs evaluate motion`."""

from htmrs.cli.evaluate import DataOption, ReportOption, show
from htmrs.cli.output import JsonOption, SchedulerOption, track
from htmrs.jobs import Jobs


def motion(
    data: DataOption = None,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Tell walking, running, jumping, dancing and climbing apart in CMU motion capture."""
    from htmrs.evaluation.motion import mocap
    from htmrs.evaluation.motion import protocol as motion
    from htmrs.evaluation.motion.plots import exhibits

    evaluation = motion.evaluate(mocap.load(data), Jobs(track, scheduler))
    show(evaluation.result(), report, json, exhibits(evaluation))
