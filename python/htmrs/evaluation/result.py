"""The one shape that every protocol's result has.

A protocol is a function in this package that takes a `htmrs.jobs.Jobs` and ends with:

    return Result(
        protocol="eeg",
        method="Ten-fold over whole segments.",
        credit="Data: ...",
        tables={"Accuracy, %": (["model", "five sets"], [["HTM", cell(94.2)]])},
        measured={"accuracy_percent": {"HTM": 94.2}},
    )

`htmrs.cli.evaluate.show` prints that, as tables or as JSON, and writes its report. Figures are
`htmrs.report.evaluation.Exhibit`s, which go to `show` beside the result.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Cells = tuple[Sequence[str], Sequence[Sequence[str]]]
"""A table's header and its rows, as text."""


@dataclass(frozen=True)
class Result:
    """What a protocol measured, and how."""

    protocol: str
    method: str
    credit: str
    """Whose data it is. Empty for the user's own."""
    tables: Mapping[str, Cells]
    """By title."""
    measured: Mapping[str, Any]
    """The figures in full, in values that JSON can hold."""

    def as_json(self) -> dict[str, Any]:
        about = {"protocol": self.protocol, "method": self.method, "credit": self.credit}
        return {**about, **self.measured}


def cell(value: float | None, decimals: int = 2) -> str:
    """A count as it is, a measure rounded, and a dash for none."""
    if value is None:
        return "-"
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)
