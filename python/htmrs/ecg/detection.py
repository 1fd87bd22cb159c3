"""Finding the beats of a recording of any length, a chunk at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.recording import Recording

PAUSE_SECONDS = 2.0
"""The shortest RR interval that is a pause, as is usual in Holter reports."""
# An interval this many times as long as the longer of the usual ones may have lost a beat.
_LONG_INTERVAL = 1.6
# The detector looks this far around a beat, so a chunk's seams leave no trace.
_MARGIN_SECONDS = 35
# 8 MB of samples.
_CHUNK_VALUES = 1 << 21
# Well within the heart's refractory period.
_SHORTEST_INTERVAL_SECONDS = 0.1


class Detection(NamedTuple):
    """The beats' positions, ascending, and the (start, stop) of each unreadable stretch."""

    samples: NDArray[np.int64]
    unreadable: NDArray[np.int64]


def detect(recording: Recording, progress: Progress = quietly) -> Detection:
    """Find the beats in all leads together, and the gaps, flat stretches and noise between them.

    Returns:
        `samples`, the R peaks, shaped (beats,), and `unreadable`, the start and stop of each such
        stretch, shaped (stretches, 2). Both count samples at the recording's rate, and ascend.
    """
    return _search(recording, [(0, math.ceil(recording.duration))], progress)


def unreadable_between(recording: Recording, beats: NDArray[np.int64]) -> NDArray[np.int64]:
    """The unreadable stretches in the long intervals between known `beats`, which are ascending."""
    edges = np.concatenate([[-1], beats, [len(recording)]])
    intervals = np.diff(edges)
    suspect = min(_LONG_INTERVAL * np.quantile(intervals, 0.9), PAUSE_SECONDS * recording.fs)
    silences = np.column_stack([edges[:-1] + 1, edges[1:]])[intervals >= suspect]
    spans: list[tuple[int, int]] = []
    for start, stop in (silences / recording.fs).tolist():
        near = spans and start - spans[-1][1] < 2 * _MARGIN_SECONDS
        spans.append((spans.pop()[0] if near else math.floor(start), math.ceil(stop)))
    found = _search(recording, spans, quietly).unreadable
    # Known beats are trusted, so only what lies within a silence stays.
    return _overlap(found, silences)


def _search(recording: Recording, spans: list[tuple[int, int]], progress: Progress) -> Detection:
    """Search between pairs of whole seconds, which keep each chunk on the detector's one grid."""
    fs, length = recording.fs, len(recording)
    size = max(int(_CHUNK_VALUES / recording.n_leads / fs), 2 * _MARGIN_SECONDS)
    chunks = [(at, min(at + size, end)) for begin, end in spans for at in range(begin, end, size)]
    beats, stretches = [np.empty(0, np.int64)], [np.empty((0, 2), np.int64)]
    for begin, end in progress(chunks, "Finding beats"):
        start, stop = round(begin * fs), round(end * fs)
        first = max(round((begin - _MARGIN_SECONDS) * fs), 0)
        last = min(round((end + _MARGIN_SECONDS) * fs), length)
        found, unreadable, _ = _core.detect_qrs(recording.window(first, last), fs)
        found, unreadable = found + first, unreadable.reshape(-1, 2) + first
        beats.append(found[(start <= found) & (found < stop)])
        stretches.append(unreadable.clip(start, stop))
    samples = np.concatenate(beats)
    # A beat on a seam can fall into both chunks.
    distinct = np.diff(samples, prepend=-np.inf) > _SHORTEST_INTERVAL_SECONDS * fs
    return Detection(samples[distinct], _joined(np.concatenate(stretches)))


def _overlap(ours: NDArray[np.int64], theirs: NDArray[np.int64]) -> NDArray[np.int64]:
    """What two lists of ascending stretches have in common."""
    edges = np.union1d(ours, theirs)
    pieces = np.column_stack([edges[:-1], edges[1:]])
    for stretches in (ours, theirs):
        pieces = pieces[np.searchsorted(stretches.ravel(), pieces[:, 0], side="right") % 2 == 1]
    return _joined(pieces)


def _joined(stretches: NDArray[np.int64]) -> NDArray[np.int64]:
    """Ascending stretches, without the empty ones, and as one where they meet at a seam."""
    edges, counts = np.unique(stretches[stretches[:, 0] < stretches[:, 1]], return_counts=True)
    return np.reshape(edges[counts == 1], (-1, 2))
