"""Choosing which pictures to label."""

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import checks
from htmrs.networks.image.network import Network
from htmrs.networks.image.pictures import PictureInput, Pictures

# Larger sets are narrowed down a part at a time, so that memory stays bounded.
_PART = 20_000


def select_examples(X: PictureInput, n: int, *, random_state: int | None = 0) -> NDArray[np.intp]:
    """The indices of the `n` pictures most worth labelling, best first.

    They are chosen so that every picture, of a rare form too, looks like one of them to a network
    that has learned from the unlabelled pictures.

    `X` holds pictures as `Network` takes them. Returns indices into it, shaped (n,).
    """
    pictures = Pictures(X)
    n = checks.whole(n, "n", most=min(len(pictures), _PART // 2))
    seed = checks.seed(random_state)
    hierarchy = Network(random_state=seed).fit(X)._model.levels

    def best(indices: NDArray[np.intp]) -> NDArray[np.intp]:
        return indices[hierarchy.select(pictures.stacks(indices), min(n, len(indices)), seed)]

    candidates = np.random.default_rng(seed).permutation(len(pictures))
    while len(candidates) > _PART:
        parts = np.array_split(candidates, -(-len(candidates) // _PART))
        candidates = np.concatenate([best(part) for part in parts])
    return best(candidates)
