"""Ablations of the sequence memories: a first-order Markov chain, and counts of symbols."""

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from htmrs.ecg.rhythm.rr_memories import Memory
from htmrs.networks.sequence_memory import SequenceMemory


class MarkovChain:
    """Learns one run of symbols 0, 1, 2 and so on, with half a count added to each transition."""

    def __init__(self, _max_states: int, /, *, horizon: float = np.inf) -> None:
        self._kept = 1 - 1 / horizon

    def run(self, symbols: NDArray[np.intp]) -> NDArray[np.float64]:
        """The surprise at each symbol, from the counts before it, which fade over the horizon."""
        kinds, contexts = symbols.max(initial=0) + 1, self._contexts(symbols)
        self._counts, bits = np.full((kinds, kinds), 0.5), np.empty(len(symbols))
        for context in np.unique(contexts):
            seen = np.eye(kinds)[symbols[contexts == context]]
            after = signal.lfilter([1], [1, -self._kept], seen, axis=0) + 0.5
            before, self._counts[context] = after - seen, after[-1]
            bits[contexts == context] = np.log2(before.sum(axis=1) / before[seen > 0])
        return bits

    def surprise(self, symbols: NDArray[np.intp]) -> NDArray[np.float64]:
        unseen = max(symbols.max() + 1 - len(self._counts), 0)
        counts = np.pad(self._counts, (0, unseen), constant_values=0.5)
        bits: NDArray[np.float64] = np.log2(counts.sum(axis=1, keepdims=True) / counts)
        return bits[self._contexts(symbols), symbols]

    def _contexts(self, symbols: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.roll(symbols, 1)


class SymbolCounts(MarkovChain):
    def _contexts(self, symbols: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.zeros_like(symbols)


HTM = "sequence memories"
MEMORIES: dict[str, type[Memory]] = {
    HTM: SequenceMemory,
    "first-order chain": MarkovChain,
    "no sequence": SymbolCounts,
}
