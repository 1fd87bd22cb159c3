"""Telling ink from paper, shadow and grid."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.filters import running_median
from htmrs.ecg.paper.flattening import SQUARE

FULL = 100
"""The shade of the trace's usual ink in what `without_grid` returns. Blank paper is 0."""
DARKEST = 127
# Light is measured at this size, where a window of nine pixels is wider than any stroke.
_LIGHT_SIDE = 768
# A table has less than this share of the paper's light.
_TABLE = 0.75
# In pixels: how far a line of the grid may be from its place.
_MOVED = 2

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


def off_paper(light: _Picture, gridded: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Where a flattened page shows the table, whose grain would pass for ink.

    `light` is the page as it was lit, at any size, and `gridded` has a value for each large square.
    The table lies beyond the grid, and is darker than the nearest of it.
    """
    rows, columns = gridded.shape
    within = np.zeros(gridded.shape, np.uint8)
    cv2.fillConvexPoly(within, cv2.convexHull(np.argwhere(gridded)[:, ::-1].astype(np.int32)), 1)
    paper = cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((4, 4), np.uint8))
    nearest = ndimage.distance_transform_edt(~gridded, return_distances=False, return_indices=True)
    usual = cv2.resize(paper, (columns, rows), interpolation=cv2.INTER_AREA)[*nearest]
    least = cv2.resize(
        _TABLE * usual * (1 - within), light.shape[::-1], interpolation=cv2.INTER_NEAREST
    )
    table = cv2.morphologyEx((paper < least).view(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9)))
    table = cv2.dilate(table, np.ones((5, 5)))
    size = columns * SQUARE, rows * SQUARE
    return np.asarray(cv2.resize(table, size, interpolation=cv2.INTER_NEAREST).view(bool))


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
    grid = np.maximum(grid, _ruled_lines(page, grid))
    ink = cv2.divide(cv2.subtract(page, grid), 255 - grid, scale=255)
    darkest = ink.reshape(rows, SQUARE, -1).max(axis=1).reshape(rows, columns, SQUARE)
    # A trace crosses its squares from side to side, and lies in at least one square in twenty.
    crossed = np.median(darkest, axis=2)
    usual = np.median(crossed[crossed >= 0.5 * np.quantile(crossed, 0.98)])
    scaled = cv2.convertScaleAbs(ink, alpha=FULL / max(float(usual), 20))
    return np.asarray(np.minimum(scaled, DARKEST), np.uint8)


def _ruled_lines(page: _Picture, grid: _Picture) -> _Picture:
    """The grid's lines just where they are: a screen or a fax moves each to its nearest pixel."""
    rows, columns = page.shape[0] // SQUARE, page.shape[1] // SQUARE
    squares = grid.reshape(rows, SQUARE, columns, SQUARE)[::3, :, ::3]
    ordered = np.sort(squares.transpose(1, 3, 0, 2).reshape(SQUARE, SQUARE, -1), kind="stable")
    usual = ordered[..., ordered.shape[2] * 3 // 4]
    lines = []
    for picture, square in ((page, usual), (cv2.transpose(page), usual.T)):
        most = ndimage.maximum_filter1d(np.median(square, axis=0), 2 * _MOVED + 1, mode="wrap")
        through = picture.reshape(-1, SQUARE, picture.shape[1]).min(axis=1)
        along = running_median(through, 7, axis=0).astype(np.uint8)
        capped = np.minimum(along, np.resize(most.astype(np.uint8), picture.shape[1]))
        lines.append(capped.repeat(SQUARE, axis=0))
    return np.asarray(np.maximum(lines[0], cv2.transpose(lines[1])), np.uint8)
