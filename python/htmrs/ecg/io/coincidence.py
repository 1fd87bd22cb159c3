"""Whether two series of beats are those of one heart at one time."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.detection import Chunk

Times = NDArray[np.float64]

# A trace is clear if this share of its beats are credible and have a neighbour's shape.
_CLEAR, _CREDIBLE, _ALIKE = 0.85, 3, 0.95
# And if it falls to this share of their height between them, which periodic interference does not.
_CALM = 0.25
# In seconds, as in ANSI/AAMI EC57. In a fast rhythm any mark lies that near to a beat, so there it
# is this share of an RR interval. Unrelated beats then coincide 40% of the time at most.
_NEAR, _NEAR_SHARE = 0.15, 0.2
_COINCIDING = 0.55
# Fewer beats may miss by chance.
_FEWEST = 6


def clear_beats(found: Chunk) -> Times:
    """The seconds of the beats that were `found`; none if the trace may hide other beats."""
    beats = found.evidence
    sure = (beats["correlation"] > _ALIKE) & (beats["credibility"] > _CREDIBLE)
    sure &= beats["floor"] < _CALM * beats["height"]
    is_clear = sure.sum() > _CLEAR * len(sure) and not len(found.unreadable)
    return found.r_peaks / found.fs if is_clear else np.empty(0)


def distances(ours: Times, theirs: Times) -> Times:
    """From each of `ours` to the nearest of `theirs`, which ascend."""
    padded = np.r_[-np.inf, theirs, np.inf]
    after = padded.searchsorted(ours)
    return np.asarray(np.minimum(ours - padded[after - 1], padded[after] - ours))


def are_apart(stretches: list[tuple[Times, Times]]) -> bool:
    """Whether two series plainly miss each other, given both within each of some `stretches`.

    Either may lack many of the other's beats, so it is enough that one lies on the other.
    """
    hits, counts = np.zeros(2), np.zeros(2)
    for pair in stretches:
        if min(map(len, pair)) > 1:
            near = min(_NEAR, _NEAR_SHARE * min(np.median(np.diff(times)) for times in pair))
            hits += [np.sum(distances(*way) <= near) for way in (pair, pair[::-1])]
            counts += list(map(len, pair))
    return bool(counts.min() >= _FEWEST and (hits < _COINCIDING * counts).all())
