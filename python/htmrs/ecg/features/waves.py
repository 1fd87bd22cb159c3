"""Arithmetic on many short waves at once. Time is the last axis."""

from functools import cache

import numpy as np

from htmrs.ecg.features.neighbours import Floats


def centred(waves: Floats) -> Floats:
    means: Floats = np.einsum("...t->...", waves) / waves.shape[-1]
    return waves - means[..., None]


def levelled(waves: Floats) -> Floats:
    """Each wave less the straight line that fits it best."""
    rows, lines = waves.reshape(-1, waves.shape[-1]), _lines(waves.shape[-1])
    fitted: Floats = (rows @ lines @ lines.T).reshape(waves.shape)
    return np.subtract(waves, fitted, out=fitted)


@cache
def _lines(length: int) -> Floats:
    return np.linalg.qr(np.vander(np.arange(length), 2))[0].astype(np.float32)
