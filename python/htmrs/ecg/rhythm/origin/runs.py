"""A ventricular run as a whole is the prior of the beats in it and beside it.

The limits were chosen on DS1, svdb, and two folds of vfdb, cinc2015 and cinc2017.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.rhythm.arrests.model import ARTEFACT, VF, VT
from htmrs.ecg.rhythm.beat_classes import BeatClasses
from htmrs.ecg.rhythm.definitions import SHORTEST_RUN, TACHYCARDIA_RR, rows_of, with_fusion, within
from htmrs.ecg.stretches import runs_of

# Seconds between beats: those of one run, those of a fast one, and those of a very fast one.
_LINKED, _FAST, _RAPID = 0.8, 0.5, 0.3
# A beat's likeness to the usual ones is its correlation with the fourth best of so many.
_USUAL_SAMPLE, _RANK = 16, 4
# Under the first likeness a beat is plainly unlike them, and under the second not quite like them.
_UNLIKE, _DIFFERENT = 0.7, 0.9
# A beat has a run's shape from this correlation, if that is this much above its likeness.
_ALIKE, _MARGIN = 0.7, 0.15
# A tachycardia of two shapes in turn has at least this many cycles. Artefact can have three.
_CYCLES = 4
# Artefact can pass for a run of up to this many beats. It must be likelier than a run by the first
# margin, or by the second if the beat model found too few V beats for one by itself.
_BRIEF, _DOUBT, _DOUBT_IF_GROWN = 8, 0.2, 0.05
# The odds of V are then divided by this, so that only the plainest V beats stay.
_DISBELIEF = 10

Glance = Callable[[NDArray[np.intp]], Floats]
"""What the trace model sees at each of some beats."""


def with_whole_runs(
    shapes: Floats, rr: Floats, probabilities: Floats, classes: BeatClasses, glance: Glance
) -> Floats:
    """`probabilities` with the rest of each run's beats V, and those of a run in artefact N."""
    probabilities = _with_two_shaped_runs(shapes, rr, probabilities, classes)
    best = probabilities.argmax(axis=1)
    found, fused = (classes.aami == "V")[best], (classes.aami == "F")[best]
    usual = np.flatnonzero(classes.share(probabilities, "NSQ") > 0.8)
    fast = _rows_under(_FAST, rr < _FAST, rr)
    if len(usual) < SHORTEST_RUN or not (fast.any() or (found[:-1] & (found | fused)[1:]).any()):
        return probabilities
    likeness = _likeness(shapes, usual)

    ventricular = found.copy()
    odd = _rows_under(_FAST, likeness < _UNLIKE, rr) | _rows_under(_RAPID, rr > 0, rr)
    if len(asked := np.flatnonzero(odd & ~found)):
        seen = glance(asked)
        ventricular[asked] = seen[:, VF] + seen[:, VT] > 0.5
    after = _followers(ventricular, shapes, likeness, rr[1:])
    before = _followers(ventricular[::-1], shapes[::-1], likeness[::-1], rr[:0:-1])[::-1]
    ventricular |= after | before
    added = ventricular & ~found & ~fused
    probabilities = classes.moved(probabilities, "NSQ", "V", added.astype(np.float32))
    false = _in_artefact(*rows_of(with_fusion(ventricular, fused, rr), rr), found, glance)
    share = classes.share(probabilities, "V") * found
    kept = 1 / (share + _DISBELIEF * (1 - share))
    return classes.moved(probabilities, "V", "N", (1 - kept).clip(0) * false)


