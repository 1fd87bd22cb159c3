"""What augmentations borrow from other recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.beats.augmentation.augmented_strip import heights
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import LENGTH, RATE, Strip, cut
from htmrs.ecg.features.waves import centred
from htmrs.ecg.recording import Recording

# More than a strip has beats, so that no noise is used twice in one.
_NOISE_SEGMENTS = 4096


@dataclass(frozen=True)
class DonorPool:
    noise: Floats
    """Segments of one lead."""
    ventricular: Sequence[Floats]
    """For each of some strips, what `ventricular_segments` gave."""


def ventricular_segments(beats: Strip, symbols: NDArray[np.str_]) -> Floats:
    """Some of a strip's ventricular beats, on the scale of its median QRS complex."""
    segments = beats.segments[symbols == "V"]
    segments = centred(segments[np.isfinite(segments).all(axis=(1, 2))][:: len(segments) // 30 + 1])
    return segments / heights(beats.segments)[:, None]


def noise_segments(recordings: Sequence[Recording], random: np.random.Generator) -> Floats:
    """Segments of noise, each set with a spread of 1. With no recordings, it is simulated."""
    sets: list[NDArray[Any]]
    if recordings:
        centres = [random.integers(len(noise), size=_NOISE_SEGMENTS) for noise in recordings]
        unknown = np.full(_NOISE_SEGMENTS, np.nan, np.float32)
        sets = [
            cut(noise, np.sort(samples), unknown).segments.reshape(-1, LENGTH)
            for noise, samples in zip(recordings, centres, strict=True)
        ]
    else:
        # Moving electrodes make slow noise and muscles fast, and both come in bursts.
        bursts = random.lognormal(0, 0.6, (_NOISE_SEGMENTS, 1))
        sets = [bursts * simulated_noise(np.full(_NOISE_SEGMENTS, top), random) for top in (3, 15)]
    sets = [np.nan_to_num(centred(noise)) for noise in sets]
    return np.concatenate([noise / (noise.std() or 1) for noise in sets], dtype=np.float32)


def simulated_noise(corners: NDArray[Any], random: np.random.Generator) -> Floats:
    """A segment with a spread of 1 for each of `corners`, the Hz above which its spectrum falls."""
    hertz = np.fft.rfftfreq(2 * LENGTH, 1 / RATE)
    white = np.fft.rfft(random.standard_normal((len(corners), 2 * LENGTH)))
    waves: NDArray[Any] = np.fft.irfft(white / (1 + (hertz / corners[:, None]) ** 2))
    noise = centred(waves[:, :LENGTH])
    scaled: Floats = (noise / noise.std(axis=1, keepdims=True)).astype(np.float32)
    return scaled
