"""The families that a review offers: all of a recording's beats, clustered by embedding."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs import kernels
from htmrs.ecg.beats.families import cluster
from htmrs.ecg.features.neighbours import Floats

# Between embeddings. It was chosen on training records.
_DISTANCE = 0.4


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


def gather(embeddings: Floats, labels: NDArray[np.intp]) -> list[Family]:
    """Families, largest first. Beats to which the model gave different `labels` never share one."""
    families = []
    for label in np.unique(labels):
        beats = np.flatnonzero(labels == label)
        ranked = beats[np.argsort(_from_centre(embeddings[beats]), kind="stable")]
        for members in cluster(embeddings, ranked, _DISTANCE):
            typical = members[_from_centre(embeddings[members]).argmin()]
            families.append(Family(members, int(typical)))
    return sorted(families, key=len, reverse=True)


def _from_centre(embeddings: Floats) -> Floats:
    distances: Floats = kernels.nearest(embeddings, embeddings.mean(axis=0, keepdims=True))[1]
    return distances
