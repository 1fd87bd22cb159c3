"""From the trace model's view of each second, and the silences, to stretches with a name."""

from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.ecg import stretches
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_max, running_mean, running_median, running_min
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests.asystole import (
    ASYSTOLE_SECONDS,
    CUT_SHORT_SECONDS,
    Silence,
    escape_beats,
    faint,
    long_enough,
    ripples,
)
from htmrs.ecg.rhythm.arrests.model import VF
from htmrs.ecg.rhythm.arrests.scan import Scan
from htmrs.ecg.stretches import Stretches

VF_SECONDS = 2.0
"""Anything shorter is a few beats of tachycardia."""
# Chosen by cross-validation. A second's log-odds count up to the first, and a start or end of
# fibrillation costs one of the others.
_SUREST, _COST_TO_BEGIN, _COST_ONCE_BEGUN = 4.0, 2.0, 5.0
# Artefact and tachycardia say this many times as much against its beginning as organised beats do.
_AGAINST_BEGINNING = 3.0, 0.15
# Once it has begun its odds are this many times higher. Artefact may only hide it, and it passes in
# and out of orderly waves, so those say less.
_ODDS_ONCE_BEGUN, _AGAINST_LASTING = 1.8, (0.25, 0.01)
# No second is part of its beginning under this probability.
_FAINTEST = 0.1
# This share of tachycardia counts as fibrillation once it has been disorderly for so many seconds,
# with this probability of either.
_POLYMORPHIC, _LASTING, _VENTRICULAR = 0.5, 5, 0.75
# Flutter is faster than 210 a minute. Even beats are within this share of the local interval, and
# those of one shape have this correlation.
_FLUTTER_RR, _EVEN, _ALIKE = 60 / 210, 0.07, 0.95


class Verdicts(NamedTuple):
    """The three lists of stretches are apart from each other, and free of beats."""

    r_peaks: NDArray[np.int64]
    unreadable: Stretches
    vf: Stretches
    asystole: Stretches


def judge(recording: Recording, scan: Scan, searched: Stretches | None = None) -> Verdicts:
    """What a recording shows, or only its `searched` parts."""
    vf, unreadable = _fibrillation(scan), scan.unreadable
    r_peaks, evidence = scan.r_peaks, scan.evidence
    if len(vf) or len(unreadable):
        kept = ~(stretches.covers(unreadable, r_peaks) | stretches.covers(vf, r_peaks))
        r_peaks, evidence = r_peaks[kept], evidence.compress(kept)
        unreadable = stretches.without(unreadable, vf) if len(vf) else unreadable

    def silences(beats: NDArray[np.int64]) -> Stretches:
        edges = np.concatenate([[-1], beats, [scan.length]])
        if (edges[1:] - edges[:-1]).max() < CUT_SHORT_SECONDS * scan.fs:
            return stretches.NONE
        long = long_enough(stretches.between(beats, scan.length), recording)
        long = long if searched is None else stretches.overlap(long, searched)
        return long_enough(stretches.without(long, vf) if len(vf) else long, recording)

    # Beats that are small enough to be P waves are left out on trial.
    small = faint(evidence["amplitude"])
    if len(on_trial := silences(r_peaks[~small])):
        small &= ~escape_beats(recording, r_peaks, small & stretches.covers(on_trial, r_peaks))
        on_trial = silences(r_peaks[~small])
    if not len(on_trial):
        return Verdicts(r_peaks, unreadable, vf, stretches.NONE)

    @cache
    def still(start: int, stop: int) -> Stretches:
        return Silence(recording, start, stop).still(after_vf=start in vf[:, 1])

    def with_still_parts(known: Stretches, spans: Stretches) -> Stretches:
        found = [part for part in starmap(still, spans.tolist()) if len(part)]
        return stretches.union(known, *found) if found else known

    if len(asystole := with_still_parts(stretches.NONE, on_trial)):
        flat = stretches.without(ripples(r_peaks, evidence, scan.length), vf)
        beside = stretches.touching(flat, asystole + np.array([-1, 1]))
        asystole = stretches.union(asystole, beside)
        r_peaks = r_peaks[~stretches.covers(asystole, r_peaks)]
    rest = silences(r_peaks)
    asystole = with_still_parts(asystole, rest)
    # The detector has its own test of a pause, which a restless lead beside a clean one passes too.
    clear = stretches.at_least(stretches.without(rest, unreadable), ASYSTOLE_SECONDS * scan.fs - 1)
    if len(clear := clear[~stretches.covers(asystole, clear.sum(axis=1) // 2)]):
        empty = np.array([Silence(recording, *span).is_empty() for span in clear.tolist()])
        asystole = stretches.union(asystole, clear[empty])
        unreadable = stretches.union(unreadable, clear)
    unreadable = stretches.without(unreadable, asystole) if len(asystole) else unreadable
    return Verdicts(r_peaks, unreadable, vf, asystole)


def _fibrillation(scan: Scan) -> Stretches:
    """Fibrillation must be plain somewhere. It then lasts until something else is plain."""
    if scan.seconds[:, VF].max() <= _FAINTEST:
        return stretches.NONE
    organised, artefact, vf, vt = scan.seconds.clip(1e-4).T
    slow_and_orderly, orderly = _orderly(scan, _FLUTTER_RR, 25, 0.85), _orderly(scan, 0, 9, 0.5)
    # Tachycardia is brief or orderly. What is neither is polymorphic, and counts in part.
    lasting = running_max(running_min((vf + vt > _VENTRICULAR) & ~orderly, _LASTING), _LASTING)
    vf, vt = vf + _POLYMORPHIC * vt * lasting, vt - _POLYMORPHIC * vt * lasting

    def log_odds(against: tuple[float, float], factor: float = 1) -> Floats:
        odds = factor * vf / (organised + against[0] * artefact + against[1] * vt)
        return np.asarray(np.log(odds).clip(-_SUREST, _SUREST))

    def seconds(evidence: Floats, switch_cost: float) -> Stretches:
        return stretches.runs_of(_core.viterbi_margins(evidence, switch_cost) > 0)

    beginning = log_odds(_AGAINST_BEGINNING)
    np.minimum(beginning, -1, out=beginning, where=slow_and_orderly)
    plain = seconds(beginning, _COST_TO_BEGIN)
    likely = seconds(log_odds(_AGAINST_LASTING, _ODDS_ONCE_BEGUN), _COST_ONCE_BEGUN)
    found = np.rint(stretches.touching(likely, plain) * scan.fs).astype(np.int64)
    return stretches.at_least(found.clip(0, scan.length), VF_SECONDS * scan.fs - 1)


def _orderly(scan: Scan, shortest_rr: float, beats: int, share: float) -> NDArray[np.bool_]:
    """The seconds in which one shape repeats evenly, in a `share` of so many `beats`."""
    rr = np.diff(scan.r_peaks, prepend=0, append=scan.length)
    local = running_median(rr, 9)
    even = np.abs(rr - local) < _EVEN * local
    plain = even[:-1] & even[1:] & (rr[:-1] > shortest_rr * scan.fs)
    lasting = running_mean(plain & (scan.evidence["correlation"] > _ALIKE), beats) > share
    return np.bincount(scan.second_of_each_beat[lasting], minlength=len(scan.seconds)) > 0
