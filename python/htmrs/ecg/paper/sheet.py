"""From a picture to the ink on a flat page of known scale."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper import ink
from htmrs.ecg.paper.flattening import SQUARE, follow_grid
from htmrs.ecg.paper.lattice import SIDE, find_lattice
from htmrs.ecg.paper.page import NoEcgError


class Sheet(NamedTuple):
    """A page at `PIXELS_PER_MM`: its `darkness` as it looks, and its `ink` alone."""

    darkness: NDArray[np.uint8]
    ink: NDArray[np.uint8]

    def turned(self, quarters: int) -> "Sheet":
        return Sheet(np.rot90(self.darkness, quarters), np.rot90(self.ink, quarters))


def flat_sheet(picture: NDArray[np.uint8]) -> Sheet:
    """The gridded part of an RGB picture. It may still be sideways or upside down."""
    factor = SIDE / max(picture.shape[:2])
    if min(picture.shape[:2]) * factor < 32:
        raise NoEcgError("it shows no ECG: it is too narrow to be a printout")
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    small = cv2.resize(picture, None, fx=factor, fy=factor, interpolation=method)
    channels = [ink.darkness(channel) for channel in cv2.split(small)]
    red, green, blue = channels
    grid = cv2.addWeighted(green, 0.5, cv2.addWeighted(red, 0.5, blue, 0.5, 0), 0.5, 0)
    lattice = find_lattice(
        np.minimum(
            grid / np.float32(255), np.quantile(grid[::3, ::3], 0.96) / 255 + 0.02, dtype=np.float32
        )
    )
    if lattice is None:
        raise NoEcgError("it shows no ECG: no grid of ECG paper can be seen in it")
    mesh = follow_grid(grid, np.minimum.reduce(channels), lattice)
    (left, top), (right, bottom) = (
        np.quantile(mesh.nodes, [0.1, 0.9], axis=(0, 1)).clip(0).astype(int)
    )
    best = ink.clearest([channel[top:bottom:2, left:right:2] for channel in channels])
    page = mesh.scaled(1 / factor).flatten(ink.darkness(cv2.extractChannel(picture, best)))
    page = page[SQUARE:-SQUARE, SQUARE:-SQUARE]
    return Sheet(page, ink.without_grid(page))
