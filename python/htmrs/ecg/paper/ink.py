"""Telling ink from paper, shadow and grid."""

import cv2
import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper.flattening import SQUARE

FULL = 100
"""The shade of the trace's usual ink in what `without_grid` returns. Blank paper is 0."""
DARKEST = 127
# Light is measured at this size, where a window of nine pixels is wider than any stroke.
_LIGHT_SIDE = 768

_Picture = NDArray[np.uint8]


def darkness(channel: _Picture) -> _Picture:
    """How much darker than the paper around it each pixel is, from 0 to 255, even in shadow."""
    height, width = channel.shape
    factor = max(round(max(height, width) / _LIGHT_SIDE), 1)
    small = cv2.dilate(cv2.blur(channel, (2, 2)), np.ones((factor, factor), np.uint8))
    paper = cv2.morphologyEx(small[::factor, ::factor], cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    light = cv2.resize(cv2.blur(paper, (3, 3)), (width, height))
    darker = 255 - cv2.divide(channel, np.maximum(light, 1), scale=255)
    # Where there is next to no light, there is only noise.
    return np.asarray(darker * (light > 24), np.uint8)


def clearest(samples: list[_Picture]) -> int:
    """Which channel's `darkness` sets the trace furthest above the grid: red, for a red grid."""

    def contrast(sample: _Picture) -> float:
        ordered = np.sort(sample, axis=None)
        return float(ordered[-len(ordered) // 100 :].mean() - 1.5 * ordered[len(ordered) * 9 // 10])

    return int(np.argmax([contrast(sample) for sample in samples]))


def without_grid(page: _Picture) -> _Picture:
    """The ink on a flattened page, from 0 to `DARKEST`.

    The grid repeats from square to square, and ink does not. So the grid at a pixel is the median
    of the same pixel in the 25 squares around it.
    """
    rows, columns = page.shape[0] // SQUARE, page.shape[1] // SQUARE
    squares = page.reshape(rows, SQUARE, columns, SQUARE)
    by_pixel = np.pad(squares, [(2, 2), (0, 0), (2, 2), (0, 0)], "reflect").transpose(1, 0, 3, 2)
    medians = cv2.medianBlur(by_pixel.reshape(SQUARE * (rows + 4), -1), 5).reshape(by_pixel.shape)
    grid = medians[:, 2:-2, :, 2:-2].transpose(1, 0, 3, 2).reshape(page.shape)
    ink = cv2.divide(cv2.subtract(page, grid), 255 - grid, scale=255)
    darkest = ink.reshape(rows, SQUARE, -1).max(axis=1).reshape(rows, columns, SQUARE)
    # A trace crosses its squares from side to side, and lies in at least one square in twenty.
    crossed = np.median(darkest, axis=2)
    usual = np.median(crossed[crossed >= 0.5 * np.quantile(crossed, 0.98)])
    scaled = cv2.convertScaleAbs(ink, alpha=FULL / max(float(usual), 20))
    return np.asarray(np.minimum(scaled, DARKEST), np.uint8)
