"""Atrial ectopy as the prior of its beats: plain S beats make doubtful ones near them likelier."""

import numpy as np

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_mean, running_sum
from htmrs.ecg.rhythm.beat_classes import BeatClasses

# Chosen on DS1 and svdb: the probability of a plain S beat, the beats in which those are counted,
# the share of them that leaves the odds as they are, and the power by which the odds follow it.
_PLAIN, _BEATS, _NEUTRAL_SHARE, _POWER = 0.9, 501, 0.015, 0.6
# A short strip says little of its patient, so this many beats with the neutral share are added.
_ASSUMED_BEATS = 60


def with_ectopy_prior(probabilities: Floats, classes: BeatClasses, af_evidence: Floats) -> Floats:
    """A strip's `probabilities`, with the odds of S against N in the light of the beats around."""
    early = classes.share(probabilities, "S")
    # Fibrillation is full of early beats, and none is ectopic.
    plain = (early > _PLAIN) & (running_mean(af_evidence, 21) < 0)
    count = running_sum(plain, _BEATS) / _NEUTRAL_SHARE + _ASSUMED_BEATS
    gain = (count / (running_sum(np.ones_like(early), _BEATS) + _ASSUMED_BEATS)) ** _POWER
    # The odds are never lowered: a long tachycardia can have many doubtful beats and no plain one.
    return classes.weighed(probabilities, "S", "N", gain.clip(1))
