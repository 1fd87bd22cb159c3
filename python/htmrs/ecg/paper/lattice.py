"""Finding the grid of ECG paper in a picture, whatever its tilt and perspective.

In the spectrum of a small tile, each family of grid lines is a comb of peaks, which gives its
direction and spacing there. One homography is then fitted to all the tiles.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage, optimize

SIDE = 1536
"""The longer side of the picture that is searched, in pixels."""
_TILE, _STRIDE = 256, 160
# The picture's longer side spans 25 to 125 large squares. The range is too narrow to hold both
# the large squares and the small ones, which are a fifth of their size.
_LOWEST, _HIGHEST = 25 * _TILE / SIDE, 124 * _TILE / SIDE
# Frequencies are tried in steps of 1%, and directions in steps of a degree.
_STEP = 0.01
# The weight of each multiple of the large squares' frequency. The fifth is the small squares'.
# Peaks halfway between the teeth show that the squares are twice as large as the comb supposes.
_COMB = {1: 1.0, 2: 1.0, 3: 1.0, 4: 1.0, 5: 1.5, 10: 0.5, 0.5: -1.0, 1.5: -1.0, 2.5: -1.0}
# How far perspective takes a tile's lines from the page's usual ones, in those steps.
_ANGLE_REACH, _FREQUENCY_REACH = 15, 25
# A tile agrees with the homography if its frequency is this close, as a share.
_TOLERANCE = 0.03
# Noise alone scores up to about 3.
_LEAST_SCORE = 3.5
# Lines with this share of the best squared score are no chance.
_RIVAL = 0.1
# In degrees: most pages lie this close to level.
_LEVEL = 8
# From the diagonals of a grid of dots to its squares, for those that lean either way.
_FROM_DIAGONALS = (
    np.array([[[1, 1, 0], [-1, 1, 0], [0, 0, 2]], [[1, -1, 0], [1, 1, 0], [0, 0, 2]]]) / 2
)


class Lattice(NamedTuple):
    """A `homography` from pixels to large squares."""

    homography: NDArray[np.float64]

    @property
    def square(self) -> float:
        """About how many pixels the side of a large square has."""
        return float(abs(np.linalg.det(self.homography)) ** -0.5)


def find_lattices(darkness: NDArray[np.float32]) -> Iterator[Lattice]:
    """The grids that a picture may have, the likeliest first. Its longer side is `SIDE`."""
    centres, scores = _comb_scores(darkness)
    for angle, step in _usual_lines(scores):
        if lattice := _fitted(centres, scores, angle, step):
            if abs(angle) > 45 - _LEVEL:
                yield lattice._replace(
                    homography=_FROM_DIAGONALS[int(angle > 0)] @ lattice.homography
                )
            yield lattice


def _fitted(
    centres: NDArray[np.float64], scores: NDArray[np.float32], angle: int, step: int
) -> Lattice | None:
    found = [_best_near(scores, angle + turn, step) for turn in (0, 90)]
    waves, strengths = (np.stack(parts, axis=1) for parts in zip(*found, strict=True))
    weights = np.clip(strengths - _LEAST_SCORE, 0, _LEAST_SCORE) / _LEAST_SCORE
    if np.count_nonzero(weights, axis=0).min() < 3:
        return None
    homography, misfit = _fit(centres, waves, weights)
    agrees = ((misfit < _TOLERANCE) & (weights > 0)).all(axis=1)
    if agrees.sum() < max(3, len(centres) / 10):
        return None
    return Lattice(homography)


def project(homography: NDArray[np.float64], points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where points shaped (..., 2) go. Those near or past the horizon go far away."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[..., :2] / np.maximum(mapped[..., 2:], 1e-3))


def _comb_scores(darkness: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """The tiles' centres, and their scores shaped (tiles, 180 directions, frequencies)."""
    padded = np.pad(darkness, [(0, max(_TILE - size, 0)) for size in darkness.shape])
    tops, lefts = (
        np.linspace(0, size - _TILE, 1 + -(-(size - _TILE) // _STRIDE)).astype(int)
        for size in padded.shape
    )
    radii = np.exp(
        np.arange(np.log(_LOWEST * min(_COMB)), np.log(_HIGHEST * max(_COMB)) + 0.1, _STEP)
    )
    radii = radii[radii < _TILE / 2 - 1]
    angles = np.radians(np.arange(-90, 90))[:, None]
    across = (radii * np.cos(angles)).astype(np.float32)
    down = (radii * np.sin(angles) + _TILE // 2).astype(np.float32)
    window = np.outer(np.hanning(_TILE), np.hanning(_TILE)).astype(np.float32)
    count = round(np.log(_HIGHEST / _LOWEST) / _STEP)
    corners = np.array([(left, top) for top in tops for left in lefts])
    scores = np.zeros((len(corners), len(angles), count), np.float32)
    for score, (left, top) in zip(scores, corners, strict=True):
        tile = padded[top : top + _TILE, left : left + _TILE]
        # The constant is the spectrum of a grid too faint to see.
        spectrum = np.log(np.abs(fft.rfft2((tile - tile.mean()) * window)) + 0.5)
        polar = cv2.remap(fft.fftshift(spectrum, axes=0), across, down, cv2.INTER_LINEAR)
        polar -= polar.mean(axis=0)
        # A trace or an edge raises all frequencies in its direction, and a grid only a few.
        peaks = np.maximum(polar - np.maximum(cv2.blur(polar, (61, 1)), 0), 0)
        for multiple, weight in _COMB.items():
            tooth = peaks[:, round(np.log(multiple / min(_COMB)) / _STEP) :][:, :count]
            score[:, : tooth.shape[1]] += weight * tooth
    return corners + (_TILE - 1) / 2, scores


def _usual_lines(scores: NDArray[np.float32]) -> Iterator[tuple[int, int]]:
    """Directions, within 45 degrees of level, and frequency steps that many tiles share."""
    near = np.ones((9, 11), np.uint8)
    total = sum(np.maximum(cv2.dilate(score, near), 0) ** 2 for score in scores)
    both = ndimage.uniform_filter(
        np.sqrt(total * np.roll(total, 90, axis=0))[45:135], 5, mode=("wrap", "reflect")
    )
    best, level = (
        np.unravel_index(part.argmax(), both.shape)
        for part in (both, both * (np.abs(np.arange(-45, 45)) <= _LEVEL)[:, None])
    )
    # Dots line up in other directions too, and often more clearly.
    if abs(best[0] - 45) > _ANGLE_REACH and both[level] > _RIVAL * both[best]:
        yield int(level[0]) - 45, int(level[1])
    yield int(best[0]) - 45, int(best[1])


def _best_near(
    scores: NDArray[np.float32], angle: int, step: int
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """Each tile's wave vector, in large squares a pixel, and its score."""
    angles = np.arange(angle - _ANGLE_REACH, angle + _ANGLE_REACH + 1)
    first = max(step - _FREQUENCY_REACH, 0)
    near = scores[:, (angles + 90) % 180, first : step + _FREQUENCY_REACH + 1]
    turns, steps = np.unravel_index(near.reshape(len(near), -1).argmax(axis=1), near.shape[1:])
    radians = np.radians(angles[turns])
    frequencies = _LOWEST / _TILE * np.exp((first + steps) * _STEP)
    waves = frequencies[:, None] * np.column_stack([np.cos(radians), np.sin(radians)])
    return waves, near.max(axis=(1, 2))


def _fit(
    centres: NDArray[np.float64], waves: NDArray[np.float64], weights: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The homography whose gradients are `waves` (tiles, 2, 2), and each one's relative misfit."""
    middle = np.average(centres, axis=0, weights=weights.sum(axis=1))
    places = (centres - middle) / SIDE
    usual = np.array([np.median(waves[weights[:, k] > 0, k], axis=0) for k in (0, 1)])
    size = np.linalg.norm(usual[0])

    def misfit(terms: NDArray[np.float64]) -> NDArray[np.float64]:
        linear, slant = terms[:4].reshape(2, 2), terms[4:]
        depth = (1 + places @ slant)[:, None, None]
        gradients = linear / depth - (places @ linear.T)[:, :, None] * slant / depth**2
        return np.asarray(gradients - waves / size)

    def residuals(terms: NDArray[np.float64]) -> NDArray[np.float64]:
        # Where the tiles say nothing of perspective, there is none.
        return np.append(misfit(terms) * weights[..., None], 0.02 * terms[4:])

    terms = np.append(usual / size, [0, 0])
    for scale in (_TOLERANCE, _TOLERANCE / 4):
        terms = optimize.least_squares(residuals, terms, loss="cauchy", f_scale=scale).x
    centred = np.eye(3)
    centred[:2, :2], centred[2, :2] = terms[:4].reshape(2, 2) * size, terms[4:] / SIDE
    shift = np.eye(3)
    shift[:2, 2] = -middle
    return centred @ shift, np.linalg.norm(misfit(terms), axis=2)
