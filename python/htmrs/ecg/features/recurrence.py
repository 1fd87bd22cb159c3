"""Whether a beat's shape comes again. A ventricular focus repeats itself, and artefact does not."""

import numpy as np

from htmrs import _core
from htmrs.ecg.features.neighbours import Floats, ScaledFeatures
from htmrs.ecg.features.templates import Comparison
from htmrs.ecg.filters import smallest

# The fewest and the most odd beats with which each beat is compared. The most bounds the time.
_FEWEST, _MOST = 48, 128


def recurrence_features(compared: Comparison, oddness: Floats) -> ScaledFeatures:
    """Each beat against those on either side, and against those whose `oddness` is positive."""
    odd = np.flatnonzero(oddness > 0)
    if len(odd) < _FEWEST:
        odd = np.sort(smallest(-oddness, _FEWEST))
    odd = odd[np.linspace(0, len(odd) - 1, min(len(odd), _MOST)).astype(int)]
    nearest = _core.nearest_correlations(compared.outlines, odd.view(np.uintp))
    return {"nearest_beat_mismatch": (np.log((1.002 - nearest) / 0.05), 2)}
