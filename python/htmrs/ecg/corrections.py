"""The labels that a user has given, and which of them stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import NO_BEAT

MODEL, FAMILY, BEAT = SOURCES = ("model", "family", "beat")
"""Where a label can come from. Each outranks the one before."""

# These bound the work of learning from corrections, so that each takes a moment.
_EXAMPLES_A_FAMILY, _EXAMPLES_A_CORRECTION, _MOST_EXAMPLES = 8, 1024, 2048


@dataclass(frozen=True, eq=False)
class Correction:
    """One label, for `beats` that were named and for `kin` that came with a family.

    Or a beat `added` at a sample, with no label. It takes the index after all earlier ones.
    """

    label: str
    beats: NDArray[np.intp]
    kin: NDArray[np.intp]
    added: int | None = None


def added_by(corrections: Sequence[Correction]) -> NDArray[np.int64]:
    """The samples of the beats that were added, in the order of their indices."""
    return np.array(
        [correction.added for correction in corrections if correction.added is not None], np.int64
    )


@dataclass(frozen=True, eq=False)
class Given:
    """What some corrections add up to."""

    labels: NDArray[np.intp]
    """Each beat's class, where it was given one. No beat is the class after the last."""
    sources: NDArray[np.int8]
    """Each beat's place in `SOURCES`."""
    examples: NDArray[np.intp]
    """A bounded number of labelled beats that stand for them all, the latest last."""

    @classmethod
    def of(cls, corrections: Sequence[Correction], count: int, classes: Sequence[str]) -> Self:
        numbers = {label: number for number, label in enumerate([*classes, NO_BEAT])}
        labels, sources = np.full(count, -1, np.intp), np.zeros(count, np.int8)
        for correction in corrections:
            labels[correction.kin], sources[correction.kin] = (
                numbers[correction.label],
                SOURCES.index(FAMILY),
            )
        examples = [np.empty(0, np.intp)]
        for correction in corrections:
            labels[correction.beats], sources[correction.beats] = (
                numbers[correction.label],
                SOURCES.index(BEAT),
            )
            examples += [
                _some(correction.kin, _EXAMPLES_A_FAMILY),
                _some(correction.beats, _EXAMPLES_A_CORRECTION),
            ]
        latest_first = np.concatenate(examples)[::-1]
        distinct = np.sort(np.unique(latest_first, return_index=True)[1])
        return cls(labels, sources, latest_first[distinct[:_MOST_EXAMPLES]][::-1])


def _some(beats: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    return beats[:: -(-len(beats) // most) or 1]
