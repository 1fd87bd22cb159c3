"""A file of beats, placed on the recording that it is given with."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg import stretches
from htmrs.ecg.detection import Chunk
from htmrs.ecg.io.coincidence import Times, are_apart, clear_beats, distances
from htmrs.ecg.io.reference import read_positions
from htmrs.ecg.io.results import EXPORT, EXPORTS
from htmrs.ecg.io.rhythm_marks import NOTES, read_rhythm_marks
from htmrs.ecg.recording import Recording
from htmrs.ecg.stretches import Stretches
from htmrs.io.errors import plain_errors

# Beats are compared with the trace in so many stretches of so many seconds.
_PROBES, _PROBE_S = 8, 20
# In seconds. A mark this far from a QRS complex has missed it, however far. And a clock must bring
# the marks this much nearer, to prevail over times that count from the start.
_MISSED, _NEARER = 0.2, 0.01


class GivenBeats(NamedTuple):
    """Positions in `samples`, and the stretches that a reviewer has `marked` as unreadable."""

    samples: NDArray[np.int64]
    marked: Stretches


def read_given(path: Path, recording: Recording) -> GivenBeats:
    """The beats in a file, and the stretches that a review which wrote it left unreadable.

    Times count from the recording's start or on its own clock, whichever fits its QRS complexes.
    """
    fs, origins = recording.fs, dict.fromkeys([0, recording.first_time])
    readings = [read_positions(path, fs, origin) for origin in origins]
    outside = [np.count_nonzero((beats < 0) | (beats > len(recording))) for beats in readings]
    readings = [beats for beats, n in zip(readings, outside, strict=True) if n == min(outside)]
    if min(outside) or not len(readings[0]):
        # Labelling says what is wrong with these.
        return GivenBeats(readings[0], stretches.NONE)
    probes = [_probes(recording, beats) for beats in readings]
    best = int(np.argmin([_misfit(found) + _NEARER * i for i, found in enumerate(probes)]))
    if are_apart([(given, clear_beats(found)) for given, found in probes[best]]):
        raise ValueError(
            f"{path}: its beats miss the recording's QRS complexes: check that they are this "
            f"recording's, and count seconds or samples at {fs:g} Hz from its start"
        )
    return GivenBeats(readings[best], left_out_by_review(path, recording, "unreadable"))


def left_out_by_review(path: Path, recording: Recording, *names: str) -> Stretches:
    """The episodes of these `names`, if `path` is a review's export with its rhythms beside it."""
    file = path.expanduser().with_suffix(EXPORTS["rhythms"])
    if path.suffix != EXPORT or not file.is_file():
        return stretches.NONE
    with plain_errors(str(file)):
        starts, notes = read_rhythm_marks(file, file.suffix[1:])
    edges = np.append(np.rint(starts * recording.fs).astype(np.int64), len(recording))
    episodes = np.column_stack([edges[:-1], edges[1:]]).clip(0, len(recording))
    return stretches.union(episodes[np.isin(notes, [NOTES[name] for name in names])])


def _probes(recording: Recording, beats: NDArray[np.int64]) -> list[tuple[Times, Chunk]]:
    """Some stretches that have `beats`: the seconds of those, and what the detector finds."""
    beats, fs, size = np.unique(beats), recording.fs, round(_PROBE_S * recording.fs)
    middles = np.quantile(beats, (np.arange(_PROBES) + 0.5) / _PROBES, method="nearest")
    probes = []
    for start in np.unique(middles // size * size).tolist():
        given = beats[slice(*beats.searchsorted([start, start + size]))] - start
        probes.append((given / fs, Chunk.of(recording.window(start, start + size), fs)))
    return probes


def _misfit(probes: list[tuple[Times, Chunk]]) -> float:
    apart = [distances(given, found.r_peaks / found.fs) for given, found in probes]
    return float(np.concatenate(apart).clip(max=_MISSED).mean())
