"""The query strategy: choosing the beats whose labels would teach most."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.beats.adapter import similarity
from htmrs.ecg.features.neighbours import Floats

# These bound the work, so that a suggestion takes as long on a day as on an hour.
_CANDIDATES, _MOST_PLANNED, _MOST_REMEMBERED = 300, 100, 256
# The model may be wrong where it is sure, so a large family is worth a look all the same.
_LEAST_DOUBT = 0.004
# How much a label leaves open about beats just like it, against 1 with no label. This and the
# least doubt were chosen on training records.
_NOISE = 0.6


def query(
    embeddings: Floats,
    probabilities: Floats,
    unlabelled: NDArray[np.intp],
    answered: NDArray[np.intp],
    count: int,
) -> NDArray[np.intp]:
    """Up to `count` of the `unlabelled` beats, best first.

    Each is doubtful itself, and settles most about the other doubtful beats, beyond what the
    `answered` beats and the earlier choices settle.
    """
    # Column by column, because numpy is slow along short rows.
    doubt = 1 + _LEAST_DOUBT - reduce(np.maximum, probabilities.T)[unlabelled].astype(np.float64)
    drawn, weights = _sample(doubt)
    candidates, known = embeddings[unlabelled[drawn]], embeddings[answered[-_MOST_REMEMBERED:]]
    told = similarity(known, candidates)
    among_known = similarity(known, known) + _NOISE * np.eye(len(known))
    covariance = similarity(candidates, candidates) - told.T @ np.linalg.solve(among_known, told)

    keenness, planned = doubt[drawn] ** 2, np.empty(min(count, len(drawn), _MOST_PLANNED), np.intp)
    for turn in range(len(planned)):
        variance = covariance.diagonal() + _NOISE
        gains = keenness * (weights @ covariance**2) / variance
        gains[planned[:turn]] = -1
        planned[turn] = best = gains.argmax()
        covariance -= np.outer(covariance[best], covariance[best] / variance[best])
    chosen = drawn[planned]
    if count > len(chosen):
        others = np.argsort(-doubt, kind="stable")
        chosen = np.append(chosen, others[~np.isin(others, chosen)])[:count]
    return unlabelled[chosen]


def _sample(doubt: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Beats drawn in proportion to their doubt, and how much doubt each stands for."""
    chances = doubt
    for _ in range(6):
        chances = np.minimum(1, chances / chances.sum() * _CANDIDATES)
    drawn = np.flatnonzero(np.diff(np.floor(chances.cumsum() + 0.5), prepend=0))
    return drawn, doubt[drawn] / chances[drawn]
