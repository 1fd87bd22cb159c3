"""The families that a review offers: all of a recording's beats, clustered by embedding."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial import distance

from htmrs import kernels
from htmrs.ecg.beats.families import cluster
from htmrs.ecg.features.neighbours import Floats

# Between embeddings, and between the centres of families that merge. Chosen on training records.
_DISTANCE, _NEAR_DUPLICATE = 0.4, 0.35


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
        for members in _merged(embeddings, list(cluster(embeddings, ranked, _DISTANCE))):
            typical = members[_from_centre(embeddings[members]).argmin()]
            families.append(Family(members, int(typical)))
    return sorted(families, key=len, reverse=True)


def _merged(embeddings: Floats, clusters: list[NDArray[np.intp]]) -> list[NDArray[np.intp]]:
    """Clusters become one where all their centres are close, so no chain joins unlike ones."""
    if len(clusters) < 2:
        return clusters
    centres = np.array([embeddings[members].mean(axis=0) for members in clusters])
    sizes = np.array([len(members) for members in clusters])
    # The centre of a few beats is known less well, so it may lie farther off.
    slack = 1 + np.minimum.outer(sizes, sizes)[np.triu_indices(len(sizes), 1)] ** -0.5
    tree = hierarchy.linkage(distance.pdist(centres) / slack, "complete")
    groups = hierarchy.fcluster(tree, _NEAR_DUPLICATE, "distance")
    parts = (np.flatnonzero(groups == group) for group in np.unique(groups))
    return [np.sort(np.concatenate([clusters[part] for part in own])) for own in parts]


def _from_centre(embeddings: Floats) -> Floats:
    distances: Floats = kernels.nearest(embeddings, embeddings.mean(axis=0, keepdims=True))[1]
    return distances
