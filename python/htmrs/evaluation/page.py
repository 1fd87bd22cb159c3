"""The page that `htmrs evaluate --report` writes, for any protocol.

A protocol with figures has a generator of them in this package:

    def exhibits(curves: Curves) -> Iterator[Exhibit]:
        figure = new_figure(6, 3.6)
        figure.subplots().plot(curves.labels, curves.f1)
        yield Exhibit("F1, %", figure, "F1 against the number of labels.")
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

from htmrs.evaluation.result import Result
from htmrs.report.page import render


@dataclass(frozen=True)
class Exhibit:
    """A figure on the page."""

    section: str
    """The title of the table that it follows, or of a section of figures after the tables."""
    figure: Figure
    caption: str
    beside: Sequence[tuple[NDArray[Any], str]] | None = None
    """Small pictures with their captions. The figure shrinks to make room for them."""


def evaluation_page(result: Result, figures: Iterable[Exhibit] = ()) -> str:
    """One self-contained HTML page: the method, the tables, the figures and the credit."""
    sections: dict[str, list[Exhibit]] = {title: [] for title in result.tables}
    for exhibit in figures:
        sections.setdefault(exhibit.section, []).append(exhibit)
    return render("evaluation.html", result=result, sections=sections)
