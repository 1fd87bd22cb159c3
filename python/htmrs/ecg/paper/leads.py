"""Cutting the rows of an upright page into leads, each at its place in time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper import strokes
from htmrs.ecg.paper.arrangement import Arrangement
from htmrs.ecg.paper.flattening import SQUARE
from htmrs.ecg.paper.layouts import LEADS, SINGLE
from htmrs.ecg.paper.lettering import LETTERED
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import INKED
from htmrs.ecg.paper.rows import Row, usual_span
from htmrs.ecg.paper.timing import column_starts, find_skew, lead_of_strip, lines_up

UNNAMED = "ECG"
"""The name of a lead that the page does not give away."""
# A lead is trusted if ink lies under this share of its path.
_LEAST_INKED = 0.9
# And if the ink that it may share with another row is less than this share of its own size.
# On printed pages with known signals, most leads past that were under 10 dB.
_MOST_SHARED = 0.18
# A second, at the usual speed.
_APART = 25 * MM
# The most of a lead that a separator or the foot of a pulse hides.
_HIDDEN = 2.5 * MM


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
    strips = [(row, lead_of_strip(page, row)) for row in page.rows[layout.rows :]]
    skew, starts = find_skew(page, strips), column_starts(page)
    first = usual_span(page.rows[: layout.rows])[0]
    # Time starts with the first column, unless the picture's edge has cut that short.
    begin = edges[0] if first < edges[0] + _HIDDEN else first

    def placed(lead: str, row: Row, span: slice, bounds: Sequence[float], origin: float) -> Piece:
        start, stop = max(bounds[0], begin), bounds[1]
        shown = slice(max(span.start, int(start)), min(span.stop, int(stop) + 1))
        # The lead holds its level through the few milliseconds that a separator or a pulse hides.
        in_a_beat = start == begin and np.ptp(row.rise[shown.start :][: 2 * MM]) > 2
        start = start if shown.start < start + _HIDDEN and not in_a_beat else shown.start
        stop = min(stop if shown.stop > stop - _HIDDEN else shown.stop, row.span.stop)
        lean = skew * (row.path.baseline - page.rows[0].path.baseline)
        piece = _piece(lead, row, shown, origin + lean)
        return piece._replace(start=start + lean, stop=stop + lean)

    pieces = []
    for number, lead in enumerate(LEADS):
        column = number // layout.rows
        origin = begin + edges[column] - edges[0] - starts[column]
        pieces.append(placed(lead, *page.cell(lead), page.columns.bounds(column), origin))
    end = max(edges[-2], edges[0] + starts[-1]) + page.columns.width
    for number, (row, name) in enumerate(strips, 1):
        piece = placed(name or f"{UNNAMED} {number}", row, row.span, (begin, end), begin)
        if name or lines_up(page, row):
            pieces.append(piece)
        elif row.has_beats and abs(row.span.start - begin) < LETTERED:
            # It was recorded apart from the table, so it follows it.
            earlier = max(other.stop - other.origin for other in pieces)
            pieces.append(piece._replace(origin=piece.start - earlier - _APART))
    return pieces


def _wrapped(rows: list[Row]) -> list[Piece]:
    pieces, elapsed = [], 0.0
    # The ink overhangs each end by the pen's radius.
    starts = np.array([row.span.start + row.radii[0] - 0.5 for row in rows])
    # A row's first millimetres can be lost, but all rows begin alike.
    usual = np.quantile(starts, 0.5, method="lower")
    starts[np.abs(starts - usual) < _HIDDEN] = usual
    lengths = (np.array([row.span.stop - row.radii[0] - 0.5 for row in rows]) - starts).tolist()
    # The last row may stop short.
    full = float(np.median(lengths[:-1] or lengths))
    # A full row is whole large squares, or else half ones.
    for unit in (SQUARE / 2, SQUARE):
        whole = round(full / unit) * unit
        full = whole if abs(full - whole) < MM else full
    for row, start, inked in zip(rows, starts.tolist(), lengths, strict=True):
        length = full if abs(inked - full) < 2 * MM else inked
        piece = _piece(UNNAMED, row, row.span, start - elapsed)
        pieces.append(piece._replace(start=start, stop=start + length))
        elapsed += length
    return pieces


def _piece(lead: str, row: Row, span: slice, origin: float) -> Piece:
    if span.stop - span.start < 2 * LETTERED:
        return Piece(lead, np.empty(0), np.empty(0), 0, span.start, span.start, origin, False)
    x, y = strokes.centre_line(row.stroke, span, row.radii)
    trusted = np.mean(row.path.shades[span] > INKED) >= _LEAST_INKED
    trusted &= np.sqrt(np.mean(row.stroke.shared[span] ** 2)) <= _MOST_SHARED * np.std(y)
    return Piece(lead, x, y, row.path.baseline, span.start, span.stop, origin, bool(trusted))
