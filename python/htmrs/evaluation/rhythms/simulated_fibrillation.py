"""Made-up ventricular fibrillation and flutter, since the databases hold few patients' own."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

# Waves a second, from the slow fibrillation of a dying heart to the fastest.
_HERTZ = 3.0, 8.0
# Regular waves are flutter from this rate, and tachycardia below it.
_FLUTTER_HERTZ = 4.0
_HARMONICS = np.arange(1, 5)


def fibrillation(
    samples: int, leads: int, fs: float, random: np.random.Generator
) -> NDArray[np.float64]:
    """Waves shaped (samples, leads), of a standard deviation of 1 in the largest lead.

    A few rotors turn at wandering rates near one another. Each lead sees each with its own shape,
    and with a size that waxes and wanes.
    """
    hertz = np.exp(random.uniform(*np.log(_HERTZ)))
    disorder = random.uniform(0.1 if hertz > _FLUTTER_HERTZ else 0.5, 1)
    drift = 0.08 * _wandering(samples, 5 * fs, random)
    waves = np.zeros((leads, samples))
    for strength in (1, disorder * random.random(), disorder * random.random() / 2):
        rates = hertz * np.exp(drift + 0.2 * disorder * _wandering(samples, 0.3 * fs, random))
        rates *= random.lognormal(0, 0.25) if strength < 1 else 1
        phases = 2 * np.pi * rates.cumsum() / fs
        for lead in waves:
            sizes = strength * np.exp(0.45 * disorder * _wandering(samples, 0.8 * fs, random))
            overtones = random.uniform(0.05, 0.45) ** (_HARMONICS - 1)
            shifts = random.uniform(0, 2 * np.pi, len(_HARMONICS))
            lead += sizes * (np.sin(phases[:, None] * _HARMONICS + shifts) @ overtones)
    for lead in waves:
        lead += random.uniform(0, 0.5) * _wandering(samples, 0.25 * fs, random)
        lead += random.uniform(0, 0.2) * _wandering(samples, 0.03 * fs, random)
    gains = random.lognormal(0, 0.5, leads)
    return np.asarray(waves.T / waves.std(axis=1) * gains / gains.max())


def _wandering(samples: int, slowness: float, random: np.random.Generator) -> NDArray[np.float64]:
    """Smooth noise of a standard deviation of about 1, which changes over `slowness` samples."""
    steps = max(round(slowness), 1)
    knots = random.normal(size=samples // steps + 2).repeat(steps)
    smooth = ndimage.uniform_filter1d(ndimage.uniform_filter1d(knots, steps), steps // 2 + 1)
    return np.asarray(1.25 * smooth[:samples])
