"""Sequence memories of RR intervals: one for fibrillation, one for sinus rhythm, one for ectopy.

The rhythm whose memory is least surprised by some intervals is the one that they speak for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.features.neighbours import Floats, running, shifted
from htmrs.networks.sequence_memory import SequenceMemory

FIBRILLATION, SINUS, ECTOPY = RHYTHMS = range(3)
ALPHABETS = 3
BLOCK = 4
"""Features are taken once in this many beats, since a rhythm changes slowly."""

# The grades, windows and scales here were chosen on half of ltafdb, and a third each of vitaldb and
# nsr2db. Four times the states gave nothing there.
_STATES = 1000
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
        """From stretches of log RR intervals, with each interval's rhythm or -1."""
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
            bits += [af.clip(max=7) - 3.5] * (len(bits) == 2)
        totals = np.zeros((len(log_rr) + 1, len(bits)))
        np.cumsum(np.transpose(bits), axis=0, out=totals[1:])

        def mean(first: int, last: int) -> NDArray[np.float64]:
            start, stop = (at + first).clip(0), (at + last + 1).clip(max=len(log_rr))
            means: NDArray[np.float64] = (totals[stop] - totals[start]) / (stop - start)[:, None]
            return means

        changes = [np.abs(log_rr - shifted(log_rr, -lag)) for lag in (1, 2, 3)]
        repetition = np.minimum.reduce([running(change, 31, 30) for change in changes])
        # In fibrillation an interval is as far from the next as from the one after that.
        step, stride = (
            ndimage.uniform_filter1d(x.clip(max=0.5), 33)[at] + 0.01 for x in changes[:2]
        )
        recurrence = running(_nearest(log_rr), 63, 70)[at] + 0.004
        columns = [
            3 * np.log(stride / step),
            2 * np.log(recurrence / step) + 2,
            (running(log_rr, 15)[at] + 0.35) / 0.5,
            (np.log(running(changes[0], 15)[at] + 0.01) + 2.6) / 1.2,
            np.log(running(changes[0], 15, 85)[at] + 0.01) + 1.8,
            (np.log(repetition[at] + 0.008) + 3.2) / 1.2,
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
    local, low, high = running(log_rr, 15), running(log_rr, 31, 10), running(log_rr, 31, 90)
    change = np.digitize(log_rr - shifted(log_rr, -1), [-0.25, -0.1, -0.03, 0.03, 0.1, 0.25])
    rate = np.digitize(local, np.log([0.45, 0.58, 0.75, 0.95]))
    # Ectopy keeps to the two ends of the patient's range, where fibrillation fills it.
    place = np.digitize(
        (log_rr - low) / (high - low + 0.01), [0, 0.17, 0.35, 0.5, 0.65, 0.83, 0.98]
    )
    spread = np.digitize(high - low, [0.15, 0.4])
    # And its intervals recur.
    novelty = np.digitize(_nearest(log_rr), [0.012, 0.03, 0.06, 0.12])
    prematurity = np.digitize(log_rr - local, [-0.2, -0.06, 0.06, 0.2])
    return np.stack([change * 5 + rate, place * 3 + spread, novelty * 5 + prematurity])


def _nearest(log_rr: Floats) -> Floats:
    """How far each interval is from the one most like it among the six before."""
    distances: Floats = np.min([np.abs(log_rr - shifted(log_rr, -lag)) for lag in range(1, 7)], 0)
    return distances
