"""The rhythms that are plain rules over labelled beats, and their precedence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import RHYTHMS, Episode
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_mean, running_median
from htmrs.ecg.stretches import runs_of

# As Holter reports define them: three beats make a run, three cycles make bigeminy or trigeminy,
# and over 100 a minute is tachycardia.
SHORTEST_RUN, _FEWEST_CYCLES, TACHYCARDIA_RR = 3, 3, 0.6
# A run's rate is also taken over each part of up to this many beats.
_PART_BEATS = 6
# "Most beats are paced" is judged over about ten seconds.
_PACED_BEATS = 11
# 220 a minute, the highest that exercise brings, and 25.
_FASTEST_SINUS_RR, _SLOWEST_SINUS_RR = 60 / 220, 60 / 25
_NAMES = list(RHYTHMS)
_NUMBER = {name: number for number, name in enumerate(_NAMES)}


class Beats(NamedTuple):
    """A value for each beat, in order of time."""

    times: NDArray[np.float64]
    rr: Floats
    """The seconds since the beat before, or NaN."""
    aami: NDArray[np.str_]
    certainty: Floats
    """The probability of that class."""
    af: Floats
    """The probability that the atria fibrillate or flutter."""
    sinus: Floats
    """The probability of a sinus origin, if they do not."""


def find_episodes(
    beats: Beats, overlays: Sequence[Episode], duration: float
) -> tuple[Episode, ...]:
    """Episodes that cover `duration` seconds once. The `overlays` are in order, and all win."""
    edges = np.array([(over.start_s, over.stop_s) for over in overlays]).reshape(-1)
    if not len(beats.times):
        starts, numbers = np.zeros(1), np.array([_NUMBER["unreadable"]])
        probability = np.ones(0, np.float32)
    else:
        numbers, probability = _by_beat(beats)
        changes = np.flatnonzero(np.diff(numbers)) + 1
        starts = np.append(0, (beats.times[changes - 1] + beats.times[changes]) / 2)
        numbers = numbers[np.append(0, changes)]
        starts = _moved_to(edges, starts, beats.times, changes)
        if overlays:
            probability[edges.searchsorted(beats.times, "right") % 2 == 1] = 1
    cuts = np.unique(np.concatenate([starts, edges, [duration]]).clip(0, duration))
    inside, overlay = np.divmod(edges.searchsorted(cuts[:-1], "right"), 2)[::-1]
    numbers = numbers[starts.searchsorted(cuts[:-1], "right") - 1]
    certainties = np.ones(len(numbers))
    for piece in np.flatnonzero(inside):
        over = overlays[overlay[piece]]
        numbers[piece], certainties[piece] = _NUMBER[over.name], over.probability
    kept = np.flatnonzero(np.diff(numbers, prepend=-1))
    cuts = np.append(cuts[kept], duration)
    rates, means = _rates(beats, cuts), _means(beats.times, probability, cuts)
    means = np.where(np.isnan(means), certainties[kept], means)
    rows = zip(
        *(x.tolist() for x in (numbers[kept], cuts[:-1], cuts[1:], rates, means)), strict=True
    )
    return tuple(
        Episode(_NAMES[number], start, stop, rate if rate > 0 else None, min(mean, 1.0))
        for number, start, stop, rate, mean in rows
    )


def plausibly_sinus(rr: Floats) -> Floats:
    """1 where the local rate is one that a sinus node can have, and else 0."""
    local = running_median(np.nan_to_num(rr, nan=0.8), 7)
    return ((local > _FASTEST_SINUS_RR) & (local < _SLOWEST_SINUS_RR)).astype(np.float32)


def mostly_paced(aami: NDArray[np.str_]) -> NDArray[np.bool_]:
    """Whether most of the beats around each are paced."""
    if not (paced := aami == "Q").any():
        return np.asarray(paced)
    return np.asarray(running_mean(paced, _PACED_BEATS) > 0.5)


def in_runs(ectopic: NDArray[np.bool_], rr: Floats) -> NDArray[np.bool_]:
    """Which of the `ectopic` beats are in a run, at any rate."""
    fast, slow = _runs(ectopic, rr)
    return fast | slow


def with_fusion(
    ventricular: NDArray[np.bool_], fused: NDArray[np.bool_], rr: Floats
) -> NDArray[np.bool_]:
    """The V beats, and the F beats that are in an unbroken row with enough of them for a run."""
    if not fused.any():
        return ventricular
    first, last = rows_of(ventricular | fused, rr)
    count = np.append(0, ventricular.cumsum())
    enough = count[last] - count[first] >= SHORTEST_RUN
    return np.asarray(ventricular | within(first[enough], last[enough], len(rr)))


def within(starts: NDArray[np.intp], stops: NDArray[np.intp], count: int) -> NDArray[np.bool_]:
    """Which of `count` places lie in any of these ranges."""
    steps = np.bincount(starts, minlength=count + 1) - np.bincount(stops, minlength=count + 1)
    inside: NDArray[np.bool_] = steps.cumsum()[:count] > 0
    return inside


def _by_beat(beats: Beats) -> tuple[NDArray[np.intp], Floats]:
    """Each beat's rhythm and its probability. A later rule overrules an earlier one."""
    count, ventricular = len(beats.times), beats.aami == "V"
    numbers = np.where(beats.sinus >= 0.5, _NUMBER["sinus"], _NUMBER["other"])
    probability = np.maximum(beats.sinus, 1 - beats.sinus) * (1 - beats.af)

    def rule(name: str, where: NDArray[np.bool_], certainty: Floats = beats.certainty) -> None:
        numbers[where], probability[where] = _NUMBER[name], certainty[where]

    fast_atrial, slow_atrial = _runs(beats.aami == "S", beats.rr)
    or_fused = with_fusion(ventricular, beats.aami == "F", beats.rr)
    fast_ventricular, slow_ventricular = _runs(or_fused, beats.rr)
    rule("other", slow_atrial)
    rule("trigeminy", within(*_cycles(ventricular, beats.rr, 3), count))
    rule("bigeminy", within(*_cycles(ventricular, beats.rr, 2), count))
    rule("svt", fast_atrial)
    rule("paced", mostly_paced(beats.aami))
    rule("af", beats.af > 0.5, beats.af)
    rule("idioventricular", slow_ventricular)
    rule("vt", fast_ventricular)
    return numbers, probability


