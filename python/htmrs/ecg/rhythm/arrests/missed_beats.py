"""Broad beats in a fast run, which the detector undervalues and passes over."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from htmrs.ecg import stretches
from htmrs.ecg.detection import Chunk
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_mean
from htmrs.ecg.rhythm.arrests.model import ARTEFACT, VF, VT
from htmrs.ecg.rhythm.arrests.windows import cut
from htmrs.ecg.rhythm.definitions import SHORTEST_RUN

# Points a second, the points on each side of a QRS complex's middle, and those of the heart's
# refractory period.
_RATE, _HALF, _REFRACTORY = 100, 12, 21
# The rest were chosen on DS1 and on two folds of vfdb and cinc2015. A missed beat correlates so
# well with another of its run, and its size is within these factors of that one's.
_ALIKE, _SMALLEST, _LARGEST = 0.8, 0.6, 2.0
# A beat under this typicality may belong to a run, and a missed one leaves a peak of this height.
_TYPICAL, _RIVAL = 0.75, 0.15
# In seconds: an interval with room for a beat, one with room for a run, and one that is too long.
_ROOMY, _SILENT, _LONGEST = 0.43, 1.5, 15
# A run in a silence has waves of at least this share of the beats' size.
_LARGE = 0.25
# The least probability of a run at which a sparse interval is searched.
_HINT = 0.05


def with_missed_beats(chunk: Chunk, seconds: Floats, sparse: NDArray[np.int64]) -> Chunk:
    """The chunk with the beats that are missing where the trace model sees a run in its `seconds`.

    In the `sparse` intervals a run need only be likelier than artefact. Each new beat gets the
    evidence of one beside it.
    """
    fs, run = chunk.fs, seconds[:, VF] + seconds[:, VT]
    if not len(chunk.r_peaks):
        return chunk
    hinted = sparse[run[sparse[:, 0]] > seconds[sparse[:, 0], ARTEFACT].clip(_HINT), 2]
    plain = np.flatnonzero((run > 0.5) & (seconds[:, VT] > seconds[:, VF]))
    within = ((plain[:, None] + [0.1, 0.5, 0.9]) * fs).astype(np.int64)
    places = np.unique(chunk.r_peaks.searchsorted(np.append(hinted, within)))
    if not len(places):
        return chunk
    missed = [_before_beat(chunk, place) for place in places.tolist()]
    if not any(missed):
        return chunk
    filled = stretches.between(chunk.r_peaks, len(chunk.signal))[places[list(map(bool, missed))]]
    places = places.repeat(list(map(len, missed)))
    return replace(
        chunk,
        r_peaks=np.insert(chunk.r_peaks, places, [at for beats in missed for at in beats]),
        evidence=np.insert(chunk.evidence, places, chunk.evidence.take(places, mode="clip")),
        unreadable=stretches.without(chunk.unreadable, filled),
    )


def _before_beat(chunk: Chunk, place: int) -> list[int]:
    """The beats missed in the interval that ends at beat number `place`, or at the chunk's end."""
    fs, count = chunk.fs, len(chunk.r_peaks)
    start = int(chunk.r_peaks[place - 1]) if place else 0
    stop = int(chunk.r_peaks[place]) if place < count else len(chunk.signal)
    beside = chunk.evidence[max(place - 1, 0) : place + 1]
    in_run = beside["typicality"].max() < _TYPICAL and beside["rival"][-1] > _RIVAL
    if not (_ROOMY if in_run else _SILENT) < (stop - start) / fs < _LONGEST:
        return []
    if not np.isfinite(chunk.signal[start:stop]).any(axis=1).all():
        return []
    last, middle = int((stop - start) / fs * _RATE), np.array([(start + stop) // 2])
    trace = cut(chunk.signal, fs, middle, last + 2 * _HALF + 1, _RATE)[0].astype(float)
    trace = np.nan_to_num(trace - trace[:, [_HALF + last // 2]])
    waves = sliding_window_view(trace, 2 * _HALF + 1, axis=1).swapaxes(0, 1)
    free = np.ones(last + 1, bool)
    free[: _REFRACTORY + 1 if place else _HALF] = False
    free[-(_REFRACTORY + 1 if place < count else _HALF) :] = False
    points = _repeats(waves, [0] * (place > 0) + [last] * (place < count), free) if in_run else []
    if (stop - start) / fs > _SILENT and len(points) < SHORTEST_RUN:
        steepness = running_mean((np.gradient(trace, axis=1) ** 2).sum(axis=0), _HALF)
        steepest = int((steepness[_HALF:-_HALF] * free).argmax())
        run = [steepest, *_repeats(waves, [steepest], free)]
        is_large = np.ptp(waves[steepest], axis=1).max() > _LARGE * beside["amplitude"].min()
        points = run if is_large and len(run) >= SHORTEST_RUN else points
    return sorted(start + round(point * fs / _RATE) for point in points)


def _repeats(waves: NDArray[np.float64], known: list[int], free: NDArray[np.bool_]) -> list[int]:
    """The `free` points at which the shape of a `known` one comes again, or that of such a one."""
    waves = (waves - waves.mean(axis=2, keepdims=True)).reshape(len(waves), -1)
    sizes, alike, free = np.linalg.norm(waves, axis=1) + 1e-6, np.zeros(len(waves)), free.copy()
    points = list(known)
    for point in points:
        gains = sizes / sizes[point]
        correlations = waves @ waves[point] / (sizes * sizes[point])
        alike = np.maximum(alike, correlations * ((gains > _SMALLEST) & (gains < _LARGEST)))
        free[max(point - _REFRACTORY, 0) : point + _REFRACTORY + 1] = False
        if point == points[-1] and (alike * free).max() > _ALIKE:
            points.append(int((alike * free).argmax()))
    return points[len(known) :]
