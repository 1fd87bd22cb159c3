"""Keeping the name that is printed at the start of a lead out of its trace."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper import strokes
from htmrs.ecg.paper.arrangement import Arrangement
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import blank_crossed, climbing
from htmrs.ecg.paper.rows import Row
from htmrs.ecg.stretches import runs_of

LETTERED = 10 * MM
"""A lead's name is printed within this distance of its start."""
# No name that touches the trace reaches further from it than this.
_TALLEST = 5 * MM
_PAST_SEPARATOR = 6 * MM // 10


def past_names(page: Arrangement, ink: NDArray[np.uint8]) -> Arrangement:
    """The page with the names taken out of each row's stroke."""
    rows = []
    for number, row in enumerate(page.rows):
        count = page.layout.columns if number < page.layout.rows else 1
        starts = [page.columns.span(column, row).start for column in range(count)]
        zones = [slice(start, min(start + LETTERED, row.span.stop)) for start in starts]
        others = [other for other in page.rows if other is not row]
        found = _with_hidden_spikes(row, others, zones, ink.T)
        rows.append(_without_letters(found, zones))
    return page._replace(rows=rows)


def _with_hidden_spikes(
    row: Row, others: list[Row], zones: list[slice], columns: NDArray[np.uint8]
) -> Row:
    """A name that lies across a QRS complex gives the path a short cut, which is undone here."""
    path, heights = row.path, row.path.heights.copy()
    room = min((abs(other.path.baseline - path.baseline) // 2 for other in others), default=20 * MM)
    for whole in (zone for zone in zones if zone.stop - zone.start == LETTERED):
        zone = slice(whole.start + _PAST_SEPARATOR, whole.stop)
        again = climbing(columns[zone], heights[zone], _TALLEST, room)
        top, bottom = row.stroke.top[zone].min(), row.stroke.bottom[zone].max()
        # A spike stays on ink, comes back to the path, and adds more height than a letter could.
        for start, stop in runs_of(np.abs(again - heights[zone]) > MM / 2, 2).tolist():
            part = slice(max(start - 1, 0), stop + 1)
            detour, old = again[part], heights[zone][part]
            on_ink = (
                blank_crossed(columns[zone][part], detour).sum()
                < 0.12 * np.abs(np.diff(detour)).sum()
            )
            rejoins = np.abs(detour - old)[[0, -1]].max() < _TALLEST / 2
            if (
                on_ink
                and rejoins
                and max(top - detour.min(), detour.max() - bottom) > 0.8 * _TALLEST
            ):
                old[:] = detour
    if np.array_equal(heights, path.heights):
        return row
    path = path._replace(heights=heights)
    stroke = strokes.stroke_of(columns, path, [other.path for other in others])
    return replace(row, path=path, stroke=stroke)


def _without_letters(row: Row, zones: list[slice]) -> Row:
    """Near a name, the stroke is no taller than the path's steepness explains."""
    stroke, (top, bottom) = row.stroke, strokes.passed(row.path)
    usual = np.median((stroke.bottom - stroke.top)[row.span])
    allowed = np.full(len(top), np.inf)
    for zone in zones:
        allowed[zone] = 0.6 * usual + 3 * np.maximum(strokes.travel(row.path)[zone] - usual, 0)
    above, below = (
        np.where(beyond < _TALLEST, np.minimum(beyond, allowed), beyond)
        for beyond in (top - stroke.top, stroke.bottom - bottom)
    )
    trimmed = stroke._replace(top=np.subtract(top, above), bottom=np.add(bottom, below))
    return replace(row, stroke=trimmed)
