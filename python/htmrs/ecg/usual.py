"""The patient's usual beat as it drifts, and how each beat departs from it."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from htmrs.ecg.neighbours import Floats, blocks, mirrored, running
from htmrs.ecg.strip import P_WAVE, QRS
from htmrs.ecg.waves import centred, dot, energy, levelled

_BLOCK, _BLOCKS_A_MEDIAN = 60, 5
# The latest of this many beats in a row is seldom ectopic, even where most beats are.
_CANDIDATES = 4
# Millivolts. A lead whose usual QRS is smaller is flat, and no sample counts for more.
_FLAT, _HUGE = 1e-5, 1e9


@dataclass(frozen=True)
class Comparison:
    """Arrays of beats and leads. Waves are scaled so that the usual QRS has length 1."""

    beats: Floats
    departures: Floats
    """Each beat less the usual one."""
    noise: Floats
    """The squared departure of the P wave and QRS in the quieter beats nearby."""
    trust: Floats
    """Each lead's share in a beat's evidence."""


def compare(windows: Floats, lateness: Floats) -> Comparison:
    """Set each of a strip's `windows` against the usual beat of the minutes around it."""
    missing = np.isnan(windows)
    gapped = np.nonzero(missing.any(axis=2))
    beats = windows.clip(-_HUGE, _HUGE)
    beats[gapped] = _filled(beats[gapped], missing[gapped])
    beats = levelled(beats)

    usual = _usual_beats(beats, lateness)
    qrs = centred(usual[..., QRS])
    size = np.sqrt(dot(qrs, qrs))
    # Whichever way round its electrodes are, a lead's largest usual deflection points up.
    skew = ((qrs - _median(qrs, axis=2)[..., None]) ** 3).sum(axis=(0, 2))
    gain = (np.copysign(size > _FLAT, skew) / size.clip(_FLAT))[..., None]
    usual *= gain
    block = np.arange(len(beats)) // _BLOCK
    beats *= gain[block]

    departures = beats - usual[block]
    bridged = _filled(departures[gapped], missing[gapped])
    beats[gapped] += bridged - departures[gapped]
    departures[gapped] = bridged
    # What a slight shift in time would explain is no departure.
    slope = np.gradient(usual, axis=-1)
    steepness, slope = dot(slope[..., QRS], slope[..., QRS])[block], slope[block]
    lag = dot(departures[..., QRS], slope[..., QRS]) / (steepness + 1e-6)
    slope *= lag.clip(-0.7, 0.7)[..., None]
    departures -= slope

    unrest = energy(departures[..., P_WAVE]) + energy(departures[..., QRS])
    noise = running(unrest, 9, 25)
    trust = (size[block] > _FLAT) / (noise + 0.01)
    trust[gapped] *= ~missing[gapped][:, QRS].any(axis=1)
    trust /= trust.sum(axis=1, keepdims=True) + 1e-20
    return Comparison(beats, departures, noise, trust)


def _usual_beats(beats: Floats, lateness: Floats) -> Floats:
    """For each block, the median of the late beats in it and in the blocks around."""
    rivals = blocks(len(beats), _BLOCK).reshape(-1, _BLOCK // _CANDIDATES, _CANDIDATES)
    latest = np.take_along_axis(rivals, lateness[rivals].argmax(axis=2, keepdims=True), axis=2)
    own, half = _median(beats[latest[..., 0]], axis=1), _BLOCKS_A_MEDIAN // 2
    around = sliding_window_view(mirrored(len(own), half, half), _BLOCKS_A_MEDIAN)
    return _median(own[around], axis=1)


def _median(values: Floats, axis: int) -> Floats:
    """Sorting is several times as fast as `np.median` on such short rows."""
    ordered, count = np.sort(values, axis), values.shape[axis]
    medians: Floats = (ordered.take(count // 2, axis) + ordered.take((count - 1) // 2, axis)) / 2
    return medians


def _filled(rows: Floats, missing: NDArray[np.bool_]) -> Floats:
    """`rows` with the mean of their known points where points are missing."""
    known = np.where(missing, 0, rows)
    means = known.sum(axis=1) / (~missing).sum(axis=1, dtype=np.float32).clip(1)
    return np.where(missing, means[:, None], known)
