"""The trace model's view of a few moments, for those who judge beats."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg import stretches
from htmrs.ecg.detection import MARGIN_SECONDS, chunks
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests.model import TraceModel, default_trace_model


def glance(recording: Recording, model: TraceModel | None, samples: NDArray[np.int64]) -> Floats:
    """The probability of each of the model's classes at each of one or more `samples`.

    It looks afresh, so that beats are judged alike whether htmrs found them or was given them.
    """
    seconds, inverse = np.unique((samples / recording.fs).astype(np.int64), return_inverse=True)
    bridge = np.array([0, 2 * MARGIN_SECONDS])
    spans = stretches.union(seconds[:, None] + bridge + [0, 1]) - bridge
    parts = []
    for chunk, first, own in chunks(recording, spans.tolist()):
        wanted = seconds[(first + own.start <= seconds) & (seconds < first + own.stop)] - first
        if len(wanted):
            parts.append((model or default_trace_model()).of_seconds(chunk, wanted))
    return np.concatenate(parts)[inverse]
