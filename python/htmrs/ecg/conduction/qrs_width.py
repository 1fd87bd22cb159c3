"""Where the QRS complex of a median beat begins and ends, in all its leads together."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.conduction.median_beat import BEFORE, QRS, MedianBeats
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_max

# A lead whose beats scatter by this many millivolts has half the say of a clean one. Empirical.
_NOISY = 0.1
# The complex ends where the trace stays, for 20 ms, below this share of its highest speed. The
# share gives PTB-XL's normal records the usual 90 ms or so.
_STILL_POINTS, _STILL = 5, 0.1
# A stroke of the complex has this share of its highest speed. The first is sought from 60 ms
# before its centre, the last until 180 ms after its onset, and stillness for 80 ms beyond them.
# These were chosen on PTB-XL.
_STROKE, _BEFORE_CENTRE, _LAST_STROKE, _REACH = 0.15, 15, 45, 20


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
    lasting = running_max(velocity, _STILL_POINTS)

    def next_still(start: NDArray[np.intp], side: int, reach: int) -> NDArray[np.intp]:
        outwards = np.take_along_axis(lasting, start[:, None] + side * np.arange(reach), axis=1)
        # Noise or a steep ST segment may never be still, and then the calmest point has to do.
        limit = np.maximum(_STILL * highest, 1.3 * outwards.min(axis=1, keepdims=True))
        steps = (outwards <= limit).argmax(axis=1) - _STILL_POINTS // 2
        found: NDArray[np.intp] = start + side * steps.clip(1)
        return found

    # The trace may rest at a notch or in a slurred wave, so each search begins at a stroke.
    points = np.arange(velocity.shape[1])
    strokes = (velocity >= _STROKE * highest) & (points >= BEFORE - _BEFORE_CENTRE)
    onset = next_still(strokes.argmax(axis=1).clip(max=BEFORE), -1, _REACH)
    last = (points * (strokes & (points <= onset[:, None] + _LAST_STROKE))).max(axis=1)
    return onset, next_still(last.clip(BEFORE), 1, _REACH)
