"""Whether a beat's shape comes again. A ventricular focus repeats itself, and artefact does not."""

import numpy as np

from htmrs.ecg.features.neighbours import Floats, ScaledFeatures
from htmrs.ecg.features.templates import Comparison
from htmrs.ecg.features.waves import centred

# Every other point, from the end of the P wave through the T wave.
_POINTS = slice(16, 64, 2)
# The fewest and the most odd beats with which each beat is compared. The most bounds the time.
_FEWEST, _MOST = 48, 128


def recurrence_features(compared: Comparison, oddness: Floats) -> ScaledFeatures:
    """Each beat against those on either side, and against those whose `oddness` is positive."""
    count = len(oddness)
    shapes = centred(compared.beats[..., _POINTS]) * np.sqrt(compared.trust.T[..., None])
    shapes = shapes.reshape(count, -1)
    shapes /= np.sqrt(np.einsum("ij,ij->i", shapes, shapes))[:, None] + 1e-6
    odd = np.sort(np.argsort(-oddness, kind="stable")[: max(_FEWEST, np.sum(oddness > 0))])
    odd = odd[np.linspace(0, len(odd) - 1, min(len(odd), _MOST)).astype(int)]
    correlations = shapes[odd] @ shapes.T
    correlations[np.arange(len(odd)), odd] = -1
    adjacent = np.pad(np.einsum("ij,ij->i", shapes[1:], shapes[:-1]), 1, constant_values=-1)
    nearest = np.maximum.reduce([correlations.max(axis=0), adjacent[1:], adjacent[:-1]])
    return {"nearest_beat_mismatch": (np.log((1.002 - nearest) / 0.05), 2)}
