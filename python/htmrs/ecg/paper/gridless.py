"""Levelling a flat scan whose grid has faded away altogether, as it does in a fax or a copy."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper.flattening import Mesh

_TILTS = np.radians(np.arange(-8, 8.01, 0.1))
# The ink of a page is about this many large squares wide. The rows' length gives the true scale.
_USUAL_WIDTH = 52
_MARGIN = 5


def mesh_around_ink(darkness: NDArray[np.uint8]) -> Mesh | None:
    """A level mesh over the ink, at a rough scale; None if there is too little or too much."""
    points = np.argwhere(darkness > 0.4 * darkness.max())[:, ::-1]
    if not 0.002 < len(points) / darkness.size < 0.15:
        return None
    points = points[:: 1 + len(points) // 20_000]
    turns = np.array([[np.cos(_TILTS), -np.sin(_TILTS)], [np.sin(_TILTS), np.cos(_TILTS)]])

    def crowding(turn: NDArray[np.float64]) -> int:
        places = (points @ turn).astype(int).T
        return int(sum(np.sum(np.bincount(axis - axis.min()) ** 2) for axis in places))

    turn = max(turns.transpose(2, 0, 1), key=crowding)
    first, last = np.quantile(points @ turn, [0.005, 0.995], axis=0)
    square = max(last - first) / _USUAL_WIDTH
    x, y = (
        np.arange(a - _MARGIN * square, b + _MARGIN * square, square)
        for a, b in zip(first, last, strict=True)
    )
    return Mesh(np.stack(np.meshgrid(x, y), axis=-1) @ turn.T, np.ones((len(y), len(x)), bool))
