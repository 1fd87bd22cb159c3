"""How well a sequence memory foresees a patient's RR intervals: bigeminy yes, fibrillation no."""

import numpy as np

from htmrs.ecg.features.neighbours import ScaledFeatures, shifted
from htmrs.ecg.features.rr_intervals import RRSeries
from htmrs.ecg.filters import running_mean
from htmrs.networks.sequence_memory import SequenceMemory

# A symbol says how far an interval is from the local RR, in logarithms: about 5%, 13% or 30%.
_EDGES = np.array([-0.26, -0.127, -0.045, 0.045, 0.127, 0.26], np.float32)


def pattern_features(rr: RRSeries) -> ScaledFeatures:
    """Surprise in bits, from a new memory that has heard the whole strip once."""
    symbols = (rr.features["pre_rr"][0] >= _EDGES[:, None]).sum(axis=0, dtype=np.int8)
    surprise = SequenceMemory().hear(symbols).surprise(symbols).astype(np.float32)
    return {
        "rr_surprise": (surprise, 3),
        "rr_surprise_after": (shifted(surprise, 1), 3),
        "rr_surprise_nearby": (running_mean(surprise, 31), 2),
    }
