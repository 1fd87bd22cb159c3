"""Ablations of the sequence memories: counts of symbols, and a first-order Markov chain."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.rhythm.rr_memories import Memory, new_memory

# More than any alphabet of RR intervals has.
_SYMBOLS = 64


class MarkovChain:
    """Of order 0 or 1, with half a count added to each transition."""

    def __init__(self, order: int) -> None:
        self._order, self._counts = order, np.full((_SYMBOLS, _SYMBOLS), 0.5)

    def run(self, symbols: NDArray[np.intp]) -> None:
        np.add.at(self._counts, (self._contexts(symbols), symbols), 1)

    def surprise(self, symbols: NDArray[np.intp]) -> NDArray[np.float64]:
        bits: NDArray[np.float64] = np.log2(self._counts.sum(axis=1, keepdims=True) / self._counts)
        return bits[self._contexts(symbols), symbols]

    def _contexts(self, symbols: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.roll(symbols, 1) * self._order


HTM = "sequence memories"
MEMORIES: dict[str, Callable[[], Memory]] = {
    HTM: new_memory,
    "first-order chain": partial(MarkovChain, 1),
    "no sequence": partial(MarkovChain, 0),
}
