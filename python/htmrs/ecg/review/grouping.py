"""Gathering all of a recording's beats into families, as a node learns its coincidences."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs import kernels
from htmrs.ecg.neighbours import Floats

_DISTANCE, _WIDENING = 0.4, 1.1
_MOST_FAMILIES_A_LABEL = 48


@dataclass(frozen=True, eq=False)
class Family:
    """Beats of like shape and timing. Both attributes index the review's annotation."""

    beats: NDArray[np.intp]
    """In order of time."""
    typical: int

    def __len__(self) -> int:
        return len(self.beats)

    def __repr__(self) -> str:
        return f"Family({len(self)} beats like beat {self.typical})"


def gather(codes: Floats, labels: NDArray[np.intp]) -> list[Family]:
    """Families, largest first. Beats to which the model gave different `labels` never share one."""
    families = []
    for label in np.unique(labels):
        beats = np.flatnonzero(labels == label)
        own = codes[beats]
        # The most ordinary beats go first, so that they found the families.
        ordered, distance = own[np.argsort(_from_centre(own), kind="stable")], _DISTANCE
        while True:
            founders = kernels.learn_coincidences(ordered, distance, _MOST_FAMILIES_A_LABEL + 1)
            if len(founders) <= _MOST_FAMILIES_A_LABEL:
                break
            distance *= _WIDENING
        nearest, _ = kernels.nearest(own, founders)
        for founder in np.unique(nearest):
            members = beats[nearest == founder]
            families.append(Family(members, int(members[_from_centre(codes[members]).argmin()])))
    return sorted(families, key=len, reverse=True)


def _from_centre(codes: Floats) -> Floats:
    distances: Floats = kernels.nearest(codes, codes.mean(axis=0, keepdims=True))[1]
    return distances
