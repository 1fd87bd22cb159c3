"""From a picture to the ink on a flat page of known scale."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper import ink
from htmrs.ecg.paper.calibration import NO_GRID
from htmrs.ecg.paper.flattening import SQUARE, follow_grid
from htmrs.ecg.paper.gridless import mesh_around_ink
from htmrs.ecg.paper.lattice import SIDE, find_lattice
from htmrs.ecg.paper.page import Line, NoEcgError, Scan

# In pixels: the least that a picture's sides may have, the shorter one when the longer is `SIDE`.
_NARROWEST, _SHORTEST = 64, 300


class Sheet(NamedTuple):
    """A page at `PIXELS_PER_MM`, or only roughly so unless it is `gridded`.

    It has its `darkness` as it looks, its `ink` alone, and any `lines` that it was drawn with.
    """

    darkness: NDArray[np.uint8]
    ink: NDArray[np.uint8]
    lines: Sequence[Line]
    gridded: bool

    def turned(self, quarters: int) -> "Sheet":
        if not quarters:
            return self
        last = self.ink.shape[1] - 1
        lines = [np.column_stack([line[:, 1], last - line[:, 0]]) for line in self.lines]
        return Sheet(np.rot90(self.darkness), np.rot90(self.ink), lines, self.gridded).turned(
            quarters - 1
        )


def flat_sheet(scan: Scan) -> Sheet:
    """The gridded part of a page. It may still be sideways or upside down."""
    factor = SIDE / max(scan.picture.shape[:2])
    if min(scan.picture.shape[:2]) * factor < _NARROWEST or max(scan.picture.shape) < _SHORTEST:
        raise NoEcgError("it shows no ECG: it is too small or too narrow to be a printout")
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    small = cv2.resize(scan.picture, None, fx=factor, fy=factor, interpolation=method)
    red, green, blue = channels = [ink.darkness(channel) for channel in cv2.split(small)]
    grid = cv2.addWeighted(green, 0.5, cv2.addWeighted(red, 0.5, blue, 0.5, 0), 0.5, 0)
    # Ink covers only a few pixels in a hundred, and would outshine the grid.
    lattice = find_lattice(
        np.minimum(grid, np.quantile(grid[::3, ::3], 0.96) + 5, dtype=np.float32) / 255
    )
    mesh = (
        follow_grid(grid, np.minimum.reduce(channels), lattice)
        if lattice
        else mesh_around_ink(grid)
    )
    if mesh is None:
        raise NoEcgError(NO_GRID)
    (left, top), (right, bottom) = (
        np.quantile(mesh.nodes, [0.1, 0.9], axis=(0, 1)).clip(0).astype(int)
    )
    best = ink.clearest(
        [channel[top : bottom + 1 : 2, left : right + 1 : 2] for channel in channels]
    )
    mesh = mesh.scaled(1 / factor)
    page = mesh.flatten(ink.darkness(cv2.extractChannel(scan.picture, best)))
    page, lines = (
        page[SQUARE:-SQUARE, SQUARE:-SQUARE],
        [line - SQUARE for line in mesh.place(scan.lines)],
    )
    return Sheet(page, ink.without_grid(page), lines, lattice is not None)
