"""Cutting the rows of an upright page into leads, each at its place in time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper import strokes
from htmrs.ecg.paper.arrangement import Arrangement
from htmrs.ecg.paper.flattening import SQUARE
from htmrs.ecg.paper.layouts import LEADS, SINGLE
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import INKED
from htmrs.ecg.paper.rows import Row, usual_span
from htmrs.ecg.paper.timing import columns_repeat, find_skew, lead_of_strip, lines_up

UNNAMED = "ECG"
"""The name of a lead that the page does not give away."""
# A lead's name is printed within this distance of its start.
_LETTERED = 9 * MM
# A lead is trusted if ink lies under this share of its path.
_LEAST_INKED = 0.9
# And if the ink that it may share with another row is less than this share of its own size.
_MOST_SHARED = 0.5
# A second, at the usual speed.
_APART = 25 * MM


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
    layout, edges = page.layout, page.columns.edges
    if layout is SINGLE:
        return _wrapped(page.rows)
    table, top = page.rows[: layout.rows], page.rows[0].path.baseline
    strips = [(row, lead_of_strip(page, row)) for row in page.rows[layout.rows :]]
    skew, repeated = find_skew(page, strips), columns_repeat(page)
    begin = max(edges[0], usual_span(table)[0])
    pieces = []
    for number, lead in enumerate(LEADS):
        (row, span), column = page.cell(lead), number // layout.rows
        origin = begin + skew * (row.path.baseline - top) + repeated * (edges[column] - edges[0])
        span = slice(max(span.start, int(begin)), span.stop)
        # The lead holds its level through the few milliseconds that a separator hides.
        reach = page.columns.margin
        start, stop = (
            max(edges[column], span.start - reach),
            min(edges[column + 1], span.stop + reach),
        )
        piece, shift = _piece(lead, row, span, origin), skew * (row.path.baseline - top)
        pieces.append(piece._replace(start=start + shift, stop=stop + shift))
    for number, (row, name) in enumerate(strips, 1):
        span = slice(
            max(row.span.start, int(begin) + 2), min(row.span.stop, int(edges[-1]) + 2 * MM)
        )
        piece = _piece(
            name or f"{UNNAMED} {number}", row, span, begin + skew * (row.path.baseline - top)
        )
        if name or lines_up(page, row):
            pieces.append(piece._replace(start=piece.start - 4))
        elif row.has_beats and abs(row.span.start - begin) < _LETTERED:
            # It was recorded apart from the table, so it follows it.
            earlier = max(other.stop - other.origin for other in pieces)
            pieces.append(piece._replace(origin=piece.start - earlier - _APART))
    return pieces


def _wrapped(rows: list[Row]) -> list[Piece]:
    pieces, elapsed = [], 0.0
    for row in rows:
        # The ink overhangs each end by the pen's radius, and a full row is whole large squares.
        length = row.span.stop - row.span.start - 2 * row.radii[0]
        whole = round(length / SQUARE) * SQUARE
        length = whole if abs(length - whole) < MM else length
        start = (row.span.start + row.span.stop - 1 - length) / 2
        piece = _piece(UNNAMED, row, row.span, start - elapsed)
        pieces.append(piece._replace(start=start, stop=start + length))
        elapsed += length
    return pieces


def _piece(lead: str, row: Row, span: slice, origin: float) -> Piece:
    if span.stop - span.start < 2 * _LETTERED:
        return Piece(lead, np.empty(0), np.empty(0), 0, span.start, span.start, origin, False)
    columns = np.arange(len(row.path.heights))
    stroke = strokes.without_letters(row.stroke, row.path, columns < span.start + _LETTERED)
    x, y = strokes.centre_line(stroke, span, row.radii)
    trusted = np.mean(row.path.shades[span] > INKED) >= _LEAST_INKED
    trusted &= np.sqrt(np.mean(stroke.shared[span] ** 2)) <= _MOST_SHARED * np.std(y)
    return Piece(lead, x, y, row.path.baseline, span.start, span.stop, origin, bool(trusted))
