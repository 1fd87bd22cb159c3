"""Finding the nodes and channels that tell the classes apart, lest the others drown them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Evidence counts in standard deviations of what chance gives, which passes this 1 time in 4,000.
_SIGNIFICANT = 3.5
# Fewer channels must have this many times the joint evidence of all. Empirical.
_GAIN = 1.25


def favours(
    departures: NDArray[np.float32], numbers: NDArray[np.uint32], pools: list[int], nodes: list[int]
) -> NDArray[np.float32]:
    """Factors on the say of each pool's motifs: the share of their variance that classes explain.

    `departures` is shaped (n, pools, channels, motifs). Runs of so many `pools`, and of the motifs
    of `nodes`, have one factor in all channels. More would fit chance, and flatter the examples
    that the top node leaves out.
    """
    shape, departures = departures.shape[1:], departures.reshape(len(numbers), -1)
    members = (np.unique(numbers)[:, None] == numbers).astype(np.float32)
    sums, counts = members @ departures, members.sum(axis=1, keepdims=True)
    of_mean = sums.sum(axis=0) ** 2 / len(numbers)
    between = (sums**2 / counts).sum(axis=0) - of_mean
    total = np.einsum("nb,nb->b", departures, departures) - of_mean
    both = np.reshape([between, total], (2, *shape)).sum(axis=2)
    for axis, sizes in ((1, pools), (2, nodes)):
        both = np.add.reduceat(both, np.cumsum(sizes) - sizes, axis=axis)
    shares = (both[0] / both[1].clip(1e-3)).clip(1e-3, 1)
    return np.asarray(shares.repeat(pools, axis=0).repeat(nodes, axis=1))


def evidence(beliefs: NDArray[np.float32], labels: NDArray[Any]) -> NDArray[np.float32]:
    """For each channel, how much more alike its beliefs are within a class than across classes.

    This is the two-sample test of Chen & Qin (2010), for the class that stands out most. `beliefs`
    is shaped (labels, any, channels, ...).
    """
    members = (labels[:, None] == np.unique(labels)).astype(np.float32)
    members -= members.mean(axis=0)

    def strongest(of_channel: NDArray[np.float32]) -> Any:
        centred = (of_channel - of_channel.mean(axis=0)).reshape(len(labels), -1)
        gram = centred @ centred.T
        np.fill_diagonal(gram, 0)
        variance = 2 * (members**2 * (gram**2 @ members**2)).sum(axis=0)
        return ((members * (gram @ members)).sum(axis=0) / np.sqrt(variance + 1e-30)).max()

    return np.array([*map(strongest, np.moveaxis(beliefs, 2, 0))])


def shortlists(each: NDArray[np.float32]) -> list[tuple[int, ...]]:
    """Sets of channels worth trying alone: all that tell, and those that tell most together."""
    ranked, relevant = np.argsort(-each, kind="stable"), int((each > _SIGNIFICANT).sum())
    together = np.cumsum(each[ranked]) / np.sqrt(1 + np.arange(len(each)))
    counts = dict.fromkeys([relevant, int(together[:relevant].argmax()) + 1] if relevant else [])
    better = [n for n in counts if n < len(each) and together[n - 1] > _GAIN * together[-1]]
    return [tuple(sorted(ranked[:count].tolist())) for count in better]
