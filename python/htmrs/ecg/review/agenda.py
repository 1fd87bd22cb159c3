"""The order in which a review offers a recording's episodes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg import stretches
from htmrs.ecg.annotation import Episode
from htmrs.ecg.rhythm.marks import Marks

# What can kill, then what is treated, then what may hide either.
SERIOUSNESS = (
    "vf", "asystole", "vt", "af", "svt", "idioventricular",
    "unreadable", "paced", "bigeminy", "trigeminy", "other", "sinus",
)  # fmt: skip
_RANKS = {name: rank for rank, name in enumerate(SERIOUSNESS)}


def confirmed(episodes: Sequence[Episode], marks: Marks, fs: float) -> NDArray[np.bool_]:
    """Which episodes are marked from end to end."""
    edges = np.rint([*(episode.start_s * fs for episode in episodes), episodes[-1].stop_s * fs])
    marked = np.vstack([stretches.union(marks.spans), [-1, -1]])
    around = marked[marked[:-1, 0].searchsorted(edges[:-1], "right") - 1]
    return np.asarray(around[:, 1] >= edges[1:])


def ranked(episodes: Sequence[Episode], done: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The most serious rhythm first, and those that are `done` last.

    Within a rhythm the longest leads, since a report names it. The others follow by their doubt.
    """
    rows = [(_RANKS[episode.name], episode.duration, episode.probability) for episode in episodes]
    ranks, seconds, probabilities = np.array(rows).T
    longest = np.zeros(len(SERIOUSNESS))
    np.maximum.at(longest, ranks.astype(int), seconds)
    return np.lexsort((-seconds, probabilities, seconds < longest[ranks.astype(int)], ranks, done))
