"""Which parts of a table of leads and its rhythm strips show the same moment."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper.arrangement import GOLDBERGER, SKEWS, Arrangement, misfit_of
from htmrs.ecg.paper.layouts import LEADS, SECONDS, SPEED
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.rows import Row, correlation, steepest

# A strip whose misfit with a lead is below this is that lead.
_SAME_LEAD = 0.45


def lead_of_strip(page: Arrangement, strip: Row) -> str | None:
    """The lead of the table that a rhythm strip repeats, where the two overlap."""
    misfits = [min(_misfit(page, strip, lead, skew) for skew in SKEWS[::4]) for lead in LEADS]
    return LEADS[np.argmin(misfits)] if min(misfits) < _SAME_LEAD else None


def find_skew(page: Arrangement, strips: list[tuple[Row, str | None]]) -> float:
    """How far right a moment moves for each pixel down the page.

    It is read from each strip against its own lead, and from the augmented leads. The sum of I
    and III takes no part, so that its agreement with II remains a check.
    """
    misfits = [
        page.misfit(GOLDBERGER, skew)
        + sum(_misfit(page, row, lead, skew) for row, lead in strips if lead)
        for skew in SKEWS
    ]
    is_clear = min(misfits) < 0.85 * misfits[len(SKEWS) // 2]
    return float(SKEWS[np.argmin(misfits)]) if is_clear else 0


def column_starts(page: Arrangement) -> NDArray[np.float64]:
    """How far into the page's time each column starts, in pixels.

    That is where it is printed, unless a rhythm strip shows that all columns have the same seconds,
    or were drawn a little closer together than their share of ten.
    """
    edges, count = page.columns.edges, page.layout.columns
    printed, standard = edges[:-1] - edges[0], np.arange(count) * SECONDS * SPEED * MM / count
    # The time either runs on through a gap between the columns, or waits.
    closed = np.arange(count, dtype=np.float64) * page.columns.width
    waits = abs(closed[-1] - standard[-1]) < abs(printed[-1] - standard[-1])
    printed_in_time: NDArray[np.float64] = np.where(waits, closed, printed)
    if len(page.rows) == page.layout.rows:
        return np.zeros(count) if _columns_repeat(page) else printed_in_time
    x = np.arange(int(edges[0]), int(edges[-1]))
    table, column = np.take(page.steepness, x, mode="clip"), np.searchsorted(edges[1:-1], x)

    def agreement(starts: NDArray[np.float64]) -> float:
        moments = np.rint(x + (starts - printed)[column]).astype(int)
        return correlation(table, np.take(page.rows[-1].steepness, moments, mode="clip"))

    best = printed_in_time
    if np.abs(standard - best).max() < 3 * MM and agreement(standard) > agreement(best) + 0.02:
        best = standard
    # In a steady rhythm the columns may repeat by chance, but then they fit the strip either way.
    return np.zeros(count) if agreement(np.zeros(count)) > max(2 * agreement(best), 0.6) else best


def lines_up(page: Arrangement, strip: Row) -> bool:
    """Whether a strip has its beats where the table has them."""
    return correlation(strip.steepness[strip.span], page.steepness[strip.span]) > 0.5


def _columns_repeat(page: Arrangement) -> bool:
    """Whether every column shows the same seconds, as some machines print them.

    The beats then fall at the same places in each, which in a steady rhythm may be chance. It is
    not, if the interval from one column into the next is unlike those within a column.
    """
    edges, steepness = page.columns.edges.round().astype(int), page.steepness
    width = int(page.columns.width)
    columns = [np.take(steepness, start + np.arange(width), mode="clip") for start in edges[:-1]]
    if len(columns) < 2 or min(correlation(*pair) for pair in pairwise(columns)) < 0.85:
        return False
    beats = steepest(np.sum(columns, axis=0))
    if len(beats) < 2:
        return False
    # A beat on the edge of the columns may be hidden, which doubles the interval.
    across = (width - (beats[-1] - beats[0])) / np.median(np.diff(beats))
    return bool(min(abs(across - 1), abs(across - 2)) > 0.15)


def _misfit(page: Arrangement, strip: Row, lead: str, skew: float) -> float:
    row, span = page.cell(lead)
    return misfit_of([row, strip], [1, -1], span, skew)
