"""Beats that come faster than the detector's refractory period allows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg import stretches
from htmrs.ecg.detection import Chunk
from htmrs.ecg.filters import running_median
from htmrs.ecg.stretches import Stretches

# The detector finds up to 300 beats a minute, and begins to drop some a little before that.
_RAPID_RR = 60 / 270
# Played this many times slower, 270 to 1,100 beats a minute are within its reach.
_SLOWDOWN = 4
# A rapid rhythm has at least this many beats, whose intervals change by less than this share.
_FEWEST, _EVEN = 10, 0.15
# Between narrow beats the trace is quiet, as it never is in flutter, tremor or hum. Empirical.
_QUIET_FLOOR, _CREDIBLE = 0.12, 0.0


def with_rapid_beats(chunk: Chunk, crowded: NDArray[np.int64]) -> tuple[Chunk, Stretches]:
    """The chunk with every beat of the rapid, narrow rhythms near `crowded` spans, and those."""
    beats, evidence, rapid = [], [], []
    margin = round(2 * chunk.fs) * np.array([-1, 1])
    for start, stop in stretches.union((crowded + margin).clip(0, len(chunk.signal))).tolist():
        slowed = Chunk.of(chunk.signal[start:stop], chunk.fs / _SLOWDOWN)
        if np.count_nonzero(np.diff(slowed.r_peaks) < _RAPID_RR * chunk.fs) < _FEWEST / 2:
            continue
        for first, last in zip(*_rapid_runs(slowed), strict=True):
            found = slowed.r_peaks[first:last] + start
            beats.append(found)
            evidence.append(slowed.evidence[first:last])
            reach = round(0.9 * np.diff(found).mean())
            rapid.append([max(found[0] - reach, 0), min(found[-1] + reach, len(chunk.signal))])
    if not rapid:
        return chunk, stretches.NONE
    spans = stretches.union(np.array(rapid))
    others = ~stretches.covers(spans, chunk.r_peaks)
    r_peaks, order = np.unique(np.concatenate([chunk.r_peaks[others], *beats]), return_index=True)
    return replace(
        chunk,
        r_peaks=r_peaks,
        evidence=np.concatenate([chunk.evidence[others], *evidence])[order],
        unreadable=stretches.without(chunk.unreadable, spans),
    ), spans


def _rapid_runs(slowed: Chunk) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The ranges of beats that are rapid, even, narrow and all alike."""
    rr, evidence = np.diff(slowed.r_peaks) / slowed.fs / _SLOWDOWN, slowed.evidence
    plain = (evidence["floor"] < _QUIET_FLOOR) & (evidence["credibility"] > _CREDIBLE)
    plain = running_median(plain & (evidence["typicality"] > 0.8), 5)
    local = running_median(rr, 9)
    even = running_median(np.abs(rr - local) < _EVEN * local, 5)
    first, last = stretches.runs_of(even & (local < _RAPID_RR) & (rr < 2 * _RAPID_RR) & plain[1:]).T
    long = last - first + 1 >= _FEWEST
    return first[long], last[long] + 1
