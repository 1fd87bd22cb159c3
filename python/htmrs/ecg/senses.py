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


class Senses(NamedTuple):
    """For each branch, an array of beats, channels and samples."""

    shape: Floats
    """Each lead, on the scale of the patient's usual beat and in its polarity."""
    departure: Floats
    """The same, less the usual beat."""
    rhythm: Floats
    """Measures of timing, a channel each."""
    likeness: Floats
    """Measures of how the beat compares with the usual one, a channel each."""


def sense(beats: Strip) -> Senses:
    rhythm = timing(beats.intervals)
    compared = compare(beats.windows, lateness=rhythm["against slow beats"])
    trust = compared.trust[..., None]
    return Senses(
        compared.beats * trust,
        compared.departures * trust,
        _channels(rhythm),
        _channels(likeness(compared, rhythm)),
    )


def _channels(measures: dict[str, Floats]) -> Floats:
    return np.stack(list(measures.values()), axis=1, dtype=np.float32)[..., None]
