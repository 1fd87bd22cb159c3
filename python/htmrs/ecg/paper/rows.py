"""The rows of trace on a flat page, before it is known which leads they hold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.paper import strokes
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import INKED, Path, find_paths
from htmrs.ecg.paper.pulses import FOOT, Pulses, find_pulses
from htmrs.ecg.stretches import runs_of

# Separators lie within this distance of the baseline.
_AROUND = 7 * MM


@dataclass(frozen=True)
class Row:
    """A row's `path` and `stroke` across the whole page, and the `span` of its trace."""

    path: Path
    stroke: strokes.Stroke
    span: slice
    pulses: Pulses
    ink_near: NDArray[np.float64]
    """How many pixels of ink each column has around the baseline, on the trace or not."""

    @cached_property
    def radii(self) -> tuple[float, float]:
        return strokes.pen_radii(self.stroke, self.span)

    @cached_property
    def rise(self) -> NDArray[np.float64]:
        """The trace's height above its baseline in each column, in mm, and 0 beyond its ends."""
        x, y = strokes.centre_line(self.stroke, self.span, self.radii)
        for pulse in self.pulses.within:
            beside = (x < pulse.start - FOOT) | (x > pulse.stop + FOOT)
            x, y = x[beside], y[beside]
        y = np.interp(
            np.arange(len(self.path.heights)), x, y, self.path.baseline, self.path.baseline
        )
        return np.asarray((self.path.baseline - y) / MM)

    @cached_property
    def waves(self) -> NDArray[np.float64]:
        """`rise` without its wander, and blurred so that a slight shift does not matter."""
        wander = ndimage.uniform_filter1d(self.rise, 15 * MM)
        return np.asarray(ndimage.gaussian_filter1d(self.rise, 0.3 * MM) - wander)

    @cached_property
    def steepness(self) -> NDArray[np.float64]:
        """The mean slope around each column, which peaks at each QRS complex."""
        slope = np.abs(ndimage.gaussian_filter1d(self.rise, 0.15 * MM, order=1)) * MM
        return np.asarray(ndimage.gaussian_filter1d(slope, 0.8 * MM))

    @property
    def beats(self) -> NDArray[np.int64]:
        return steepest(self.steepness[self.span]) + int(self.span.start)

    @property
    def has_beats(self) -> bool:
        usual, peak = np.quantile(self.steepness[self.span], [0.3, 0.97])
        return bool(peak > max(3 * usual, 0.8))

    def turned(self, height: int) -> "Row":
        """The same row on a page of that `height` that is turned upside down."""
        path, width, last = self.path, len(self.path.heights), height - 1
        # A path leaves each column where, going the other way, it enters the next.
        heights = last - np.concatenate([path.heights[:1], path.heights[:-1]])[::-1]
        return Row(
            Path(
                last - path.baseline,
                heights,
                path.shades[::-1],
                width - path.stop,
                width - path.start,
            ),
            strokes.Stroke(
                last - self.stroke.bottom[::-1],
                last - self.stroke.top[::-1],
                self.stroke.shared[::-1],
            ),
            slice(width - self.span.stop, width - self.span.start),
            self.pulses.turned(width),
            self.ink_near[::-1],
        )


def find_rows(ink: NDArray[np.uint8]) -> list[Row]:
    """The rows from top to bottom."""
    columns = np.ascontiguousarray(ink.T)
    paths = [path for path in find_paths(columns) if path.stop - path.start > 40 * MM]
    rows = []
    for path, pulses in zip(paths, find_pulses(columns, paths), strict=True):
        stroke = strokes.stroke_of(columns, path, [other for other in paths if other is not path])
        rows.append(Row(path, stroke, _between(path, pulses), pulses, _ink_near(columns, path)))
    return rows


def traced_share(rows: list[Row], ink: NDArray[np.uint8]) -> float:
    """How much of a page's ink lies on its rows."""
    traced = sum(np.sum((row.stroke.bottom - row.stroke.top)[row.span]) for row in rows)
    return float(traced) / max(int(np.count_nonzero(ink > 1.5 * INKED)), 1)


def usual_span(rows: list[Row]) -> tuple[float, float]:
    start, stop = np.median([(row.span.start, row.span.stop) for row in rows], axis=0)
    return float(start), float(stop)


def steepest(steepness: NDArray[np.float64]) -> NDArray[np.int64]:
    """The columns of the QRS complexes: good enough to compare rows, though not to count beats."""
    peaks = steepness == ndimage.maximum_filter1d(steepness, 12 * MM)
    return np.flatnonzero(peaks & (steepness > 0.5 * np.quantile(steepness, 0.98)))


def correlation(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """Pearson's, and 0 where either is flat."""
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _ink_near(columns: NDArray[np.uint8], path: Path) -> NDArray[np.float64]:
    band = columns[:, max(path.baseline - _AROUND, 0) : path.baseline + _AROUND]
    return np.asarray(np.sum(band > 1.5 * INKED, axis=1), float)


def _between(path: Path, pulses: Pulses) -> slice:
    """The trace without its pulses, and without the blank paper that parts it from them."""
    left, _, right = pulses
    start = max(path.start, left.stop + FOOT) if left else path.start
    stop = min(path.stop, right.start - FOOT) if right else path.stop
    pieces = runs_of(path.shades[start:stop] > INKED, 3) + start
    long = pieces[np.diff(pieces)[:, 0] > 1.5 * MM]
    return slice(int(long[0, 0]), int(long[-1, 1])) if len(long) else slice(start, stop)
