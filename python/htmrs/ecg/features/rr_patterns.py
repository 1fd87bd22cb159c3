"""How well a sequence memory foresees the patient's intervals: bigeminy yes, fibrillation no."""

import numpy as np
from scipy import ndimage

from htmrs.ecg.features.neighbours import Measures, shifted
from htmrs.ecg.features.rr_intervals import Timing
from htmrs.networks.sequence_memory import SequenceMemory

# An interval's symbol says how far it is from the pace, as a difference of logarithms.
_EDGES = [-0.26, -0.127, -0.045, 0.045, 0.127, 0.26]


def patterns(timing: Timing) -> Measures:
    """Surprise in bits, from a new memory that has heard the whole strip once."""
    symbols, memory = np.digitize(timing.measures["before"][0], _EDGES), SequenceMemory()
    memory.run(symbols)
    memory.reset()
    surprise = memory.run(symbols, learn=False).astype(np.float32)
    return {
        "unforeseen": (surprise, 3),
        "unforeseen after": (shifted(surprise, 1), 3),
        "unforeseen nearby": (ndimage.uniform_filter1d(surprise, 31), 2),
    }
