"""Statistics over the beats around each beat."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.float32]


def running(values: Floats, beats: int, percentile: int = 50) -> Floats:
    """A percentile of the odd number of `beats` around each, mirrored at the ends."""
    if values.ndim > 1:
        return np.stack([running(column, beats, percentile) for column in values.T], axis=1)
    half = beats // 2
    padded = values[mirrored(len(values), half, half)]
    filtered: Floats = ndimage.percentile_filter(padded, percentile, beats)
    return filtered[half:-half]


def shifted(values: Floats, by: int) -> Floats:
    """For each beat, the value of the one `by` later, or of the nearest that there is."""
    return values.take(np.arange(by, len(values) + by), axis=0, mode="clip")


def mirrored(count: int, before: int, after: int) -> NDArray[np.intp]:
    """The indices below `count`, continued to and fro past both ends."""
    indices = np.arange(-before, count + after)
    outside = (indices < 0) | (indices >= count)
    laps = indices[outside] % (2 * count)
    indices[outside] = np.minimum(laps, 2 * count - 1 - laps)
    return indices


def blocks(count: int, size: int) -> NDArray[np.intp]:
    """The indices below `count` in rows of `size`. The last row turns back at the end."""
    return mirrored(count, 0, -count % size).reshape(-1, size)
