"""What each branch of the beat model sees of a strip."""

from typing import NamedTuple

import numpy as np

from htmrs.ecg.likeness import likeness
from htmrs.ecg.neighbours import Floats
from htmrs.ecg.rhythm import timing
from htmrs.ecg.strip import Strip
from htmrs.ecg.usual import compare

VERSION = 1
"""Stored models name the senses that they learned from. A change here needs a new number."""

# The ends of a window often hold the neighbouring beats.
_QRS_AND_T, _P_TO_T = slice(18, 66), slice(4, 72)


class Senses(NamedTuple):
    """Arrays of beats, channels and samples."""

    shape: Floats
    """Each lead, on the scale of the patient's usual beat and in its polarity."""
    departure: Floats
    """The same, less the usual beat."""
    rhythm: Floats
    """Measures of timing, a channel each."""
    likeness: Floats
    """Measures of how the beat compares with the usual one, a channel each."""

    @property
    def inputs(self) -> list[Floats]:
        """One for each branch. Two look at departures, one for fast waves and one for slow."""
        return [self.shape, self.departure, self.departure, self.rhythm, self.likeness]


def sense(beats: Strip) -> Senses:
    rhythm = timing(beats.intervals)
    compared = compare(beats.windows, lateness=rhythm["against slow beats"])
    trust = compared.trust[..., None]
    return Senses(
        compared.beats[..., _QRS_AND_T] * trust,
        compared.departures[..., _P_TO_T] * trust,
        _channels(rhythm),
        _channels(likeness(compared)),
    )


def _channels(measures: dict[str, Floats]) -> Floats:
    return np.stack(list(measures.values()), axis=1, dtype=np.float32)[..., None]
