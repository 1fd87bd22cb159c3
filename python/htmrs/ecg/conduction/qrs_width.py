"""Where the QRS complex of a median beat begins and ends, in all its leads together."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.conduction.median_beat import BEFORE, QRS, MedianBeats
from htmrs.ecg.features.neighbours import Floats

# A lead whose beats scatter by this many millivolts has half the say of a clean one. Empirical.
_NOISY = 0.1
# The complex ends where the trace stays, for 20 ms, below this share of its highest speed. The
# share gives PTB-XL's normal records the usual 90 ms or so.
_STILL_POINTS, _STILL = 5, 0.07
# No complex reaches farther from its centre than 140 ms.
_REACH = 35


def trusted_waves(beats: MedianBeats) -> Floats:
    """The `waves`, with those of noisy leads made smaller."""
    waves: Floats = beats.waves / np.sqrt(1 + (beats.scatter[..., None] / _NOISY) ** 2)
    return waves


def spatial_velocity(waves: Floats) -> Floats:
    """How far all the leads together move from each point to the next: (beats, points)."""
    steps = np.diff(waves, axis=2, append=waves[..., -1:])
    speed: Floats = np.sqrt(np.einsum("blt,blt->bt", steps, steps))
    return speed


def qrs_bounds(velocity: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and the last point of each beat's QRS complex."""
    highest = velocity[:, QRS].max(axis=1, keepdims=True)
    lasting = ndimage.maximum_filter1d(velocity, _STILL_POINTS)
    reaches = []
    for side in (-1, 1):
        outwards = lasting[:, BEFORE::side][:, :_REACH]
        # Noise or a steep ST segment may never be still, and then the calmest point has to do.
        beyond = np.maximum.accumulate(outwards, axis=1) >= outwards.max(axis=1, keepdims=True) / 2
        outwards = np.where(beyond, outwards, np.inf)
        limit = np.maximum(_STILL * highest, 1.3 * outwards.min(axis=1, keepdims=True))
        reaches.append((outwards <= limit).argmax(axis=1) - _STILL_POINTS // 2)
    return BEFORE - reaches[0].clip(1), BEFORE + reaches[1].clip(1)
