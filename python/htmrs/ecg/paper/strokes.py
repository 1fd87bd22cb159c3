"""Where the pen's middle went, from the edges of the stroke that it left.

The middle of the ink in each column would blunt every QRS complex, since near a peak the two
strokes run together. There, the pen's path is the outer edge, moved inwards by the pen's radius.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import INKED, Path

# The edge of a stroke is where its shade falls to this share of that in its middle.
_EDGE = 0.47
_FADED = 0.6
# Edges are read at this many places in each pixel.
_FINER = 4
# The part of a pixel that interpolation between columns adds to a stroke's width, and how a peak
# is told from a slope. These were chosen on printed pages with known signals.
_SPREAD, _PEAK_WIDTH, _PEAK_CONTRAST, _SMOOTHING = 0.15, 0.25 * MM, 3, 0.5
# How far from the path the edge is looked for: past the tip of any peak that the path cuts short.
_SEARCH = 16 * MM

_Curve = NDArray[np.float64]


class Stroke(NamedTuple):
    """The `top` and `bottom` of the ink on a path, in each column."""

    top: _Curve
    bottom: _Curve
    shared: _Curve
    """How much of its height may as well belong to another row."""


def stroke_of(columns: NDArray[np.uint8], path: Path, others: list[Path]) -> Stroke:
    """The ink that touches the path in each column, short of that of the `others`."""
    usual = ndimage.median_filter(path.shades, 20 * MM + 1, mode="reflect")
    edge = np.maximum(_EDGE * usual, 0.8 * INKED)
    top, bottom = passed(path)
    ends, shared = [], np.zeros(len(top))
    for start, direction in ((top, -1), (bottom, 1)):
        length = _run_length(columns, start, direction, edge)
        for other in others:
            gap = direction * (passed(other)[direction < 0] - start)
            meets = np.zeros(len(gap), bool)
            meets[other.span] = ((gap > 0) & (length >= gap))[other.span]
            if meets.any():
                # Ink that runs on into another row belongs mostly to the taller spike.
                ours, theirs = travel(path) ** 2 + 1, travel(other) ** 2 + 1
                length = np.where(meets, gap * ours / (ours + theirs), length)
                shared = np.where(meets, gap * np.minimum(ours, theirs) / (ours + theirs), shared)
        ends.append(start + direction * length)
    return Stroke(ends[0], ends[1], shared)


def pen_radii(stroke: Stroke, span: slice) -> tuple[float, float]:
    """Half the width of a steep stroke, and half the height of a level one."""
    half = (stroke.bottom - stroke.top)[span] / 2
    rising, falling = np.gradient(stroke.top[span]), np.gradient(stroke.bottom[span])
    slope = np.abs(rising + falling) / 2
    tall = float(np.quantile(half, 0.25))
    steep = (slope > 3) & (np.abs(rising - falling) < slope / 2)
    wide = float(np.median(half[steep] / slope[steep])) if steep.sum() > 10 else tall
    return float(np.clip(wide, 0.5 * tall, tall)), tall


def centre_line(stroke: Stroke, span: slice, radii: tuple[float, float]) -> tuple[_Curve, _Curve]:
    """The x and y of the pen within `span`, at several places in each pixel."""
    columns = np.arange(span.start, span.stop)
    x = np.linspace(columns[0], columns[-1], (len(columns) - 1) * _FINER + 1)
    top, bottom = (np.interp(x, columns, edge[span]) for edge in (stroke.top, stroke.bottom))
    wide, tall = radii
    reach = max(round((wide - _SPREAD) * _FINER), 1)
    pen = tall * np.sqrt(1 - (np.arange(-reach, reach + 1) / (reach + 0.5)) ** 2)
    upper = ndimage.grey_dilation(top, structure=pen, mode="nearest")
    lower = ndimage.grey_erosion(bottom, structure=pen, mode="nearest")
    middle, filled = (upper + lower) / 2, np.maximum(lower - upper, 0) / 2
    bulge = middle - ndimage.gaussian_filter1d(middle, _PEAK_WIDTH * _FINER, mode="nearest")
    y = middle + filled * np.tanh(_PEAK_CONTRAST * bulge / (filled + 1))
    return x, ndimage.gaussian_filter1d(y, _SMOOTHING * _FINER, mode="nearest")


def passed(path: Path) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The highest and the lowest pixel that the path passes in each column."""
    entries = np.concatenate([path.heights[:1], path.heights[:-1]])
    entries += np.sign(path.heights - entries)
    return np.minimum(entries, path.heights), np.maximum(entries, path.heights)


def travel(path: Path) -> _Curve:
    """How far the path climbs or falls within a millimetre."""
    return np.asarray(ndimage.morphological_gradient(path.heights, MM + 1), float)


def _run_length(
    columns: NDArray[np.uint8], start: NDArray[np.int64], direction: int, edge: _Curve
) -> _Curve:
    """How far from `start` each column's shade falls to `edge`, to a fraction of a pixel."""
    places = start[:, None] + direction * np.arange(_SEARCH)
    inside = (places >= 0) & (places < columns.shape[1])
    shades = np.take_along_axis(columns, places * inside, axis=1) * inside
    shades[:, -1] = 0
    # A steep stroke may fade for a moment, so it ends at the last dark pixel before the paper.
    within = np.arange(_SEARCH) < (shades < _FADED * edge[:, None]).argmax(axis=1)[:, None]
    inked = within & (shades >= edge[:, None])
    inked[:, 0] = True
    first = _SEARCH - inked[:, ::-1].argmax(axis=1)
    dark, light = (shades[np.arange(len(first)), at].astype(float) for at in (first - 1, first))
    return np.asarray(first - 1 + np.clip((dark - edge) / np.maximum(dark - light, 1), 0, 1))
