"""Finding the channels that tell the classes apart, so that the others cannot drown them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.networks.branch import Branch

# Evidence counts in standard deviations of what chance gives, which passes this 1 time in 4,000.
_SIGNIFICANT = 3.5
# Fewer channels must have this many times the joint evidence of all. Empirical.
_GAIN = 1.25


def evidence(
    beliefs: NDArray[np.float32], branches: Sequence[Branch], channels: int, labels: NDArray[Any]
) -> NDArray[np.float32]:
    """For each channel, how much more alike its beliefs are within a class than across classes.

    This is the two-sample test of Chen & Qin (2010), for the class that stands out most. `beliefs`
    has a row for each label, from branches that each grade or group every channel on its own.
    """
    widths = [channels * b.cells * (b.groups + (b.sense == "shape")) for b in branches]
    parts = np.split(beliefs - beliefs.mean(axis=0), np.cumsum(widths)[:-1], axis=1)
    by_channel = np.concatenate([part.reshape(len(labels), channels, -1) for part in parts], axis=2)
    members = (labels[:, None] == np.unique(labels)).astype(np.float32)
    members -= members.mean(axis=0)

    def strongest(of_channel: NDArray[np.float32]) -> Any:
        gram = of_channel @ of_channel.T
        np.fill_diagonal(gram, 0)
        variance = 2 * (members**2 * (gram**2 @ members**2)).sum(axis=0)
        return ((members * (gram @ members)).sum(axis=0) / np.sqrt(variance + 1e-30)).max()

    return np.array([*map(strongest, by_channel.swapaxes(0, 1))])


def shortlists(evidences: Iterable[NDArray[np.float32]]) -> list[tuple[int, ...]]:
    """Sets of channels worth trying alone: all that tell, and those that tell most together."""
    each = np.max([*evidences], axis=0)
    ranked, relevant = np.argsort(-each, kind="stable"), int((each > _SIGNIFICANT).sum())
    together = np.cumsum(each[ranked]) / np.sqrt(1 + np.arange(len(each)))
    counts = dict.fromkeys([relevant, int(together.argmax()) + 1] if relevant else [])
    better = [n for n in counts if n < len(each) and together[n - 1] > _GAIN * together[-1]]
    return [tuple(sorted(ranked[:count].tolist())) for count in better]
