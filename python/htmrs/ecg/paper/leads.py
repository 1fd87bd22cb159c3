"""Cutting the rows of an upright page into leads, each at its place in time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper import strokes
from htmrs.ecg.paper.arrangement import Arrangement, waves
from htmrs.ecg.paper.flattening import PIXELS_PER_MM as MM
from htmrs.ecg.paper.layouts import SINGLE
from htmrs.ecg.paper.paths import INKED
from htmrs.ecg.paper.rows import Row

UNNAMED = "ECG"
"""The name of a lead that the page does not give away."""
# A lead's name is printed within this distance of its start.
_LETTERED = 9 * MM
# A lead is trusted if ink lies under this share of its path.
_LEAST_INKED = 0.9
# A rhythm strip is the lead from which it differs by less than this share of that lead's size.
_SAME_LEAD = 0.4


class Piece(NamedTuple):
    """A stretch of a lead, in pixels of the page.

    Its trace is `x` and `y`, about `baseline`. It stands for the columns from `start` to `stop`,
    and time is zero in the column `origin`.
    """

    lead: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    baseline: float
    start: float
    stop: float
    origin: float
    trusted: bool


def cut_leads(page: Arrangement) -> list[Piece]:
    """The table's leads, and then the rhythm strips, which take their place where both are."""
    layout, columns = page.layout, page.columns
    if layout is SINGLE:
        return _wrapped(page.rows)
    origin = max(columns.edges[0], min(row.span.start for row in page.rows))
    pieces = []
    for column in range(layout.columns):
        for number, row in enumerate(page.rows[: layout.rows]):
            span = columns.span(column, row)
            piece = _piece(layout.lead(number, column), row, span, origin)
            if piece.trusted:
                start, stop = columns.edges[column : column + 2]
                reach = columns.margin + MM
                piece = piece._replace(
                    start=max(start, span.start - reach, origin), stop=min(stop, span.stop + reach)
                )
            pieces.append(piece)
    for number, row in enumerate(page.rows[layout.rows :], 1):
        span = slice(
            max(row.span.start, int(origin)), min(row.span.stop, int(columns.edges[-1]) + 3 * MM)
        )
        name = _lead_of_strip(page, row) or f"{UNNAMED} {number}"
        pieces.append(_piece(name, row, span, origin))
    return pieces


def _wrapped(rows: list[Row]) -> list[Piece]:
    pieces, elapsed = [], 0
    for row in rows:
        pieces.append(_piece(UNNAMED, row, row.span, row.span.start - elapsed))
        elapsed += row.span.stop - row.span.start
    return pieces


def _piece(lead: str, row: Row, span: slice, origin: float) -> Piece:
    if span.stop - span.start < 2 * _LETTERED:
        return Piece(lead, np.empty(0), np.empty(0), 0, span.start, span.start, origin, False)
    columns = np.arange(len(row.path.heights))
    stroke = strokes.without_letters(row.stroke, row.path, columns < span.start + _LETTERED)
    x, y = strokes.centre_line(stroke, span, row.radii)
    trusted = np.mean(row.path.shades[span] > INKED) >= _LEAST_INKED
    return Piece(lead, x, y, row.path.baseline, span.start, span.stop, origin, bool(trusted))


def _lead_of_strip(page: Arrangement, strip: Row) -> str | None:
    """The lead of the table that a rhythm strip repeats, where the two overlap."""
    ours, differences = waves(strip), {}
    for number, row in enumerate(page.rows[: page.layout.rows]):
        theirs = waves(row)
        for column in range(page.layout.columns):
            span = page.columns.span(column, row)
            if size := np.abs(theirs[span]).sum():
                difference = min(
                    np.abs(np.roll(ours, shift) - theirs)[span].sum() for shift in range(-6, 7)
                )
                differences[page.layout.lead(number, column)] = difference / size
    best = min(differences, key=differences.__getitem__, default=None)
    return best if best and differences[best] < _SAME_LEAD else None
