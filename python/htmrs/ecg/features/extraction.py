"""What each branch of the beat model sees of a strip."""

from typing import NamedTuple

import numpy as np

from htmrs.ecg.features.morphology import likeness
from htmrs.ecg.features.neighbours import Floats, Measures
from htmrs.ecg.features.rr_episodes import episodes
from htmrs.ecg.features.rr_intervals import timing
from htmrs.ecg.features.rr_patterns import patterns
from htmrs.ecg.features.segments import Strip
from htmrs.ecg.features.templates import compare

VERSION = 2
"""Stored models name the senses that they learned from. A change here needs a new number."""
INPUTS = {1: 5, 2: 6}
"""How many of `Senses.inputs` the models of each version take."""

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
    context: Floats
    """Measures of its episode, the beats beside it and the pattern that they make."""

    @property
    def inputs(self) -> list[Floats]:
        """One for each branch. Two look at departures, one for fast waves and one for slow."""
        departure = self.departure
        return [self.shape, departure, departure, self.rhythm, self.likeness, self.context]

    @property
    def earliness(self) -> Floats:
        """Against the pace of the moment or of the quarter hour, whichever makes more of it."""
        return -np.minimum(self.rhythm[:, 0, 0], self.rhythm[:, 13, 0])

    @property
    def oddness(self) -> Floats:
        """How unlike the usual one the QRS complex is."""
        return self.likeness[:, 0, 0]


def sense(beats: Strip) -> Senses:
    rhythm = timing(beats.intervals)
    compared = compare(beats.windows, rhythm)
    alone, beside = likeness(compared)
    trust = compared.trust.T[..., None]
    return Senses(
        np.multiply(compared.beats[..., _QRS_AND_T], trust, order="C"),
        np.multiply(compared.departures[..., _P_TO_T], trust, order="C"),
        _channels(rhythm.measures),
        _channels(alone),
        _channels({**episodes(rhythm), **beside, **patterns(rhythm)}),
    )


def _channels(measures: Measures) -> Floats:
    """A channel for each measure, levelled off between -1 and 1."""
    channels = np.stack([values / scale for values, scale in measures.values()], dtype=np.float32)
    return np.tanh(channels, out=channels).T.copy()[..., None]
