"""Silences, and whether the heart is still in them. The Rust core's `silence` has the rules."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.ecg import stretches
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_max, running_median
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests.windows import cut
from htmrs.ecg.stretches import Stretches

ASYSTOLE_SECONDS = 4.0
"""So long without a QRS complex is asystole, as bedside monitors have it (ANSI/AAMI EC13)."""
CUT_SHORT_SECONDS = 3.5
"""A silence that is still going on when the recording ends is longer than it shows."""
# A beat under this many mV, and under this share of the usual height, may be a P wave.
_FAINT_MV, _FAINT_SHARE = 0.5, 0.45
# Beats this many seconds apart are slower than the atria, which go on in a standstill.
_ESCAPE_SECONDS = 1.5
# Seconds from a beat within which its T wave lies, and the mV that the core counts as flat.
_T_WAVE, _FLAT_MV = (0.12, 0.7), 0.15
# Beats under this many mV that have no shape in common are the recorder's own noise.
_RIPPLE_MV, _TYPICAL = 0.03, 0.8
# A silence is compared with this many seconds beside it, after the last beat's T wave is over.
_FLANK_SECONDS, _T_WAVE_SECONDS = 4, 0.6
# The points a second that the core measures, and its numbers for each second of a lead.
_RATE, _MEASURES = 128, 4
# 8 MB of samples.
_VALUES_A_READ = 1 << 21


@dataclass(frozen=True)
class Silence:
    """A stretch without QRS complexes, in samples."""

    recording: Recording
    start: int
    stop: int

    def is_empty(self) -> bool:
        """Whether no lead shows QRS complexes, though some may be noisy."""
        flank = self._before if self.start else self._after
        return not _core.silence_shows_qrs((flank, self._measure(0, self._count)))

    def still(self, *, after_vf: bool) -> Stretches:
        """The parts in which a live lead shows a still heart. Fibrillation may fade slowly."""
        fs, count, follows_on = self.recording.fs, self._count, _core.silence_follows_on
        brief = min(int(ASYSTOLE_SECONDS - 1), count)
        stops = after_vf or (self.start > 0 and follows_on((self._before, self._measure(0, brief))))
        resumes = self.stop < len(self.recording) and follows_on(
            (self._after, self._measure(count - brief, brief))
        )
        if not (stops or resumes):
            return stretches.NONE
        flank = self._before if stops else self._after
        still = _core.still_seconds((flank, self._measure(0, count)), stops, resumes)
        if not still.any():
            return stretches.NONE
        edges = np.append(self._first + np.rint(np.arange(count) * fs).astype(np.int64), self.stop)
        edges[0] = self.start
        return long_enough(edges[stretches.runs_of(still)], self.recording)

    @property
    def _first(self) -> int:
        return self.start + round(_T_WAVE_SECONDS * self.recording.fs) * (self.start > 0)

    @property
    def _count(self) -> int:
        """The whole seconds from there that end before the next QRS complex begins."""
        return int((self.stop - self._first) / self.recording.fs - 0.1)

    @cached_property
    def _before(self) -> Floats:
        start = self.start - round((_FLANK_SECONDS - 0.2) * self.recording.fs)
        return _measure(self.recording, start, _FLANK_SECONDS)

    @cached_property
    def _after(self) -> Floats:
        return _measure(self.recording, self.stop - round(0.2 * self.recording.fs), _FLANK_SECONDS)

    def _measure(self, second: int, count: int) -> Floats:
        return _measure(self.recording, self._first + round(second * self.recording.fs), count)


def long_enough(silences: Stretches, recording: Recording) -> Stretches:
    """Those of the `silences` that last as long as asystole does."""
    starts, stops = silences.T
    seconds = np.where(stops < len(recording), ASYSTOLE_SECONDS, CUT_SHORT_SECONDS)
    return np.asarray(silences[stops - starts >= seconds * recording.fs - 1])


def faint(amplitudes: Floats) -> NDArray[np.bool_]:
    """Which beats are small enough to be P waves, beside those of the minutes around them."""
    small = amplitudes < min(_FAINT_MV, _FAINT_SHARE * amplitudes.max(initial=0))
    if small.any():
        hundreds = np.maximum.reduceat(running_median(amplitudes, 5), np.arange(0, len(small), 100))
        small &= amplitudes < _FAINT_SHARE * running_max(hundreds, 11).repeat(100)[: len(small)]
    return np.asarray(small)


def escape_beats(
    recording: Recording, r_peaks: NDArray[np.int64], among: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Those `among` the beats that stand alone and have a T wave, as no P wave has."""
    apart = np.diff(r_peaks, prepend=-np.inf, append=np.inf) > _ESCAPE_SECONDS * recording.fs
    found = among & apart[:-1] & apart[1:]
    near, far = (round(seconds * recording.fs) for seconds in _T_WAVE)

    def bulge(start: int, stop: int) -> Floats:
        trace = recording.window(start, stop)
        parts = np.array([part.mean(axis=0) for part in np.array_split(trace, 12)])
        return np.asarray(np.ptp(parts - np.linspace(parts[0], parts[-1], len(parts)), axis=0))

    for beat in np.flatnonzero(found):
        at = r_peaks[beat]
        # A restless baseline bulges before the beat too.
        before, after = bulge(at - far, at - near), bulge(at + near, at + far)
        found[beat] = (after > np.maximum(_FLAT_MV, 3 * before)).any()
    return np.asarray(found)


def ripples(r_peaks: NDArray[np.int64], evidence: NDArray[Any], length: int) -> Stretches:
    """The surroundings of the beats that are only the largest ripples of a flat trace."""
    tiny = running_median(evidence["amplitude"], 5) < _RIPPLE_MV
    first, last = stretches.runs_of(
        tiny & (running_median(evidence["typicality"], 15) < _TYPICAL)
    ).T
    around = stretches.between(r_peaks, length)
    return np.column_stack([around[first, 0], around[last, 1]])


def _measure(recording: Recording, start: int, count: int) -> Floats:
    """A row for each of `count` seconds from sample `start`."""
    fs, parts = recording.fs, []
    size = max(int(_VALUES_A_READ / recording.n_leads / fs), 1)
    for at in range(0, count, size):
        first, seconds = start + round(at * fs), np.arange(min(size, count - at))
        signal = recording.window(first, first + round(len(seconds) * fs) + 1)
        traces = cut(signal, fs, (seconds * fs).astype(np.int64) + int(fs / 2), _RATE, _RATE)
        parts.append(_core.measure_seconds(signal, fs, traces))
    return np.concatenate(parts).reshape(count, recording.n_leads * _MEASURES)
