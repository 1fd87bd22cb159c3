"""What variations borrow from other recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.beats.augmentation.augmented_strip import heights
from htmrs.ecg.features import segments
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import LENGTH, RATE, Strip
from htmrs.ecg.features.waves import centred
from htmrs.ecg.recording import Recording

_NOISE_WINDOWS = 4096


@dataclass(frozen=True)
class Stock:
    noise: Floats
    """Windows of one lead."""
    ventricular: Sequence[Floats]
    """For each of some strips, what `ventricular_windows` gave."""


def ventricular_windows(beats: Strip, symbols: NDArray[np.str_]) -> Floats:
    """Some of a strip's ventricular beats, on the scale of its usual QRS complex."""
    windows = beats.windows[symbols == "V"]
    windows = centred(windows[np.isfinite(windows).all(axis=(1, 2))][:: len(windows) // 30 + 1])
    return windows / heights(beats.windows)[:, None]


def noise_windows(recordings: Sequence[Recording], random: np.random.Generator) -> Floats:
    """Windows of noise, each set with a spread of 1. With no recordings, it is simulated."""
    sets: list[NDArray[Any]]
    if recordings:
        marks = [random.integers(len(own), size=_NOISE_WINDOWS) for own in recordings]
        unknown = np.full(_NOISE_WINDOWS, np.nan, np.float32)
        sets = [
            segments.cut(own, np.sort(samples), unknown).windows.reshape(-1, LENGTH)
            for own, samples in zip(recordings, marks, strict=True)
        ]
    else:
        hertz = np.fft.rfftfreq(2 * LENGTH, 1 / RATE)
        white = np.fft.rfft(random.standard_normal((_NOISE_WINDOWS, 2 * LENGTH)))
        # Moving electrodes make slow noise and muscles fast, and both come in bursts.
        bursts = random.lognormal(0, 0.6, (_NOISE_WINDOWS, 1))
        sets = [
            bursts * np.fft.irfft(white / (1 + (hertz / top) ** 2))[:, :LENGTH] for top in (3, 15)
        ]
    sets = [np.nan_to_num(centred(own)) for own in sets]
    return np.concatenate([own / (own.std() or 1) for own in sets], dtype=np.float32)
