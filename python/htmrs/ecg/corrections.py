"""What a user has corrected, and which of it stands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import NO_BEAT

MODEL, FAMILY, RHYTHM, BEAT = SOURCES = ("model", "family", "rhythm", "beat")
"""Where a label can come from. Each outranks the one before."""
ARRESTS = ("vf", "asystole")
WITHOUT_BEATS = (*ARRESTS, "unreadable")

# These bound the work of learning from corrections, so that each takes a moment.
_EXAMPLES_A_FAMILY, _EXAMPLES_A_CORRECTION, _MOST_EXAMPLES = 8, 1024, 2048


class Mark(NamedTuple):
    """A rhythm's name, for the samples from `start` up to `stop`."""

    start: int
    stop: int
    name: str


def _none() -> NDArray[np.int64]:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Correction:
    """One action of the user's, which is undone as a whole. It uses only some of the fields."""

    label: str = NO_BEAT
    beats: NDArray[np.intp] = field(default_factory=_none)
    """The beats that were named, and get the label."""
    kin: NDArray[np.intp] = field(default_factory=_none)
    """Those that get it as members of a family."""
    added: NDArray[np.int64] = field(default_factory=_none)
    """The samples of new beats, which take the indices after all earlier ones."""
    moved: tuple[int, int] | None = None
    """A beat and its new sample."""
    marks: tuple[Mark, ...] = ()


def positions(found: NDArray[np.int64], corrections: Sequence[Correction]) -> NDArray[np.int64]:
    """The sample of each beat that was `found` and then of each that was added, after any moves."""
    samples = np.concatenate([found, *(correction.added for correction in corrections)])
    for beat, sample in filter(None, (correction.moved for correction in corrections)):
        samples[beat] = sample
    return samples


@dataclass(frozen=True, eq=False)
class Given:
    """The labels that some corrections add up to."""

    labels: NDArray[np.intp]
    """Each beat's class, where it was given one. No beat is the class after the last."""
    sources: NDArray[np.int8]
    """Each beat's place in `SOURCES`."""
    examples: NDArray[np.intp]
    """A bounded number of labelled beats that stand for them all, the latest last."""

    @classmethod
    def of(cls, corrections: Sequence[Correction], count: int, classes: Sequence[str]) -> Self:
        numbers = {label: number for number, label in enumerate([*classes, NO_BEAT])}
        corrections = [one for one in corrections if len(one.beats) or len(one.kin)]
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
