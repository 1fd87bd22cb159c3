"""One pass over the signal: the detector's beats, and the trace model's view of each second."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.progress import Progress
from htmrs.ecg import stretches
from htmrs.ecg.detection import Chunk, chunks
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_max
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests import windows
from htmrs.ecg.rhythm.arrests.missed_beats import with_missed_beats
from htmrs.ecg.rhythm.arrests.model import (
    ARTEFACT,
    CLASSES,
    ORGANISED,
    VF,
    VT,
    TraceModel,
    default_trace_model,
)
from htmrs.ecg.rhythm.arrests.rapid import with_rapid_beats
from htmrs.ecg.rhythm.arrests.screening import Screening
from htmrs.ecg.stretches import Stretches

# No two beats are this near, even in a mouse.
_SHORTEST_INTERVAL_SECONDS = 0.04
# From this probability of fibrillation, all the doubtful seconds among so many are looked at.
# Of tachycardia, those beside it are.
_HINT, _AROUND_VF = 0.15, 121
# A jolt is no beat from this probability of artefact. Chosen on cinc2017's normal strips, and on
# DS1 with bursts of noise.
_ARTEFACT = 0.9
# What is found this many seconds beyond a chunk's own can reach into them.
_REACH = 3
# Places in a second, from its middle on, so uneven that no wave is at one phase in all of them.
_PROBES = (0.5 + 0.618 * np.arange(12) ** 1.5) % 1


@dataclass(frozen=True, eq=False)
class Scan:
    """Positions count samples at `fs`."""

    r_peaks: NDArray[np.int64]
    evidence: NDArray[Any]
    unreadable: Stretches
    seconds: Floats
    """For each second, the probability of each of the trace model's `CLASSES`. One that was not
    looked at is organised."""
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
    seconds = _organised(math.ceil(recording.duration))
    for found, first, own in chunks(recording, spans, progress):
        chunk, seen = _looked_at(found, own, model)
        seconds[first + own.start : first + own.stop] = seen[own.start : own.stop]
        offset, start, stop = (round((first + at) * fs) for at in (0, own.start, own.stop))
        inside = slice(*chunk.r_peaks.searchsorted([start - offset, stop - offset]))
        beats.append(chunk.r_peaks[inside] + offset)
        evidence.append(chunk.evidence[inside])
        if len(chunk.unreadable):
            unreadable.append((chunk.unreadable + offset).clip(start, stop))
    lost = stretches.union(*unreadable) if unreadable else stretches.NONE
    if len(beats) == 1:
        return Scan(beats[0], evidence[0], lost, seconds, fs, len(recording))
    r_peaks = np.concatenate(beats)
    # A beat on a seam can fall into both chunks.
    distinct = np.diff(r_peaks, prepend=-np.inf) > _SHORTEST_INTERVAL_SECONDS * fs
    kept = np.concatenate(evidence).compress(distinct)
    return Scan(r_peaks[distinct], kept, lost, seconds, fs, len(recording))


def _organised(seconds: int) -> Floats:
    probabilities = np.zeros((seconds, len(CLASSES)), np.float32)
    probabilities[:, ORGANISED] = 1
    return probabilities


def _looked_at(chunk: Chunk, own: range, model: TraceModel | None) -> tuple[Chunk, Floats]:
    """The chunk with the beats that the detector missed and its jolts lost, and its seconds."""
    found, rapid = Screening.of(chunk), stretches.NONE
    if len(found.crowded):
        chunk, rapid = with_rapid_beats(chunk, found.crowded)
        found = Screening.of(chunk) if len(rapid) else found
    seen = _organised(max(len(found.doubtful), own.stop))
    if not len(found.sample) or len(chunk.signal) < windows.SECONDS * chunk.fs:
        return chunk, seen

    def look_at(seconds: NDArray[np.intp]) -> None:
        seconds = seconds[slice(*seconds.searchsorted([own.start - _REACH, own.stop + _REACH]))]
        if len(rapid) or len(chunk.unreadable):
            seconds = _worth_asking(chunk, seconds, rapid)
        if len(seconds):
            seen[seconds] = (model or default_trace_model()).of_seconds(chunk, seconds)

    look_at(found.sample)
    ventricular = seen[:, VF] + seen[:, VT]
    if (ventricular > _HINT).any():
        near = running_max(seen[:, VF] > _HINT, _AROUND_VF) | running_max(ventricular > _HINT, 3)
        near[found.sample] = False
        look_at(np.flatnonzero(found.doubtful & near[: len(found.doubtful)]))
    if len(found.sparse) or (ventricular > _HINT).any():
        chunk = with_missed_beats(chunk, seen, found.sparse)
    if len(lost := found.jolts[seen[found.jolts[:, 0], ARTEFACT] > _ARTEFACT, 1:]):
        chunk = replace(chunk, unreadable=np.concatenate([chunk.unreadable, lost]))
    return chunk, seen


def _worth_asking(chunk: Chunk, seconds: NDArray[np.intp], rapid: Stretches) -> NDArray[np.intp]:
    """Those of the `seconds` that are not wholly in a gap, or among `rapid` beats."""
    # Some recorders leave a gap wherever a large wave saturates their amplifier.
    samples = ((seconds[:, None] + _PROBES) * chunk.fs).astype(np.int64)
    recorded = np.isfinite(chunk.signal.take(samples, axis=0, mode="clip")).any(axis=(1, 2))
    return np.asarray(seconds[recorded & ~stretches.covers(rapid, samples[:, 0])])
