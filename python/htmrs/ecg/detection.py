"""Finding the beats of a recording of any length, a chunk at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.ecg.recording import Recording
from htmrs.progress import Progress, quietly

# The detector looks this far around a beat, so a chunk's seams leave no trace.
_MARGIN_SECONDS = 35
_CHUNK_VALUES = 1 << 21
_SHORTEST_INTERVAL_SECONDS = 0.1


class Detection(NamedTuple):
    """The beats' positions, ascending, and the (start, stop) of each unreadable stretch."""

    samples: NDArray[np.int64]
    unreadable: NDArray[np.int64]


def detect(recording: Recording, progress: Progress = quietly) -> Detection:
    """Find the beats in all leads together, and the gaps, flat stretches and noise between them."""
    fs, length = recording.fs, len(recording)
    # Whole seconds keep each chunk on the same grid of the detector's ticks.
    seconds = max(int(_CHUNK_VALUES / recording.n_leads / fs), 2 * _MARGIN_SECONDS)
    beats, stretches = [], []
    for second in progress(range(0, int(np.ceil(recording.duration)), seconds), "Finding beats"):
        start, stop = round(second * fs), round((second + seconds) * fs)
        first = max(round((second - _MARGIN_SECONDS) * fs), 0)
        last = min(round((second + seconds + _MARGIN_SECONDS) * fs), length)
        found, unreadable = _core.detect_qrs(recording.window(first, last), fs)
        found, unreadable = found + first, unreadable.reshape(-1, 2) + first
        beats.append(found[(start <= found) & (found < stop)])
        stretches.append(unreadable.clip(start, stop))
    samples = np.concatenate(beats)
    # A beat on a seam can fall into both chunks.
    distinct = np.diff(samples, prepend=-np.inf) > _SHORTEST_INTERVAL_SECONDS * fs
    return Detection(samples[distinct], _joined(np.concatenate(stretches)))


def _joined(stretches: NDArray[np.int64]) -> NDArray[np.int64]:
    """Ascending stretches, without the empty ones, and as one where they meet at a seam."""
    edges, counts = np.unique(stretches[stretches[:, 0] < stretches[:, 1]], return_counts=True)
    return np.reshape(edges[counts == 1], (-1, 2))