def rows_of(beats: NDArray[np.bool_], rr: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The ranges in which enough of these `beats` for a run follow each other."""
    first, last = runs_of(beats[:-1] & beats[1:] & np.isfinite(rr[1:])).T
    long = last - first + 1 >= SHORTEST_RUN
    return first[long], last[long] + 1


def _runs(ectopic: NDArray[np.bool_], rr: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The beats in fast runs of `ectopic` beats, and those in slow ones.

    A run that is slow as a whole may have fast parts. What is left beside them is a slow run only
    if it is long enough for one.
    """
    first, last = rows_of(ectopic, rr)
    in_run = within(first, last, len(rr))
    if not len(first):
        return in_run, in_run
    elapsed, beats = np.nan_to_num(rr).cumsum(dtype=np.float64), np.flatnonzero(in_run)
    run = first.searchsorted(beats, "right") - 1
    part_stops = beats[:, None] + np.arange(SHORTEST_RUN, _PART_BEATS + 1)
    fits = part_stops <= last[run, None]
    starts = np.append(first, beats.repeat(fits.sum(axis=1)))
    stops = np.append(last, part_stops[fits])
    # Intervals are float32, and exactly 100 a minute is not over it.
    quick = (elapsed[stops - 1] - elapsed[starts]) / (stops - 1 - starts) < TACHYCARDIA_RR - 1e-6
    slow = within(*rows_of(in_run & ~within(starts[quick], stops[quick], len(rr)), rr), len(rr))
    return in_run & ~slow, slow


def _cycles(
    ventricular: NDArray[np.bool_], rr: Floats, period: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The ranges of beats, from a V beat to a V beat, in which every `period`th is one."""
    at, breaks = np.flatnonzero(ventricular), np.isnan(rr).cumsum()
    first, last = runs_of((np.diff(at) == period) & (np.diff(breaks[at]) == 0)).T
    enough = last - first + 1 >= _FEWEST_CYCLES
    return at[first[enough]], at[last[enough]] + 1


def _moved_to(
    edges: NDArray[np.float64],
    starts: NDArray[np.float64],
    times: NDArray[np.float64],
    changes: NDArray[np.intp],
) -> NDArray[np.float64]:
    """A change of rhythm at an overlay happens at its edge, and leaves no sliver without a beat."""
    following = np.append(edges, np.inf)[edges.searchsorted(times[changes - 1], "right")]
    return np.append(0, np.where(following <= times[changes], following, starts[1:]))


def _rates(beats: Beats, cuts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Beats a minute between each two `cuts`, from the intervals that lie wholly there."""
    rr = beats.rr.astype(np.float64)
    first = beats.times.searchsorted(cuts)
    rr[first[first < len(rr)]] = np.nan
    return 60 / _means(beats.times, rr, cuts)


def _means(
    times: NDArray[np.float64], values: NDArray[np.floating], cuts: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The mean of the known `values` between each two `cuts`, or NaN."""
    known = np.isfinite(values)
    places = times[known].searchsorted(cuts)
    sums = np.diff(np.append(0, values[known].cumsum(dtype=np.float64))[places])
    counts = np.diff(places)
    return np.where(counts > 0, sums / counts.clip(1), np.nan)
