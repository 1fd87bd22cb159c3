"""From the trace model's view of each second, and the silences, to stretches with a name."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs import _core
from htmrs.ecg import stretches
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests.asystole import ASYSTOLE_SECONDS, Silence, faint
from htmrs.ecg.rhythm.arrests.model import CLASSES
from htmrs.ecg.rhythm.arrests.scan import Scan
from htmrs.ecg.rhythm.definitions import stretches as runs
from htmrs.ecg.stretches import Stretches

VF_SECONDS = 2.0
"""Anything shorter is a few beats of tachycardia."""
# Chosen by cross-validation. A second's log-odds count up to the first, and each start or end of
# fibrillation costs the second.
_SUREST, _SWITCH_COST = 4.0, 3.0
# The probability from which a second is artefact, and the typicality under which a beat in it goes.
_ARTEFACT, _TYPICAL = 0.8, 0.7
# Flutter is faster than 210 a minute. Even beats are within this share of the local interval, and
# those of one shape have this correlation.
_FLUTTER_RR, _EVEN, _ALIKE = 60 / 210, 0.07, 0.95
# What lies this many seconds from a beat belongs to it.
_BEAT_REACH = 0.2


class Verdicts(NamedTuple):
    """The three lists of stretches are apart from each other, and free of beats."""

    r_peaks: NDArray[np.int64]
    unreadable: Stretches
    vf: Stretches
    asystole: Stretches


def judge(recording: Recording, scan: Scan, searched: Stretches) -> Verdicts:
    """What the `searched` parts of a recording show."""
    vf = _fibrillation(scan)
    unreadable = stretches.without(stretches.union(scan.unreadable, _bursts(scan)), vf)
    kept = ~stretches.covers(stretches.union(unreadable, vf), scan.r_peaks)
    r_peaks, amplitudes = scan.r_peaks[kept], scan.evidence["amplitude"][kept]

    def silences(beats: NDArray[np.int64]) -> Stretches:
        every = stretches.overlap(stretches.between(beats, scan.length), searched)
        return stretches.at_least(stretches.without(every, vf), ASYSTOLE_SECONDS * scan.fs - 1)

    def still(spans: Stretches) -> Stretches:
        return stretches.union(*(Silence(recording, *span).still() for span in spans.tolist()))

    small = faint(amplitudes)
    asystole = still(silences(r_peaks[~small])) if small.any() else stretches.NONE
    r_peaks = r_peaks[~stretches.covers(asystole, r_peaks)]
    rest = silences(r_peaks)
    asystole = stretches.union(asystole, still(rest))
    # The detector has its own test of a pause, which a restless lead beside a clean one passes too.
    clear = stretches.at_least(stretches.without(rest, unreadable), ASYSTOLE_SECONDS * scan.fs - 1)
    asystole = stretches.union(asystole, clear)
    return Verdicts(r_peaks, stretches.without(unreadable, asystole), vf, asystole)


def _fibrillation(scan: Scan) -> Stretches:
    probability = scan.seconds[:, CLASSES.index("vf")].clip(1e-6, 1 - 1e-6)
    odds = np.log(probability / (1 - probability)).clip(-_SUREST, _SUREST)
    # One shape that repeats evenly, and slower than flutter, is a tachycardia, whose beats count.
    slow = np.diff(scan.r_peaks, prepend=0) > _FLUTTER_RR * scan.fs
    plain = _keeps_time(scan) & slow & (scan.evidence["correlation"] > _ALIKE)
    organised = scan.r_peaks[ndimage.uniform_filter1d(plain.astype(np.float32), 15) > 0.75]
    at = (organised / scan.fs).astype(int).clip(0, len(odds) - 1)
    odds[at] = np.minimum(odds[at], -1)
    seconds = np.column_stack(runs(_core.viterbi_margins(odds, _SWITCH_COST) > 0))
    found = np.rint(seconds * scan.fs).astype(np.int64).clip(0, scan.length)
    return stretches.at_least(found, VF_SECONDS * scan.fs - 1)


def _keeps_time(scan: Scan) -> NDArray[np.bool_]:
    """Whether the intervals on both sides of each beat are those of the beats around it."""
    rr = np.diff(scan.r_peaks, prepend=0, append=scan.length)
    local = ndimage.median_filter(rr, 9)
    even = np.abs(rr - local) < _EVEN * local
    return np.asarray(even[:-1] & even[1:])


def _bursts(scan: Scan) -> Stretches:
    """The surroundings of each run of odd beats in artefact. Beats that still look right stay."""
    artefact = scan.seconds[:, CLASSES.index("artefact")] > _ARTEFACT
    second = (scan.r_peaks / scan.fs).astype(int).clip(0, len(artefact) - 1)
    typicality = scan.evidence["typicality"]
    usual = ndimage.median_filter(typicality, 41)
    odd = (typicality < _TYPICAL * usual) & ~_keeps_time(scan)
    false = odd & artefact[second]
    # One odd beat may be an ectopic one, and an odd beat beside a false one is false too.
    first, last = runs(odd & ndimage.maximum_filter1d(false, 3))
    first, last = first[last - first > 1], last[last - first > 1]
    reach = round(_BEAT_REACH * scan.fs)
    starts = np.append(0, np.minimum(scan.r_peaks[:-1] + reach, scan.r_peaks[1:]))
    stops = np.append(np.maximum(scan.r_peaks[1:] - reach, scan.r_peaks[:-1] + 1), scan.length)
    return np.column_stack([starts[first], stops[last - 1]])
