"""Checking the leads against the page: a peak that a path cut short leaves its ink behind."""

import cv2
import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper.leads import Piece
from htmrs.ecg.paper.lettering import LETTERED
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import INKED

# A line accounts for the ink within this width.
_PEN = 9 * MM // 10
# Upright ink that is taller than a letter is a peak, and belongs to a trace that comes this near.
_TALLER, _NEAR = 45 * MM // 10, 1.5 * MM
# A lead is trusted if its missed peaks are less than this share of its own size. On printed pages
# with known signals, nearly all leads past that were under 10 dB.
_MOST_MISSED = 0.35


def checked(pieces: list[Piece], ink: NDArray[np.uint8]) -> list[Piece]:
    """The `pieces`, of which those that missed too much are no longer trusted."""
    left = np.ascontiguousarray(ink > 1.5 * INKED).view(np.uint8)
    lines = [np.column_stack([piece.x, piece.y])[::2].astype(np.int32) for piece in pieces]
    cv2.polylines(left, lines, False, 0, _PEN)
    upright = cv2.erode(cv2.dilate(left, np.ones((1, 3))), np.ones((_TALLER, 1)))
    outlines, _ = cv2.findContours(upright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    peaks = np.array(list(map(cv2.boundingRect, outlines))).reshape(-1, 4)
    peaks += [0, -(_TALLER // 2), 0, _TALLER - 1]
    return [
        piece._replace(trusted=piece.trusted and _missed(piece, peaks) < _MOST_MISSED)
        for piece in pieces
    ]


def _missed(piece: Piece, peaks: NDArray[np.int64]) -> float:
    """The error that the `peaks` beside it imply, as a share of its size."""
    error = 0.0
    # What stands at either end is a separator.
    middles = peaks[:, 0] + peaks[:, 2] / 2
    within = (piece.x[0] + _NEAR < middles) & (middles < piece.x[-1] - _NEAR)
    # A bold name that touches the trace can be as tall as a small peak.
    within &= (middles > piece.x[0] + LETTERED) | (peaks[:, 3] > 2 * _TALLER)
    for x, top, width, height in peaks[within].tolist():
        beside = piece.y[slice(*piece.x.searchsorted([x - _PEN / 2, x + width + _PEN / 2]))]
        if np.abs(beside[:, None] - [top, top + height]).min() < _NEAR:
            error += height**2 * width / 3
    # A flat lead still has the size of its pen.
    return float(np.sqrt(error / np.ptp(piece.x)) / max(piece.y.std(), 1))
