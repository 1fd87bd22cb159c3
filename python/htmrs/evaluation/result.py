"""The one shape that every protocol's result has.

A protocol is a function in this package that takes a `htmrs.jobs.Jobs` and ends with:

    return Result(
        protocol="eeg",
        method="Ten-fold over whole segments.",
        credit="Data: ...",
        tables={"Accuracy, %": (["model", "five sets"], [["HTM", cell(94.2)]])},
        measured={"accuracy_percent": {"HTM": 94.2}},
    )

`htmrs evaluate` prints that, as tables or as JSON, and writes its report.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

Cells = tuple[Sequence[str], Sequence[Sequence[str]]]
"""A table's header and its rows, as text."""


@dataclass(frozen=True)
class Exhibit:
    """A figure in a report."""

    section: str
    """The title of the table that it follows, or of a section of figures after the tables."""
    figure: "Figure"
    caption: str
    beside: "Sequence[tuple[NDArray[Any], str]] | None" = None
    """Small pictures with their captions. The figure shrinks to make room for them."""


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
    exhibits: Callable[[], Iterable[Exhibit]] = field(default=tuple, compare=False)
    """Draws the plots. It is called only if a report is wanted."""

    def as_json(self) -> dict[str, Any]:
        about = {"protocol": self.protocol, "method": self.method, "credit": self.credit}
        return {**about, **self.measured}

    def as_html(self) -> str:
        """One self-contained page: the method, the tables, the plots and the credit."""
        from htmrs.report.page import render

        sections: dict[str, list[Exhibit]] = {title: [] for title in self.tables}
        for exhibit in self.exhibits():
            sections.setdefault(exhibit.section, []).append(exhibit)
        return render("evaluation.html", result=self, sections=sections)


def cell(value: float | None, decimals: int = 2) -> str:
    """A count as it is, a measure rounded, and a dash for none."""
    if value is None:
        return "-"
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)
