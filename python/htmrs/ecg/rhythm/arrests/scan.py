"""One pass over the signal: the detector's beats, and the trace model's view of each second."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.progress import Progress
from htmrs.ecg import stretches
from htmrs.ecg.detection import Chunk, chunks
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests import windows
from htmrs.ecg.rhythm.arrests.model import CLASSES, TraceModel, default_trace_model
from htmrs.ecg.rhythm.arrests.rapid import with_rapid_beats
from htmrs.ecg.stretches import Stretches

# No two beats are this near, even in a mouse.
_SHORTEST_INTERVAL_SECONDS = 0.04
# Windows of this many leads in all are judged at a time, which keeps them in the CPU's cache.
_LEADS_A_BATCH = 1024


@dataclass(frozen=True, eq=False)
class Scan:
    """Positions count samples at `fs`."""

    r_peaks: NDArray[np.int64]
    evidence: NDArray[Any]
    unreadable: Stretches
    seconds: Floats
    """For each second, the probability of each of the trace model's `CLASSES`."""
    fs: float
    length: int

    @property
    def second_of_each_beat(self) -> NDArray[np.intp]:
        return (self.r_peaks / self.fs).astype(np.intp).clip(0, len(self.seconds) - 1)


def scan(
    recording: Recording,
    spans: Sequence[tuple[int, int]],
    model: TraceModel | None,
    progress: Progress,
) -> Scan:
    """Look between pairs of whole seconds, of which there is at least one."""
    fs, beats, evidence, unreadable = recording.fs, [], [], []
    seconds = np.zeros((math.ceil(recording.duration), len(CLASSES)), np.float32)
    seconds[:, CLASSES.index("organised")] = 1
    for found, first, own in chunks(recording, spans, progress):
        chunk, rapid = with_rapid_beats(found)
        asked = _worth_asking(chunk, own, rapid)
        size = max(_LEADS_A_BATCH // recording.n_leads, 1)
        for batch in (asked[at : at + size] for at in range(0, len(asked), size)):
            seen = windows.around(chunk, batch)
            seconds[first + batch] = (model or default_trace_model()).probabilities(seen)
        offset, start, stop = (round((first + at) * fs) for at in (0, own.start, own.stop))
        inside = (start <= chunk.r_peaks + offset) & (chunk.r_peaks + offset < stop)
        beats.append(chunk.r_peaks[inside] + offset)
        evidence.append(chunk.evidence[inside])
        unreadable.append((chunk.unreadable + offset).clip(start, stop))
    r_peaks = np.concatenate(beats)
    # A beat on a seam can fall into both chunks.
    distinct = np.diff(r_peaks, prepend=-np.inf) > _SHORTEST_INTERVAL_SECONDS * fs
    joined = stretches.union(*unreadable)
    return Scan(
        r_peaks[distinct], np.concatenate(evidence)[distinct], joined, seconds, fs, len(recording)
    )


def _worth_asking(chunk: Chunk, own: range, rapid: Stretches) -> NDArray[np.intp]:
    """The doubtful ones of its `own` seconds, but for those in gaps or among `rapid` beats."""
    if len(chunk.signal) < windows.SECONDS * chunk.fs:
        return np.empty(0, np.intp)
    seconds = own.start + np.flatnonzero(windows.doubtful(chunk)[own.start : own.stop])
    middles = ((seconds + 0.5) * chunk.fs).astype(np.int64).clip(0, len(chunk.signal) - 1)
    recorded = np.isfinite(chunk.signal[middles]).any(axis=1)
    return np.asarray(seconds[recorded & ~stretches.covers(rapid, middles)])
