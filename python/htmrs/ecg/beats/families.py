"""Clustering beats into families, as a node learns its coincidences."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from htmrs import kernels
from htmrs.ecg.features.neighbours import Floats

# The largest families stay tight, and the odd beats left over form a few looser ones a round.
# These bound the work, and keep the families few enough to look through.
_MOST_FOUNDERS, _TIGHT_FAMILIES, _LOOSE_FAMILIES, _WIDENING = 256, 24, 8, 1.2


def cluster(
    patterns: Floats, ranked: NDArray[np.intp], distance: float
) -> Iterator[NDArray[np.intp]]:
    """The rows of `patterns` in each family: the tight families first, and those by size.

    `ranked` has the rows to cluster, the most typical first, so that those found the families. A
    tight family's members lie within `distance` of its founder.
    """
    left, room = ranked, _TIGHT_FAMILIES
    while len(left):
        candidates = patterns[left]
        founders = kernels.learn_coincidences(candidates, distance, _MOST_FOUNDERS)
        nearest, squared = kernels.nearest(candidates, founders)
        close = squared <= distance**2
        largest = np.argsort(-np.bincount(nearest[close]), kind="stable")[:room]
        yield from (np.sort(left[close & (nearest == founder)]) for founder in largest)
        left = left[~(close & np.isin(nearest, largest))]
        distance, room = distance * _WIDENING, _LOOSE_FAMILIES
