"""The protocol on motion capture."""

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def motion(jobs: Jobs, data: DataOption = None) -> Result:
    """Tell walking, running, jumping, dancing and climbing apart in CMU motion capture."""
    from htmrs.evaluation.motion import mocap
    from htmrs.evaluation.motion.protocol import evaluate

    return evaluate(mocap.load(data), jobs)
