"""From the trace model's view of each second, and the silences, to stretches with a name."""

from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs import _core
from htmrs.ecg import stretches
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests.asystole import ASYSTOLE_SECONDS, Silence, faint
from htmrs.ecg.rhythm.arrests.model import CLASSES
from htmrs.ecg.rhythm.arrests.scan import Scan
from htmrs.ecg.rhythm.definitions import stretches as runs
from htmrs.ecg.stretches import Stretches

VF_SECONDS = 2.0
"""Anything shorter is a few beats of tachycardia."""
# Chosen by cross-validation. A second's log-odds count up to the first, and a start or end of
# fibrillation costs one of the others.
_SUREST, _COST_TO_BEGIN, _COST_ONCE_BEGUN = 4.0, 3.0, 5.0
# Once it has begun its odds are this many times higher, and artefact, which may only hide it, says
# this share as much against it as beats do.
_ODDS_ONCE_BEGUN, _HIDING = 4.0, 0.25
# A second is artefact from this probability. A beat in it is false if it has under this share of
# its neighbours' typicality, is this many times as large, and is off time by over this share.
# Chosen on cinc2017's normal strips, and on DS1 with bursts of noise.
_ARTEFACT, _TYPICAL, _LARGE, _ON_TIME = 0.9, 0.8, 1.5, 0.2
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

    shortest = ASYSTOLE_SECONDS * scan.fs - 1

    def silences(beats: NDArray[np.int64]) -> Stretches:
        long = stretches.at_least(stretches.between(beats, scan.length), shortest)
        if not len(long):
            return long
        return stretches.at_least(
            stretches.without(stretches.overlap(long, searched), vf), shortest
        )

    @cache
    def still(start: int, stop: int) -> Stretches:
        return Silence(recording, start, stop).still(after_vf=start in vf[:, 1])

    # Beats that are small enough to be P waves are left out on trial.
    asystole = stretches.union(*starmap(still, silences(r_peaks[~faint(amplitudes)]).tolist()))
    r_peaks = r_peaks[~stretches.covers(asystole, r_peaks)]
    rest = silences(r_peaks)
    if not len(rest):
        return Verdicts(r_peaks, unreadable, vf, asystole)
    asystole = stretches.union(asystole, *starmap(still, rest.tolist()))
    # The detector has its own test of a pause, which a restless lead beside a clean one passes too.
    clear = stretches.at_least(stretches.without(rest, unreadable), shortest)
    clear = clear[~stretches.covers(asystole, clear.sum(axis=1) // 2)]
    empty = np.array([Silence(recording, *span).is_empty() for span in clear.tolist()], bool)
    asystole, unreadable = (
        stretches.union(asystole, clear[empty]),
        stretches.union(unreadable, clear),
    )
    return Verdicts(r_peaks, stretches.without(unreadable, asystole), vf, asystole)


def _fibrillation(scan: Scan) -> Stretches:
    """Fibrillation must be plain somewhere. It then lasts until something else is plain."""
    if scan.seconds[:, CLASSES.index("vf")].max() <= 0.5:
        return stretches.NONE
    organised, artefact, vf = scan.seconds.clip(1e-4).T
    ceiling = np.where(_monomorphic(scan), -1, _SUREST)

    def seconds(odds: Floats, switch_cost: float) -> NDArray[np.bool_]:
        evidence = np.log(odds).clip(-_SUREST, ceiling).astype(np.float32)
        return _core.viterbi_margins(evidence, switch_cost) > 0

    plain = seconds(vf / (organised + artefact), _COST_TO_BEGIN)
    likely = seconds(_ODDS_ONCE_BEGUN * vf / (organised + _HIDING * artefact), _COST_ONCE_BEGUN)
    found = np.column_stack(runs(ndimage.binary_propagation(plain, mask=likely)))
    found = np.rint(found * scan.fs).astype(np.int64).clip(0, scan.length)
    return stretches.at_least(found, VF_SECONDS * scan.fs - 1)


def _monomorphic(scan: Scan) -> NDArray[np.bool_]:
    """The seconds in which one shape repeats evenly and slower than flutter, so beats count."""
    slow = np.diff(scan.r_peaks, prepend=0) > _FLUTTER_RR * scan.fs
    plain = _keeps_time(scan, _EVEN) & slow & (scan.evidence["correlation"] > _ALIKE)
    lasting = ndimage.uniform_filter1d(plain.astype(np.float32), 25) > 0.85
    return np.bincount(scan.second_of_each_beat[lasting], minlength=len(scan.seconds)) > 0


def _keeps_time(scan: Scan, tolerance: float) -> NDArray[np.bool_]:
    """Whether the intervals on both sides of each beat are within a share of the local one."""
    rr = np.diff(scan.r_peaks, prepend=0, append=scan.length)
    local = ndimage.median_filter(rr, 9)
    even = np.abs(rr - local) < tolerance * local
    return np.asarray(even[:-1] & even[1:])


def _bursts(scan: Scan) -> Stretches:
    """The surroundings of each run of odd beats in artefact. Beats that are on time stay."""
    artefact = scan.seconds[:, CLASSES.index("artefact")] > _ARTEFACT
    if not artefact.any():
        return stretches.NONE
    typicality, amplitude = scan.evidence["typicality"], scan.evidence["amplitude"]
    odd = typicality < _TYPICAL * ndimage.median_filter(typicality, 41)
    odd &= ~_keeps_time(scan, _ON_TIME)
    large = amplitude > _LARGE * ndimage.median_filter(amplitude, 41)
    false = odd & large & artefact[scan.second_of_each_beat]
    # An odd beat beside a false one is false too.
    first, last = runs(odd & ndimage.maximum_filter1d(false, 3))
    reach = round(_BEAT_REACH * scan.fs)
    starts = np.append(0, np.minimum(scan.r_peaks[:-1] + reach, scan.r_peaks[1:]))
    stops = np.append(np.maximum(scan.r_peaks[1:] - reach, scan.r_peaks[:-1] + 1), scan.length)
    return np.column_stack([starts[first], stops[last - 1]])
