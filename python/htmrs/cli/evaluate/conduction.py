"""The protocols on pacing and bundle branch block."""

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def ptbxl(jobs: Jobs, data: DataOption = None) -> Result:
    """Find paced beats in PTB-XL, without taking bundle branch block for ventricular ectopy."""
    from htmrs.evaluation.conduction.origin_protocol import evaluate

    return evaluate(data, jobs)
