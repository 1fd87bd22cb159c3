"""The protocols on pacing and bundle branch block."""

from typing import Annotated

import typer

from htmrs.cli.evaluate.command import DataOption, protocol
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs


@protocol
def ptbxl(jobs: Jobs, data: DataOption = None) -> Result:
    """Find paced beats in PTB-XL, without taking bundle branch block for ventricular ectopy."""
    from htmrs.evaluation.conduction.origin_protocol import evaluate

    return evaluate(data, jobs)


@protocol
def conduction(
    jobs: Jobs,
    data: DataOption = None,
    pages: Annotated[
        bool, typer.Option(help="Also print and trace each record, which takes most of the time.")
    ] = True,
) -> Result:
    """Tell bundle branch blocks and pacing apart in PTB-XL, from signals and from printouts."""
    from htmrs.evaluation.conduction.conduction_protocol import evaluate

    return evaluate(data, jobs, pages)
