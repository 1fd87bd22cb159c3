"""Taking a lead from the line that a PDF draws it with, whose corners are its samples."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline

from htmrs.ecg.paper.leads import Piece
from htmrs.ecg.paper.page import FS, Line
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM

# A line is a trace if it is mostly within a pen's width of it.
_SAME = 0.3 * MM
# The scale that the grid gives is good to this share.
_SCALE_ERROR = 0.001
# No electrocardiograph records under 200 samples a second, so such a line's points are averages.
_COARSE = FS / 200
# Gives back the height that averaging takes from peaks. It was chosen on PTB-XL's other records.
_UNAVERAGE = (0.02, -0.13, 1.22, -0.13, 0.02)


def rightward(lines: Sequence[Line]) -> Iterator[Line]:
    """The parts of `lines` that could be a signal, with x rising."""
    for line in lines:
        points = line if line[0, 0] < line[-1, 0] else line[::-1]
        for part in np.split(points, np.flatnonzero(np.diff(points[:, 0]) < 0.005 * MM) + 1):
            if np.ptp(part[:, 0]) > 10 * MM:
                yield part


def exactly(piece: Piece, lines: Sequence[Line], step: float) -> Piece:
    """`piece` as one of the `rightward` lines has it, if one does. `step` parts two samples."""
    for x, y in (line.T for line in lines if len(piece.x)):
        covers = x[0] < piece.x[0] + 2 * MM and x[-1] > piece.x[-1] - 2 * MM
        if covers and np.median(np.abs(np.interp(piece.x, x, y) - piece.y)) < _SAME:
            return _along(piece, x, y, step)
    return piece


def _along(piece: Piece, x: Line, y: Line, step: float) -> Piece:
    origin, start, stop = piece.origin, piece.start, piece.stop
    if x[0] > start - 3 * MM and x[-1] < stop + 3 * MM:
        # The line is this lead and no other. If it fills the column, it knows the edges best.
        origin += (x[0] - start) * (x[-1] - x[0] > stop - start - MM / 2)
        first, last = start, stop = x[0], x[-1]
    else:
        first, last = max(piece.x[0], x[0]), min(piece.x[-1], x[-1])
    # Samples that fall on the corners need the least interpolation.
    corner, spacing = x[np.searchsorted(x, first)], np.mean(np.diff(x)) / step
    if abs(np.rint(spacing) / spacing - 1) < _SCALE_ERROR:
        x = corner + (x - corner) * np.rint(spacing) / spacing
    origin = corner - round((corner - origin) / step) * step
    places = np.arange(corner, last + step / 4, step / 2)
    # A program that drops the corners of straight stretches means them to be straight.
    even = np.ptp(np.diff(x)) < 0.2 * spacing * step
    if even and spacing > _COARSE:
        y = ndimage.convolve1d(y, _UNAVERAGE, mode="nearest")
        # The samples that went into its first and last points lie beyond its ends.
        beyond = np.rint(spacing) * step
        origin, start, stop = origin - beyond, start - beyond, stop + beyond
    heights = CubicSpline(x, y)(places) if even else np.interp(places, x, y)
    return piece._replace(x=places, y=heights, start=start, stop=stop, origin=origin, trusted=True)
