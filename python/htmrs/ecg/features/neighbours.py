"""Looking from each beat to those before and after it."""

import numpy as np
from numpy.typing import NDArray

from htmrs import _core

Floats = NDArray[np.float32]
ScaledFeatures = dict[str, tuple[Floats, float]]
"""By name, a value for each beat, and the size at which it begins to level off."""


def shifted(values: Floats, by: int) -> Floats:
    """For each beat, the value of the one `by` later, or of the nearest that there is."""
    by, moved = max(-len(values), min(by, len(values))), np.empty_like(values)
    if by > 0:
        moved[:-by], moved[-by:] = values[by:], values[-1:]
    else:
        moved[:-by], moved[-by:] = values[:1], values[: len(values) + by]
    return moved


def nearest_above(values: Floats, margin: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each beat, the last and the next whose value exceeds its own by `margin`.

    Where there is none, the index lies just beyond that end.
    """
    backwards = _core.last_above(values[::-1].copy(), margin)[::-1]
    return _core.last_above(values, margin), len(values) - 1 - backwards
