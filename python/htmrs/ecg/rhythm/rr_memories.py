"""Sequence memories of RR intervals: one for fibrillation, one for sinus rhythm, one for ectopy.

The rhythm whose memory is least surprised by some intervals is the one that they speak for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats, shifted
from htmrs.ecg.filters import running_median
from htmrs.networks.sequence_memory import SequenceMemory

FIBRILLATION, SINUS, ECTOPY = RHYTHMS = range(3)
ALPHABETS = 2
BLOCK = 4
"""Features are taken once in this many beats, since a rhythm changes slowly."""

# The grades, windows and scales here were chosen on half of ltafdb, and a third each of vitaldb and
# nsr2db.
# This many states keep the model small. They suit alphabets of a dozen symbols: with 35, or with a
# third of the states, a memory forgets so much that it predicts worse than a Markov chain.
_STATES = 2800
# Differences of logarithms, so about 2% to 45%.
_CHANGES = np.array([0.02, 0.06, 0.12, 0.22, 0.38])
# No single interval counts for more bits than this, since it may be a missed or a false beat.
_MOST_BITS = 4


class Memory(Protocol):
    """As much of a `SequenceMemory` as is needed, so that an ablation can stand in for one."""

    def run(self, symbols: NDArray[np.intp], /) -> object: ...
    def surprise(self, symbols: NDArray[np.intp], /) -> NDArray[np.float64]: ...


def new_memory() -> SequenceMemory:
    return SequenceMemory(_STATES)


@dataclass(frozen=True)
class RRMemories:
    memories: Sequence[Sequence[Memory]]
    """For each alphabet, one for each of `RHYTHMS`."""

    @classmethod
    def learn(
        cls,
        stretches: Sequence[tuple[Floats, NDArray[np.intp]]],
        memory: Callable[[], Memory] = new_memory,
    ) -> Self:
        """From shuffled stretches of log RR intervals, with each interval's rhythm or -1."""
        rhythms = np.concatenate([rhythm for _, rhythm in stretches])
        spelled = np.hstack([_symbols(log_rr) for log_rr, _ in stretches])
        memories = [[memory() for _ in RHYTHMS] for _ in spelled]
        for symbols, by_rhythm in zip(spelled, memories, strict=True):
            for rhythm in RHYTHMS:
                by_rhythm[rhythm].run(symbols[rhythms == rhythm])
        return cls(memories)

    def features(self, log_rr: Floats, at: NDArray[np.intp]) -> Floats:
        """For the intervals `at`: the memories' verdicts before, after and around, and the rate."""
        bits = []
        for symbols, by_rhythm in zip(_symbols(log_rr), self.memories, strict=True):
            af, sinus, ectopy = (memory.surprise(symbols) for memory in by_rhythm)
            bits += [(sinus - af).clip(-_MOST_BITS, _MOST_BITS) / 2]
            bits += [(ectopy - af).clip(-_MOST_BITS, _MOST_BITS) / 1.2]
            bits += [af.clip(max=7) - 3.2] * (len(bits) == 2)
        totals = np.zeros((len(log_rr) + 1, len(bits)))
        np.cumsum(np.transpose(bits), axis=0, out=totals[1:])

        def mean(first: int, last: int) -> NDArray[np.float64]:
            start, stop = (at + first).clip(0), (at + last + 1).clip(max=len(log_rr))
            means: NDArray[np.float64] = (totals[stop] - totals[start]) / (stop - start)[:, None]
            return means

        columns = [
            (running_median(log_rr, 15)[at] + 0.35) / 0.5,
            np.full(len(at), np.log(min(len(log_rr), 65) / 25) / 2),
        ]
        table = np.column_stack([*columns, mean(-10, 0), mean(0, 10), mean(-32, 32)])
        levelled: Floats = np.tanh(table.astype(np.float32))
        return levelled


def block_centres(count: int, block: int = BLOCK) -> NDArray[np.intp]:
    """The middle beat of each block of `count` beats. The last block may be short."""
    return (np.arange(0, count, block) + block // 2).clip(max=count - 1)


def _symbols(log_rr: Floats) -> NDArray[np.intp]:
    """Each interval as a symbol of each alphabet, shaped (alphabets, intervals)."""
    change = np.digitize(log_rr - shifted(log_rr, -1), [*-_CHANGES[::-1], *_CHANGES])
    # The intervals of ectopic beats recur, and those of fibrillation seldom do.
    nearest = np.min([np.abs(log_rr - shifted(log_rr, -lag)) for lag in range(1, 7)], axis=0)
    novelty = np.digitize(nearest, [0.012, 0.035, 0.09])
    prematurity = np.digitize(log_rr - running_median(log_rr, 15), [-0.1, 0.1])
    return np.stack([change, novelty * 3 + prematurity])
