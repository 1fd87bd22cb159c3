"""From a picture to the ink on a flat page of known scale."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper import ink
from htmrs.ecg.paper.flattening import SQUARE, Mesh, follow_grid
from htmrs.ecg.paper.gridless import mesh_around_ink
from htmrs.ecg.paper.lattice import SIDE, Lattice, find_lattices
from htmrs.ecg.paper.page import Line, NoEcgError, Scan

# In pixels: the least that a picture's sides may have, the shorter one when the longer is `SIDE`.
_NARROWEST, _SHORTEST = 64, 300
# So much smaller, a close-up of a few seconds has squares of the size that is sought.
_CLOSE_UP = 0.4
# A screen that is darker than this, of 255, may show a light trace on black.
_DARK = 80
# In pixels of the flattened page: about half a pen's width.
_SOFT = 1.8


class Sheet(NamedTuple):
    """A page at `PIXELS_PER_MM`, or only roughly so unless it is `gridded`.

    It has its `darkness` as it looks, its `ink` alone, and any `lines` that it was drawn with.
    """

    darkness: NDArray[np.uint8]
    ink: NDArray[np.uint8]
    lines: Sequence[Line]
    gridded: bool

    def softened(self) -> "Sheet":
        """Blurred, which pales a fax's speckles and a black grid more than the broader trace."""
        blurred = np.asarray(cv2.GaussianBlur(self.darkness, (0, 0), _SOFT), np.uint8)
        return self._replace(ink=ink.without_grid(blurred))

    def turned(self, quarters: int) -> "Sheet":
        if not quarters:
            return self
        last = self.ink.shape[1] - 1
        lines = [np.column_stack([line[:, 1], last - line[:, 0]]) for line in self.lines]
        return Sheet(np.rot90(self.darkness), np.rot90(self.ink), lines, self.gridded).turned(
            quarters - 1
        )


def flat_sheets(scan: Scan) -> Iterator[Sheet]:
    """The page, by one reading of its grid after another. It may be sideways or upside down."""
    factor = SIDE / max(scan.picture.shape[:2])
    if min(scan.picture.shape[:2]) * factor < _NARROWEST or max(scan.picture.shape) < _SHORTEST:
        raise NoEcgError("it shows no ECG: it is too small or too narrow to be a printout")
    usual = _View.of(scan, factor)
    lattices = usual.lattices()
    for sheet in map(usual.along, lattices):
        yield sheet
        yield sheet.softened()
    if not lattices and (mesh := mesh_around_ink(usual.grid)):
        yield usual.sheet(mesh, gridded=False)
    # In a close-up, the small squares may have passed for the large ones. Twice the true squares
    # make a grid as well, which must not be taken.
    near = _View.of(scan, factor * _CLOSE_UP)
    least = 2.5 * _CLOSE_UP * max((lattice.square for lattice in lattices), default=0)
    yield from (near.along(lattice) for lattice in near.lattices() if lattice.square > least)
    if np.median(scan.picture[::8, ::8]) < _DARK:
        negative = _View.of(scan._replace(picture=255 - scan.picture), factor)
        yield from map(negative.along, negative.lattices())


class _View(NamedTuple):
    """A `scan` enlarged by `factor`: the darkness of its `channels`, and that of its `grid`."""

    scan: Scan
    factor: float
    channels: list[NDArray[np.uint8]]
    grid: NDArray[np.uint8]

    @classmethod
    def of(cls, scan: Scan, factor: float) -> "_View":
        method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
        small = cv2.resize(scan.picture, None, fx=factor, fy=factor, interpolation=method)
        red, green, blue = channels = [ink.darkness(channel) for channel in cv2.split(small)]
        grid = cv2.addWeighted(green, 0.5, cv2.addWeighted(red, 0.5, blue, 0.5, 0), 0.5, 0)
        return cls(scan, factor, channels, np.asarray(grid, np.uint8))

    def lattices(self) -> list[Lattice]:
        # Ink covers only a few pixels in a hundred, and would outshine the grid.
        most = np.quantile(self.grid[::3, ::3], 0.96) + 5
        return list(find_lattices(np.minimum(self.grid, most).astype(np.float32) / np.float32(255)))

    def along(self, lattice: Lattice) -> Sheet:
        mesh = follow_grid(self.grid, np.minimum.reduce(self.channels), lattice)
        return self.sheet(mesh, gridded=True)

    def sheet(self, mesh: Mesh, gridded: bool) -> Sheet:
        (left, top), (right, bottom) = (
            np.quantile(mesh.nodes, [0.1, 0.9], axis=(0, 1)).clip(0).astype(int)
        )
        best = ink.clearest([x[top : bottom + 1 : 2, left : right + 1 : 2] for x in self.channels])
        mesh = mesh.scaled(1 / self.factor)
        channel = np.asarray(cv2.extractChannel(self.scan.picture, best), np.uint8)
        page = mesh.flatten(ink.darkness(channel))
        page[ink.off_paper(mesh.light(channel), mesh.gridded)] = 0
        page = page[SQUARE:-SQUARE, SQUARE:-SQUARE]
        lines = [line - SQUARE for line in mesh.place(self.scan.lines)]
        return Sheet(page, ink.without_grid(page), lines, gridded)