def _likeness(shapes: Floats, usual: NDArray[np.intp]) -> Floats:
    sample = shapes[usual[np.arange(_USUAL_SAMPLE) * len(usual) // _USUAL_SAMPLE]]
    return np.sort(shapes @ sample.T, axis=1)[:, -_RANK]


def _with_two_shaped_runs(
    shapes: Floats, rr: Floats, probabilities: Floats, classes: BeatClasses
) -> Floats:
    """A fast bigeminy is a run if its other beats are not the patient's usual ones either.

    They can be so many that the beat model takes them for usual.
    """
    found = classes.share(probabilities, "V") > 0.5
    between, linked = np.zeros(len(rr), bool), np.zeros(len(rr), bool)
    between[1:-1] = found[:-2] & ~found[1:-1] & found[2:]
    linked[1:-1] = between[1:-1] & (np.maximum(rr[1:-1], rr[2:]) < _LINKED)
    if np.count_nonzero(linked) < _CYCLES:
        return probabilities
    rows = [np.arange(first, stop, 2) for first, stop in runs_of(linked, bridged=1).tolist()]
    rows = [x for x in rows if len(x) >= _CYCLES and rr[x[0] : x[-1] + 2].mean() < TACHYCARDIA_RR]
    usual = np.flatnonzero((classes.share(probabilities, "NSQ") > 0.8) & ~between)
    if not rows or len(usual) < SHORTEST_RUN:
        return probabilities
    different, added = _likeness(shapes, usual) < _DIFFERENT, np.zeros(len(rr), np.float32)
    for beats in rows:
        # Beats that noise has changed are unlike each other too.
        is_one_shape = np.median(np.vecdot(shapes[beats[1:]], shapes[beats[:-1]])) > _DIFFERENT
        added[beats] = is_one_shape and different[beats].mean() > 0.5
    return classes.moved(probabilities, "NSQ", "V", added)


def _rows_under(seconds: float, beats: NDArray[np.bool_], rr: Floats) -> NDArray[np.bool_]:
    """Which of the `beats` are in a run of them whose intervals are all so short."""
    return within(*rows_of(beats, np.where(rr < seconds, rr, np.nan)), len(rr))


def _followers(
    ventricular: NDArray[np.bool_], shapes: Floats, likeness: Floats, intervals: Floats
) -> NDArray[np.bool_]:
    """The beats that carry on from two V beats: with their shape, or on the way to another V."""
    places, followers = np.arange(len(ventricular)), np.zeros(len(ventricular), bool)
    before, after = np.append(np.inf, intervals), np.append(intervals, np.inf)
    linked = before < _LINKED
    seeds = ventricular & linked & np.append(False, ventricular[:-1])
    seed = np.maximum.accumulate(np.where(seeds, places, -1))
    # Only these can follow, which saves comparing the shapes of all.
    possible = linked & (ventricular | (likeness < 1 - _MARGIN))
    beats = np.flatnonzero(seed > np.maximum.accumulate(np.where(possible, -1, places)))
    alike = np.maximum(*(np.vecdot(shapes[beats], shapes[seed[beats] - by]) for by in (0, 1)))
    followers[beats] = alike > np.maximum(_ALIKE, likeness[beats] + _MARGIN)
    between = np.append(False, seeds[:-1]) & np.append(ventricular[1:], False) & (after < _LINKED)
    followers |= between & (np.minimum(before, after) < TACHYCARDIA_RR) & (likeness < _DIFFERENT)
    unbroken = (followers | ventricular) & linked
    return np.asarray(seed > np.maximum.accumulate(np.where(unbroken, -1, places)))


def _in_artefact(
    first: NDArray[np.intp], last: NDArray[np.intp], found: NDArray[np.bool_], glance: Glance
) -> NDArray[np.bool_]:
    """The beats in those of the runs that are brief, and that look more like artefact."""
    brief = last - first <= _BRIEF
    inside, counts = within(first[brief], last[brief], len(found)), (last - first)[brief]
    if len(beats := np.flatnonzero(inside)):
        seen, starts = glance(beats), counts.cumsum() - counts
        doubt = np.add.reduceat(seen[:, ARTEFACT] - seen[:, VF] - seen[:, VT], starts) / counts
        grown = np.add.reduceat(found[beats], starts) < SHORTEST_RUN
        inside[beats] = (doubt > np.where(grown, _DOUBT_IF_GROWN, _DOUBT)).repeat(counts)
    return inside
