"""Noise over a whole strip, and bursts of artefact in which a detector finds false beats."""

import numpy as np

from htmrs.ecg.beats.augmentation.augmented_strip import AugmentedStrip, heights
from htmrs.ecg.beats.augmentation.donor_pool import simulated_noise
from htmrs.ecg.features.neighbours import Floats


def add_noise(strip: AugmentedStrip, noise: Floats) -> None:
    levels = heights(strip.segments) * strip.random.lognormal(-1.4, 0.6, strip.leads)
    starts = strip.random.integers(len(noise), size=strip.leads)
    strip.segments += (
        levels[:, None] * noise[(starts + np.arange(len(strip))[:, None]) % len(noise)]
    )


def add_bursts(strip: AugmentedStrip, noise: Floats) -> None:
    """A few seconds in which noise may dwarf the beats. However odd they look, they stay N."""
    random, calm = strip.random, strip.calm()
    spells = strip.spells((20, 200), (1.5, 5))
    beats = calm[spells[calm]]
    count, burst = len(beats), np.cumsum(~spells)[beats]

    def by_burst(low: float, high: float) -> Floats:
        drawn = np.exp(random.uniform(np.log(low), np.log(high), len(strip) + 1))
        return np.asarray(drawn[burst], np.float32)

    waves = simulated_noise(np.repeat(by_burst(0.7, 20), strip.leads), random)
    waves = waves.reshape(count, strip.leads, waves.shape[1])
    if random.random() < 0.3:
        waves = noise[random.integers(len(noise), size=(count, strip.leads))]
    levels = by_burst(1, 6)[:, None] * random.lognormal(0, 0.5, (count, strip.leads))
    levels *= heights(strip.segments)
    # A false beat has no QRS complex at its centre, and cuts short the intervals on either side.
    false = beats[random.random(count) < random.uniform(0, 0.6)]
    strip.segments[false] = np.roll(strip.segments[false], random.integers(8, 72), axis=-1)
    strip.segments[beats] += levels[..., None] * waves
    shortened = np.intersect1d(np.union1d(false, false + 1), beats)
    strip.rr[shortened] *= random.uniform(0.35, 1.15, len(shortened))
