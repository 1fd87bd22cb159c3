"""Rhythms in which beats come early or fast and yet none is ectopic."""

import numpy as np
from scipy import ndimage

from htmrs.ecg.beats.augmentation.augmented_strip import Draft


def sway(draft: Draft) -> None:
    """Sinus arrhythmia: the pace swings with each breath."""
    random = draft.random
    breaths = (random.lognormal(0, 0.3, len(draft)) / random.uniform(3, 9)).cumsum()
    draft.intervals *= np.exp(random.uniform(0.04, 0.2) * np.sin(2 * np.pi * breaths) + 0.1)


def exert(draft: Draft) -> None:
    """Sinus tachycardia, which comes and goes by degrees."""
    spells = draft.spells((500, 500), (300, 300)).astype(np.float32)
    effort = ndimage.gaussian_filter1d(spells, draft.random.uniform(8, 60))
    draft.intervals *= min(1, draft.random.uniform(0.38, 0.6) / draft.pace) ** effort


def block(draft: Draft) -> None:
    """Intervals doubled by blocked beats, alone or in spells. The rest only seem early."""
    slow = np.intersect1d(np.flatnonzero(draft.spells((7, 250), (1, 150))), draft.calm())
    draft.intervals[slow] *= draft.random.uniform(1.6, 2)
