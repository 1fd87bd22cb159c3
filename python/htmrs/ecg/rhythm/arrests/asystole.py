"""Telling a still heart from a loose lead, and its P waves from beats.

Both can give a quiet trace. But a heart stops and starts between one beat and the next, on every
lead, and leaves the baseline and the background noise as they were. A lead comes off with a jolt,
and is then dead, adrift or noisy. The limits were chosen on cinc2015, vfdb and DS1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg import stretches
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests.windows import cut
from htmrs.ecg.stretches import Stretches

ASYSTOLE_SECONDS = 4.0
"""So long without a QRS complex is asystole, as bedside monitors have it (ANSI/AAMI EC13)."""
# A P wave is at most this many mV high, and this share of a QRS complex. Anything under the first
# of the two heights counts as flat.
_FLAT_MV, _P_WAVE_MV, _P_WAVE_SHARE = 0.15, 0.5, 0.45
# At its steepest, a wave that would cover its height in the first of these is a QRS complex, and
# one that needs the second is not. In between, it is one if within this factor of the patient's.
_QRS_RISE_SECONDS, _SAME_RISE = (0.021, 0.025), 1.15
# Restless waves of this many mV could hide beats.
_CHAOS_MV = 0.2
# A silence is compared with this many seconds beside it, after the last beat's T wave is over.
_FLANK_SECONDS, _T_WAVE_SECONDS = 4, 0.6
# The background noise may rise by the first factor. On a dead lead it falls by the second, and
# nothing moves by this many mV.
_NOISIER, _MUTED, _DEAD_MV = 2.5, 0.4, 0.02
# Points a second, enough to show how steep a wave is.
_RATE = 128
# 8 MB of samples.
_VALUES_A_READ = 1 << 21


class _Seconds(NamedTuple):
    """Each is shaped (seconds, leads), and NaN in a gap."""

    swing: Floats
    """The height of the waves, without the baseline."""
    level: Floats
    hiss: Floats
    rise: Floats
    """The seconds in which the steepest wave would cover its height; NaN if lost in the hiss."""


@dataclass(frozen=True)
class Silence:
    """A stretch without QRS complexes, in samples."""

    recording: Recording
    start: int
    stop: int

    def is_empty(self) -> bool:
        """Whether no lead shows QRS complexes, though some may be noisy."""
        inside = self._measure(0, self._count)
        return not _shows_qrs(self._before if self.start else self._after, inside)

    def still(self, *, after_vf: bool) -> Stretches:
        """The parts in which a live lead shows a still heart. Fibrillation may fade slowly."""
        fs, count, brief = self.recording.fs, self._count, int(ASYSTOLE_SECONDS - 1)
        stops = after_vf or (self.start > 0 and _follows_on(self._before, self._measure(0, brief)))
        resumes = self.stop < len(self.recording) and _follows_on(
            self._after, self._measure(count - brief, brief)
        )
        if not (stops or resumes):
            return stretches.NONE
        inside = self._measure(0, count)
        flank = self._before if stops else self._after
        # What lies beyond a dead stretch is not known to be on the patient.
        dead = np.asarray(_dead(flank, inside).all(axis=1))
        known = stops & (dead.cumsum() == 0) | resumes & (dead[::-1].cumsum()[::-1] == 0)
        still = known & ndimage.median_filter(_quiet(flank, inside), 5, mode="mirror")
        quiet = _Seconds(*(values[still] for values in inside))
        if _shows_qrs(flank, quiet) or _is_chaotic(quiet):
            return stretches.NONE
        edges = np.append(self._first + np.rint(np.arange(count) * fs).astype(np.int64), self.stop)
        edges[0] = self.start
        found = stretches.union(np.column_stack([edges[:-1], edges[1:]])[still])
        return stretches.at_least(found, ASYSTOLE_SECONDS * fs - 1)

    @property
    def _first(self) -> int:
        return self.start + round(_T_WAVE_SECONDS * self.recording.fs) * (self.start > 0)

    @property
    def _count(self) -> int:
        """The whole seconds from there that end before the next QRS complex begins."""
        return int((self.stop - self._first) / self.recording.fs - 0.1)

    @cached_property
    def _before(self) -> _Seconds:
        start = self.start - round((_FLANK_SECONDS - 0.2) * self.recording.fs)
        return _measure(self.recording, start, _FLANK_SECONDS)

    @cached_property
    def _after(self) -> _Seconds:
        return _measure(self.recording, self.stop - round(0.2 * self.recording.fs), _FLANK_SECONDS)

    def _measure(self, second: int, count: int) -> _Seconds:
        return _measure(self.recording, self._first + round(second * self.recording.fs), count)


def faint(amplitudes: Floats) -> NDArray[np.bool_]:
    """Which beats are small enough to be P waves, beside those of the minutes around them."""
    usual = ndimage.maximum_filter1d(ndimage.median_filter(amplitudes, 5), 1001)
    return np.asarray(amplitudes < np.minimum(_P_WAVE_MV, _P_WAVE_SHARE * usual))


def _follows_on(flank: _Seconds, inside: _Seconds) -> bool:
    """Whether some seconds are the trace of their `flank`, only without its beats."""
    shift = np.abs(inside.level - _median(flank.level))
    steady = shift < np.fmax.reduce(flank.swing).clip(_P_WAVE_MV)
    calm = _median(inside.hiss) <= _NOISIER * _median(flank.hiss) + 1e-3
    return bool(_quiet(flank, inside, steady & calm).all())


def _quiet(
    flank: _Seconds, inside: _Seconds, provided: NDArray[np.bool_] | bool = True
) -> NDArray[np.bool_]:
    """For each second, whether most of the live leads that showed the beats show no more than P."""
    heights = np.nan_to_num(np.fmax.reduce(flank.swing))
    telling = (heights > 0.3 * np.median(heights)) & ~_dead(flank, inside)
    quiet = provided & (inside.swing < (_P_WAVE_SHARE * heights).clip(_FLAT_MV, _P_WAVE_MV))
    return np.asarray(2 * (quiet & telling).sum(axis=1) > telling.sum(axis=1))


def _dead(flank: _Seconds, inside: _Seconds) -> NDArray[np.bool_]:
    """For each second and lead. A lead that pauses for a second or two is not dead."""
    muted = (inside.swing < _DEAD_MV) & (inside.hiss <= _MUTED * _median(flank.hiss))
    lasting = ndimage.binary_opening(muted, np.ones((3, 1)))
    return np.asarray(np.isnan(inside.swing) | (inside.swing < 1e-4) | lasting)


def _shows_qrs(flank: _Seconds, inside: _Seconds) -> bool:
    """Whether small QRS complexes go on in any lead, as when an electrode loses contact in part."""
    steepest = np.nan_to_num(_SAME_RISE * _median(flank.rise)).clip(*_QRS_RISE_SECONDS)
    return _mostly(inside.rise < steepest)


def _is_chaotic(inside: _Seconds) -> bool:
    """Whether any lead has waves that could hide beats, among which no P wave stands out."""
    return _mostly(np.isnan(inside.rise) & (inside.swing > _CHAOS_MV))


def _mostly(where: NDArray[np.bool_]) -> bool:
    return bool((2 * where.sum(axis=0) > len(where)).any())


def _median(values: Floats) -> Floats:
    """For each lead, the lower median of the seconds that are known, or NaN."""
    middle = (np.isfinite(values).sum(axis=0, keepdims=True) - 1) // 2
    medians: Floats = np.take_along_axis(np.sort(values, axis=0), middle, axis=0)[0]
    return medians


def _measure(recording: Recording, start: int, count: int) -> _Seconds:
    """`count` seconds from sample `start`."""
    size = max(int(_VALUES_A_READ / recording.n_leads / recording.fs), 1)
    parts = [
        _measure_at_once(recording, start + round(at * recording.fs), min(size, count - at))
        for at in range(0, count, size)
    ]
    return _Seconds(*map(np.concatenate, zip(*parts, strict=True)))


def _measure_at_once(recording: Recording, start: int, count: int) -> _Seconds:
    fs = recording.fs
    signal = recording.window(start, start + round(count * fs) + 1).clip(-1e6, 1e6)
    firsts = (np.arange(count) * fs).astype(np.int64)
    traces = cut(signal, fs, firsts + int(fs / 2), _RATE, _RATE)
    waves = traces - ndimage.uniform_filter1d(traces, _RATE // 3)
    # The quietest eighth of a second has no wave in it.
    bends = np.abs(np.diff(signal, 2, axis=0))[firsts[:, None] + np.arange((int(fs) - 2) // 8 * 8)]
    hiss = bends.reshape(count, 8, -1, recording.n_leads).mean(axis=2).min(axis=1)
    slopes = np.abs(np.diff(traces)) * _RATE
    near = (slopes.argmax(axis=2)[..., None] + np.arange(-8, 10)).clip(0, _RATE - 1)
    heights, steepest = np.ptp(np.take_along_axis(traces, near, axis=2), axis=2), slopes.max(axis=2)
    stands_out = (steepest > 8 * np.median(slopes, axis=2)) & (heights > 2 * _DEAD_MV)
    rise = np.where(stands_out, heights / steepest.clip(1e-6), np.nan)
    return _Seconds(np.ptp(waves, axis=2), traces.mean(axis=2), hiss, rise)
