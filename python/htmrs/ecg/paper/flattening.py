"""Undoing a page's perspective, curl and folds, so that its grid is square again.

Beats must line up from row to row within a few milliseconds, a tenth of a millimetre. A homography
is not that exact, so the phase of the grid is measured in each large square, and followed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from htmrs.ecg.paper.lattice import Lattice, project
from htmrs.ecg.paper.page import PIXELS_PER_MM, Line

SQUARE = 5 * PIXELS_PER_MM
"""A large square of the flattened page, in pixels."""
# A large square while its phase is measured: enough for the small squares within it.
_COARSE = 20
_HARMONICS = np.arange(1, 6)
# In large squares from the grid's middle: 45 cm in all, which is more than an A3 page.
_REACH = 45
# Peaks may stand out of the grid by this many large squares.
_MARGIN = 3
_PASSES = 2
# Of 255: a square that is this much darker than those around it holds ink.
_INK_EXCESS = 30
# The correlation of a square's lines with those of the page's usual square.
_LEAST_CLARITY = 0.35
# The large squares show if their wave has this share of the small squares' strength.
_LEAST_BOLD = 0.2
# In large squares: a departure from a gentle bend that is under 0.1 mm is taken for noise.
_RIPPLE = 0.02

_Field = NDArray[np.float64]


class Mesh(NamedTuple):
    """Where the middle of each large square lies in a picture: (rows, columns, 2), x and y.

    Those that are not `gridded` lie beyond the grid, or where it cannot be seen.
    """

    nodes: NDArray[np.float64]
    gridded: NDArray[np.bool_]

    def scaled(self, factor: float) -> "Mesh":
        return self._replace(nodes=(self.nodes + 0.5) * factor - 0.5)

    def flatten(self, picture: NDArray[np.uint8], square: int = SQUARE) -> NDArray[np.uint8]:
        """The page, with `square` pixels to a large square. The outermost ones are distorted."""
        places = cv2.resize(self.nodes.astype(np.float32), None, fx=square, fy=square)
        method = cv2.INTER_CUBIC if square == SQUARE else cv2.INTER_LINEAR
        return np.asarray(cv2.remap(picture, places, None, method), np.uint8)

    def light(self, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The page at two pixels to a millimetre, with the picture's edge going on beyond it."""
        places = cv2.resize(self.nodes.astype(np.float32), None, fx=10, fy=10)
        page = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(page, np.uint8)

    def place(self, lines: Sequence[Line]) -> list[Line]:
        """Where lines in the picture lie on the flattened page, if it was flat to begin with."""
        # The mesh is only a guess beyond the grid, so its rim is left out.
        inner = tuple(slice(size // 5, -size // 5) for size in self.nodes.shape[:2])
        squares = np.indices(self.nodes.shape[:2])[::-1].transpose(1, 2, 0)
        flat = (squares[inner].reshape(-1, 2) + 0.5) * SQUARE - 0.5
        nodes = self.nodes[inner].reshape(-1, 2)
        origin, middle = nodes.mean(axis=0), flat.mean(axis=0)
        turn = np.linalg.lstsq(nodes - origin, flat - middle)[0]
        # A drawn grid is level, so a slight tilt is an error of measurement.
        turn[np.abs(turn) < 0.002 * np.abs(turn).max()] = 0
        return [(line - origin) @ turn + middle for line in lines]


def follow_grid(grid: NDArray[np.uint8], black: NDArray[np.uint8], lattice: Lattice) -> Mesh:
    """The mesh of the gridded part of the picture in which `lattice` was found.

    `grid` is the picture's darkness in which the grid shows best, and `black` that in which it
    shows least.
    """
    height, width = grid.shape
    corners = project(
        lattice.homography, np.array([[0, 0], [width, 0], [0, height], [width, height]])
    )
    origin = np.floor(np.maximum(corners.min(axis=0), -_REACH)) - 2
    columns, rows = (np.ceil(np.minimum(corners.max(axis=0), _REACH)) + 2 - origin).astype(int)
    squares = np.indices((rows, columns)).astype(float)
    to_pixels = np.linalg.inv(lattice.homography).astype(float)

    def mesh_at(offsets: _Field) -> Mesh:
        nodes = project(to_pixels, np.stack((squares + offsets)[::-1], axis=-1) + origin)
        return Mesh(nodes, np.ones((rows, columns), bool))

    offsets = np.zeros_like(squares)
    _, clarity = _shifts(mesh_at(offsets), grid, black, 1.0)
    # Each pass straightens the grid further into a fold, so that the next can follow it there.
    for _ in range(_PASSES):
        shifts, clarity = _shifts(mesh_at(offsets), grid, black, _trust(clarity))
        places = squares - _at(shifts, squares - _at(shifts, squares - shifts))
        offsets = places - squares + _at(offsets, places)
    gridded = _clear(clarity)
    if not gridded.any():
        return mesh_at(offsets)
    (box,) = ndimage.find_objects(ndimage.binary_dilation(gridded, iterations=_MARGIN).astype(int))
    return Mesh(mesh_at(_steadied(offsets, gridded * clarity)).nodes[box], gridded[box])


def _clear(clarity: _Field) -> NDArray[np.bool_]:
    return np.asarray(ndimage.binary_opening(clarity > _LEAST_CLARITY, np.ones((2, 2))))


def _trust(clarity: _Field) -> _Field:
    """The grain of a table has a phase too, which must not drag the grid's along."""
    return np.asarray(np.maximum(ndimage.grey_closing(_clear(clarity), 7), 0.05))


def _at(fields: _Field, places: _Field) -> _Field:
    return np.array(
        [ndimage.map_coordinates(field, places, order=1, mode="nearest") for field in fields]
    )


def _steadied(offsets: _Field, weights: _Field) -> _Field:
    """Offsets without the ripples of measurement, which would show in the signal of a flat page."""
    down, across = np.meshgrid(*(np.linspace(-1, 1, size) for size in weights.shape), indexing="ij")
    terms = np.stack([down**0, down, across, down**2, down * across, across**2], axis=-1)
    steadied = []
    for field in offsets:
        trust = weights
        for _ in range(3):
            bend = (
                terms
                @ np.linalg.lstsq(
                    (terms * trust[..., None]).reshape(-1, 6), (field * trust).ravel()
                )[0]
            )
            trust = weights / (1 + ((field - bend) / _RIPPLE) ** 2)
        folds = field - bend
        size = _blurred(folds**2, 2) / _RIPPLE**2
        steadied.append(bend + folds * size**2 / (1 + size**2))
    return np.array(steadied)


def _shifts(
    mesh: Mesh, grid: NDArray[np.uint8], black: NDArray[np.uint8], trust: _Field | float
) -> tuple[_Field, _Field]:
    """How far the grid runs ahead of `mesh`, down and across in large squares, and its clarity."""
    rows, columns = mesh.nodes.shape[:2]
    lines, ink = (
        mesh.flatten(picture, _COARSE).reshape(rows, _COARSE, -1) for picture in (grid, black)
    )
    darkest = ink.max(axis=1).reshape(rows, columns, _COARSE).max(axis=2).astype(float)
    # Ink is much darker than the grid, and must not outvote it.
    excess = np.maximum(darkest - ndimage.percentile_filter(darkest, 35, 7), 0)
    weights = trust / (1 + (excess / _INK_EXCESS) ** 4)
    by_square = lines.reshape(rows, _COARSE, columns, _COARSE).astype(np.float32)
    profiles = by_square.mean(axis=3).transpose(0, 2, 1), by_square.mean(axis=1)
    shifts, clarities = zip(*(_shift(profile, weights) for profile in profiles), strict=True)
    return np.array(shifts), np.min(clarities, axis=0)


def _shift(profiles: NDArray[np.float32], weights: _Field) -> tuple[_Field, _Field]:
    """The same for one family of lines, from each square's darkness across them."""
    waves = fft.rfft(profiles)[..., _HARMONICS]
    power = np.linalg.norm(waves, axis=2)
    usual = np.median(power[power >= 0.2 * np.quantile(power, 0.75)]) + 1e-9
    waves = waves * (weights / (1 + (power / (2 * usual)) ** 4))[..., None]
    large, small = np.quantile(np.abs(_blurred(waves, 1.0)), 0.75, axis=(0, 1))[[0, -1]]
    # On some paper, no line is bolder than another.
    first = 1 if large > _LEAST_BOLD * small else 5
    phase = _unwrapped(_blurred(waves[..., first - 1], 1.0)) / first
    for count, blur in ((first, 2.0), (max(first, 3), 2.0), (5, 1.5), (5, 1.5)):
        harmonics = _HARMONICS[:count]
        aligned = waves[..., :count] * np.exp(-1j * harmonics * phase[..., None])
        shape = aligned.mean(axis=(0, 1))
        match = _blurred(aligned * shape.conj(), blur)
        stiffness = np.abs(match) @ harmonics**2
        error = (np.abs(match) * np.angle(match)) @ harmonics
        phase += _blurred(error / (stiffness + 0.1 * stiffness.mean() + 1e-12), 0.7)
    energy = _blurred(np.sum(np.abs(aligned) ** 2, axis=2), blur) + (0.15 * usual) ** 2
    clarity = match.real.sum(axis=2) / (np.sqrt(energy) * np.linalg.norm(shape) + 1e-12)
    return (phase - np.median(phase)) / (2 * np.pi), clarity


def _blurred(field: NDArray[np.inexact], squares: float) -> NDArray[np.float64]:
    return np.asarray(ndimage.gaussian_filter(field, squares, mode="nearest", axes=(0, 1)))


def _unwrapped(waves: NDArray[np.inexact]) -> _Field:
    """The smooth phase whose slopes best match those of `waves` (Ghiglia and Romero 1994)."""
    divergence = np.zeros(waves.shape)
    for axis, turns in enumerate(
        (waves[1:] * waves[:-1].conj(), waves[:, 1:] * waves[:, :-1].conj())
    ):
        # Where there is no grid, the constant keeps the slope at zero.
        slopes = np.angle(_blurred(turns, 1.5) + 0.05 * np.abs(turns).mean())
        divergence += np.diff(slopes, axis=axis, prepend=0, append=0)
    down, across = (2 * np.cos(np.pi * np.arange(size) / size) - 2 for size in waves.shape)
    laplacian = down[:, None] + across
    laplacian[0, 0] = np.inf
    return np.asarray(fft.idctn(fft.dctn(divergence) / laplacian))
