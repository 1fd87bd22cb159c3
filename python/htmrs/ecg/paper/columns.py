"""Where one lead ends and the next begins, along the rows of a table of leads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.paper.layouts import SECONDS, SPEED, Layout
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import INKED
from htmrs.ecg.paper.pulses import FOOT
from htmrs.ecg.paper.rows import Row, usual_span
from htmrs.ecg.stretches import runs_of

# A separator is taller than this, and no wider than twice `_HALF_WIDEST`.
_TALL, _HALF_WIDEST = 2.0 * MM, 12 * MM // 10
# A narrower gap is only a separator.
_LEAST_GAP = 2.5 * MM


class Columns(NamedTuple):
    """The `edges` of the columns in pixels, and the `margin` that a change of lead spoils.

    Each column ends with a `gap` of blank paper or a pulse, which is mostly 0.
    """

    edges: NDArray[np.float64]
    margin: int
    gap: float = 0

    @property
    def width(self) -> float:
        """The length of one lead."""
        return float(self.edges[1] - self.edges[0] - self.gap)

    def bounds(self, column: int) -> tuple[float, float]:
        return float(self.edges[column]), float(self.edges[column] + self.width)

    def span(self, column: int, row: Row) -> slice:
        """The part of a row that shows the lead of that column, and nothing else."""
        start, stop = map(round, self.bounds(column))
        start += self.margin * (column > 0)
        stop -= (self.margin - 1) * (column < len(self.edges) - 2)
        return slice(max(start, row.span.start), min(stop, row.span.stop))


def find_columns(rows: list[Row], layout: Layout) -> Columns:
    """Columns of one width, whose edges fall on separators, gaps and steps in the trace.

    Without such marks they share the rows' length equally or, where the picture cuts the rows
    short, have the standard width.
    """
    start, stop = usual_span(rows)
    rows, strips, count = rows[: layout.rows], rows[layout.rows :], layout.columns
    if count == 1:
        return Columns(np.array([start, stop]), 0)
    if parted := _parted(rows, count, start, stop):
        return parted
    standard, equal = SECONDS * SPEED * MM / count, (stop - start) / count
    widths = np.arange(min(0.97 * standard, 0.95 * equal), max(1.03 * standard, 1.05 * equal), 0.5)[
        :, None
    ]
    firsts = np.arange(start - 20 * MM, start + 8 * MM)
    inner = np.rint(firsts + widths * np.arange(1, count)[:, None, None]).astype(int)
    # What a rhythm strip has too is a QRS complex.
    evidence = _marks(rows) * (1 - 0.7 * _marks(strips) if strips else 1)
    marks = np.take(evidence, inner, mode="clip")
    early, late = start - firsts, firsts + count * widths - stop
    off_standard = np.abs(widths - standard) * count
    # A name or a pulse may have been taken for trace at one end, but seldom at both.
    nearer, further = (
        np.minimum(np.abs(early), np.abs(late)),
        np.maximum(np.abs(early), np.abs(late)),
    )
    doubt = 4 * nearer + further + np.minimum(1.5 * off_standard, 10 * MM)
    if equal < 0.99 * standard:
        outside = np.maximum(-early, 0) + np.maximum(-late, 0)
        doubt = np.minimum(doubt, 4 * MM + off_standard + 3 * outside + 0.2 * np.abs(early))
    score = marks.min(axis=0) + marks.mean(axis=0) / 2 - doubt / (20 * MM)
    width, first = np.unravel_index(score.argmax(), score.shape)
    edges = firsts[first] + widths[width] * np.arange(count + 1)
    return Columns(edges, _margin(rows, edges[1:-1]))


def _parted(rows: list[Row], count: int, start: float, stop: float) -> Columns | None:
    """Columns that stand apart, with blank paper or a calibration pulse between them."""
    idle = np.array([row.path.shades <= INKED for row in rows])
    for marked, row in zip(idle, rows, strict=True):
        for pulse in row.pulses.within:
            marked[pulse.start - FOOT : pulse.stop + FOOT] = True
    runs = runs_of(idle.mean(axis=0) > 0.6, 2 * MM)
    gaps = runs[(np.diff(runs)[:, 0] > _LEAST_GAP) & (runs[:, 0] > start) & (runs[:, 1] < stop)]
    if len(gaps) != count - 1:
        return None
    gap = float(np.median(np.diff(gaps)))
    edges = np.linspace(start, stop + gap, count + 1)
    return Columns(edges, 2, gap) if np.abs(edges[1:-1] - gaps[:, 1]).max() < 2 * MM else None


def _marks(rows: list[Row]) -> NDArray[np.float64]:
    """How much each column of pixels looks like a change of lead, from 0 to 1."""
    marks = []
    for row in rows:
        blank = row.path.shades <= INKED
        upright = row.ink_near - ndimage.grey_opening(row.ink_near, _HALF_WIDEST)
        moves = np.diff(row.path.heights, prepend=row.path.heights[0]).astype(float)
        sudden = np.abs(moves) - 3 * ndimage.median_filter(np.abs(moves), 7)
        # A QRS complex is upright and sudden too, but there the path goes out and comes back.
        travel, net = (ndimage.uniform_filter1d(m, 3 * MM) * 3 * MM for m in (np.abs(moves), moves))
        calm = 1 / (1 + ((travel - np.abs(net)) / (4 * MM)) ** 2)
        mark = np.clip(np.maximum(upright / _TALL - 0.3, sudden / MM), 0, 1) * (0.2 + 0.8 * calm)
        mark = np.maximum(blank, mark)
        marks.append(ndimage.maximum_filter1d(mark, 3))
    return np.asarray(ndimage.gaussian_filter1d(np.mean(marks, axis=0), 2))


def _margin(rows: list[Row], edges: NDArray[np.float64]) -> int:
    offsets = np.arange(-_HALF_WIDEST, _HALF_WIDEST + 1)
    places = np.rint(edges[:, None] + offsets).astype(int)
    heights = [np.take(row.stroke.bottom - row.stroke.top, places, mode="clip") for row in rows]
    spoilt = np.quantile(np.concatenate(heights), 0.3, axis=0) > _TALL
    return int(np.abs(offsets[spoilt]).max(initial=0)) + 3
