"""Sequence memories of RR intervals: one for fibrillation, one for sinus rhythm, one for ectopy.

The rhythm whose memory is least surprised by some intervals is the one that they speak for. One
more memory learns the patient's own intervals as they come. It finds a pattern in ectopic beats
and in sinus arrhythmia, and none in fibrillation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats, shifted
from htmrs.ecg.filters import running_median, running_percentile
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
# The patient's memory sees in which third of the 63 intervals around each one lies. Those symbols
# are equally common in any rhythm, so only their order can be learned.
_THIRDS, _RANKED_AMONG, _PATIENT_STATES, _PATIENT_HORIZON = (33, 66), 63, 128, 128
# The first and last interval of each window, counted from the one that is judged.
_WINDOWS = np.array([(-10, 0), (0, 10), (-32, 32), (-120, 120)])


class Memory(Protocol):
    """As much of a `SequenceMemory` as is needed, so that an ablation can stand in for one."""

    def __init__(self, max_states: int, /, *, horizon: int = ...) -> None: ...
    def run(self, symbols: NDArray[np.intp], /) -> NDArray[np.float64]: ...
    def surprise(self, symbols: NDArray[np.intp], /) -> NDArray[np.float64]: ...


@dataclass(frozen=True)
class Verdicts:
    """What the memories make of each interval."""

    log_rr: Floats
    bits: Floats
    """A row for each comparison of surprises, scaled to about 1."""
    against_sinus: Floats
    """How many bits fewer fibrillation's memories need than those of sinus rhythm."""

    def features(self, at: NDArray[np.intp]) -> Floats:
        """For the intervals `at`: the verdicts before, after and around them, and the rate."""
        count = len(self.log_rr)
        totals = np.zeros((len(self.bits), count + 1), np.float32)
        np.cumsum(self.bits, axis=1, out=totals[:, 1:])
        start, stop = (at + _WINDOWS[:, :1]).clip(0), (at + _WINDOWS[:, 1:] + 1).clip(max=count)
        sums = totals.take(stop, axis=1) - totals.take(start, axis=1)
        means = (sums / (stop - start).astype(np.float32)).reshape(-1, len(at))
        rate = (running_median(self.log_rr, 15)[at] + 0.35) / 0.5
        length = np.full(len(at), np.log(min(count, 65) / 25) / 2, np.float32)
        levelled: Floats = np.tanh(np.vstack([rate, length, means]).T)
        return levelled


@dataclass(frozen=True)
class RRMemories:
    memories: Sequence[Sequence[Memory]]
    """For each alphabet, one for each of `RHYTHMS`."""

    @classmethod
    def learn(
        cls,
        stretches: Sequence[tuple[Floats, NDArray[np.intp]]],
        memory: type[Memory] = SequenceMemory,
    ) -> Self:
        """From shuffled stretches of log RR intervals, with each interval's rhythm or -1."""
        rhythms = np.concatenate([rhythm for _, rhythm in stretches])
        spelled = np.hstack([_symbols(log_rr) for log_rr, _ in stretches])
        memories = [[memory(_STATES) for _ in RHYTHMS] for _ in spelled]
        for symbols, by_rhythm in zip(spelled, memories, strict=True):
            for rhythm in RHYTHMS:
                by_rhythm[rhythm].run(symbols[rhythms == rhythm])
        return cls(memories)

    def verdicts(self, log_rr: Floats) -> Verdicts:
        bits = [3 * self._patients_surprise(log_rr)]
        against_sinus = np.zeros(len(log_rr), np.float32)
        for symbols, by_rhythm in zip(_symbols(log_rr), self.memories, strict=True):
            af, sinus, ectopy = (memory.surprise(symbols) for memory in by_rhythm)
            bits += [(sinus - af).clip(-_MOST_BITS, _MOST_BITS) / 2]
            against_sinus += bits[-1]
            bits += [(ectopy - af).clip(-_MOST_BITS, _MOST_BITS) / 1.2]
            bits += [af.clip(max=7) - 3.2] * (len(bits) == 3)
        return Verdicts(log_rr, np.array(bits, np.float32), against_sinus)

    def _patients_surprise(self, log_rr: Floats) -> NDArray[np.float64]:
        """In bits above that of a blind guess."""
        bounds = [running_percentile(log_rr, _RANKED_AMONG, third) for third in _THIRDS]
        memory = type(self.memories[0][0])(_PATIENT_STATES, horizon=_PATIENT_HORIZON)
        bits = memory.run((log_rr > bounds).sum(axis=0))
        return np.asarray(bits.clip(max=_MOST_BITS) - np.log2(3))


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
