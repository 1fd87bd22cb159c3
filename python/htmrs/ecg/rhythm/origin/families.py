"""The largest families of a strip's beats, and the timing of each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs import kernels
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import QRS, Strip
from htmrs.ecg.features.waves import levelled

# Between QRS complexes of length 1, these distances are correlations of 0.9 and 0.8. Empirical.
_TIGHT, _LOOSE = 0.45, 0.63
# Limits on time: the beats that found families, the founders, and the families of a strip.
_SAMPLE, _FOUNDERS, _FAMILIES = 400, 32, 6
# A shape that fewer beats than this share have is left to the beat model.
_RAREST = 0.004
# The median of so many beats is clean enough.
_TYPICAL = 7
_SHORTEST_RR = 0.01


@dataclass(frozen=True)
class Family:
    """Beats with one shape of QRS complex. They count from the start of their strip.

    Attributes:
        beats: All of them, ascending.
        typical: A few that lie close together, so that one read of the recording gets them.
        spread: Their median distance from their mean shape, where shapes have length 1.
        rr: The median seconds before one of them.
        irregularity: The median of their `rr_changes`.
    """

    beats: NDArray[np.intp]
    typical: NDArray[np.intp]
    spread: float
    rr: float
    irregularity: float


def find_families(strip: Strip) -> list[Family]:
    """The largest is first."""
    return families_of(qrs_shapes(strip), strip.rr)


def families_of(shapes: Floats, rr: Floats) -> list[Family]:
    """The same from a strip's `qrs_shapes` and intervals."""
    sample = shapes[:: -(-len(shapes) // _SAMPLE)]
    nearest, _ = kernels.nearest(sample, kernels.learn_coincidences(sample, _TIGHT, _FOUNDERS))
    largest = np.argsort(-np.bincount(nearest), kind="stable")[:_FAMILIES]
    means = _unit((nearest == largest[:, None]).astype(np.float32) @ sample)
    squared = np.vecdot(shapes, shapes) + np.vecdot(means, means)[:, None] - 2 * means @ shapes.T
    distances = np.sqrt(squared.clip(0))
    numbers, distance = distances.argmin(axis=0), distances.min(axis=0)
    changes, families = rr_changes(rr), []
    for number in range(len(means)):
        beats = np.flatnonzero((numbers == number) & (distance < _LOOSE))
        if len(beats) > _RAREST * len(shapes):
            families.append(
                Family(
                    beats,
                    _typical(beats, distance[beats]),
                    _middle(distance[beats], 0),
                    max(_middle(rr[beats], 1), _SHORTEST_RR),
                    _middle(changes[beats], 0.1),
                )
            )
    return sorted(families, key=lambda family: -len(family.beats))


def rr_changes(rr: Floats) -> Floats:
    """The size of the log ratio of the intervals before and after each beat, or NaN."""
    # Two marks on one complex can be centred in the wrong order.
    changes: Floats = np.abs(np.diff(np.log(rr.clip(_SHORTEST_RR)), append=np.float32("nan")))
    return changes


def qrs_shapes(strip: Strip) -> Floats:
    """A row of length 1 for each beat, so that their products are correlations."""
    complexes = levelled(strip.segments[..., QRS])
    # Levelling spreads a gap over the whole complex.
    complexes[np.isnan(complexes[..., 0])] = 0
    return _unit(complexes.reshape(len(complexes), -1))


def _unit(rows: Floats) -> Floats:
    scaled: Floats = rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-6)
    return scaled


def _typical(beats: NDArray[np.intp], distances: Floats) -> NDArray[np.intp]:
    """The successive members that are both close in time and near their mean shape."""
    if len(beats) <= _TYPICAL:
        return beats
    spans = beats[_TYPICAL - 1 :] - beats[: 1 - _TYPICAL]
    first = (spans * np.convolve(distances + 0.1, np.ones(_TYPICAL), "valid")).argmin()
    return beats[first : first + _TYPICAL]


def _middle(values: Floats, otherwise: float) -> float:
    known = np.sort(values[np.isfinite(values)])
    return float(known[len(known) // 2]) if len(known) else otherwise
