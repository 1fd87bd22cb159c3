"""Rhythms in which beats come early or fast and yet none is ectopic."""

import numpy as np
from scipy import ndimage

from htmrs.ecg.beats.augmentation.augmented_strip import AugmentedStrip


def sway(strip: AugmentedStrip) -> None:
    """Sinus arrhythmia: the rate swings with each breath."""
    random = strip.random
    breaths = (random.lognormal(0, 0.3, len(strip)) / random.uniform(3, 9)).cumsum()
    strip.rr *= np.exp(random.uniform(0.04, 0.2) * np.sin(2 * np.pi * breaths) + 0.1)


def exert(strip: AugmentedStrip) -> None:
    """Sinus tachycardia, which comes and goes by degrees."""
    spells = strip.spells((500, 500), (300, 300)).astype(np.float32)
    effort = ndimage.gaussian_filter1d(spells, strip.random.uniform(8, 60))
    strip.rr *= min(1, strip.random.uniform(0.38, 0.6) / strip.median_rr) ** effort


def block(strip: AugmentedStrip) -> None:
    """Intervals doubled by blocked beats, alone or in spells. The rest only seem early."""
    slow = np.intersect1d(np.flatnonzero(strip.spells((7, 250), (1, 150))), strip.calm())
    strip.rr[slow] *= strip.random.uniform(1.6, 2)
