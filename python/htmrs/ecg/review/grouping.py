"""Gathering all of a recording's beats into families, as a node learns its coincidences."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs import kernels
from htmrs.ecg.features.neighbours import Floats

_DISTANCE, _WIDENING = 0.4, 1.2
_MOST_FOUNDERS, _TIGHT_FAMILIES, _LOOSE_FAMILIES = 256, 24, 8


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
        # The most ordinary beats go first, so that they found the families.
        left = beats[np.argsort(_from_centre(codes[beats]), kind="stable")]
        # The largest families stay tight, and the odd beats left over form a few looser ones.
        distance, room = _DISTANCE, _TIGHT_FAMILIES
        while len(left):
            own = codes[left]
            nearest, squared = kernels.nearest(
                own, kernels.learn_coincidences(own, distance, _MOST_FOUNDERS)
            )
            close = squared <= distance**2
            largest = np.argsort(-np.bincount(nearest[close]), kind="stable")[:room]
            for founder in largest:
                members = np.sort(left[close & (nearest == founder)])
                families.append(
                    Family(members, int(members[_from_centre(codes[members]).argmin()]))
                )
            left = left[~(close & np.isin(nearest, largest))]
            distance, room = distance * _WIDENING, _LOOSE_FAMILIES
    return sorted(families, key=len, reverse=True)


def _from_centre(codes: Floats) -> Floats:
    distances: Floats = kernels.nearest(codes, codes.mean(axis=0, keepdims=True))[1]
    return distances
