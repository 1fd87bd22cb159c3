"""Taking a lead from the line that a PDF draws it with, whose corners are its samples."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from htmrs.ecg.paper.leads import Piece
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.page import Line

# A line is a trace if it is mostly within a pen's width of it.
_SAME = 0.3 * MM


def rightward(lines: Sequence[Line]) -> Iterator[Line]:
    """The parts of `lines` that could be a signal, with x rising."""
    for line in lines:
        points = line if line[0, 0] < line[-1, 0] else line[::-1]
        for part in np.split(points, np.flatnonzero(np.diff(points[:, 0]) < 0.005 * MM) + 1):
            if np.ptp(part[:, 0]) > 10 * MM:
                yield part


def exactly(piece: Piece, lines: Sequence[Line], step: float) -> Piece:
    """`piece` as one of the `rightward` lines has it, if one does. `step` parts two samples."""
    for line in lines if len(piece.x) else ():
        x, y = line.T
        covers = x[0] < piece.x[0] + MM and x[-1] > piece.x[-1] - MM
        if covers and np.median(np.abs(np.interp(piece.x, x, y) - piece.y)) < _SAME:
            # A line that goes on into the next lead is no more exact at the seam than the ink.
            whole = x[0] > piece.start - 2 * MM and x[-1] < piece.stop + 2 * MM
            first, last = (
                (x[0], x[-1]) if whole else (max(piece.x[0], x[0]), min(piece.x[-1], x[-1]))
            )
            # Samples that fall on the corners need the least interpolation.
            corner = x[np.searchsorted(x, first)]
            origin = corner - round((corner - piece.origin) / step) * step
            places = np.arange(corner, last, step / 2)
            piece = piece._replace(
                x=places, y=CubicSpline(x, y)(places), origin=origin, trusted=True
            )
            return piece._replace(start=first, stop=last) if whole else piece
    return piece
