"""The QRS complex in all of a recording's leads, even if a page shows them at different times."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.conduction.median_beat import BEFORE, QRS, MedianBeats
from htmrs.ecg.conduction.qrs_width import spatial_velocity, trusted_waves
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_max

# All leads above this many millivolts count alike.
_SMALL = 0.3
# The trace moves while it has this share of its highest speed, and is clear of its noise: so many
# times the speed of its calmest fifth. These were chosen on PTB-XL.
_MOVING, _OVER_NOISE = 0.09, 2.75
# A point of movement outweighs at most this much of a point of rest. So the complex goes on
# through a notch, but not through the rest before a flutter wave or an early T wave.
_MOST_GAIN = 0.5
# In points: a complex's reach from its centre, its width, and how far two columns' centres differ.
_FURTHEST, _WIDEST, _MOST_SHIFT = 40, 58, 8


def global_qrs(beats: MedianBeats) -> tuple[NDArray[np.intp], float]:
    """The point at which the complex begins in each group of `beats`, and its width in points."""
    sizes = np.ptp(beats.waves[..., QRS], axis=2, keepdims=True) + _SMALL
    velocities = spatial_velocity(trusted_waves(beats) / sizes)
    shifts = _shifts(velocities)
    together = np.linalg.norm(_shifted(velocities, shifts), axis=0)
    onset, end = _movement(together)
    return round(onset) - shifts, end - onset


def _shifted(velocities: Floats, shifts: NDArray[np.intp]) -> Floats:
    return np.array(list(map(np.roll, velocities, shifts)))


def _shifts(velocities: Floats) -> NDArray[np.intp]:
    """How much later each group's complex must be to lie on those of the others."""
    # Peaks are cut off, since each lead has its own.
    shapes = np.minimum(velocities / (velocities[:, QRS].max(axis=1, keepdims=True) + 1e-9), 0.5)
    shifts = np.zeros(len(shapes), np.intp)
    around = slice(QRS.start - _MOST_SHIFT, QRS.stop + _MOST_SHIFT)
    for group in [*range(len(shapes))] * 2 * (len(shapes) > 1):
        others = np.delete(_shifted(shapes, shifts), group, axis=0).sum(axis=0)
        shifts[group] = _MOST_SHIFT - np.correlate(shapes[group, around], others[QRS]).argmax()
    return shifts


def _movement(velocity: Floats) -> tuple[float, float]:
    """The stretch around the fastest point in which movement most outweighs rest."""
    fastest = QRS.start + int(velocity[QRS].argmax())
    calm = float(np.quantile(velocity, 0.2))
    least = max(_MOVING * float(velocity[fastest]), _OVER_NOISE * calm, 1e-9)
    onset = fastest - _reach(velocity[fastest : BEFORE - _FURTHEST : -1], least)
    last = max(min(BEFORE + _FURTHEST, round(onset) + _WIDEST), fastest + 2)
    return onset, fastest + _reach(velocity[fastest:last], least)


def _reach(outwards: Floats, least: float) -> float:
    # A steep ST segment is never at rest, and then its calmest 20 ms have to do.
    gains = np.minimum(outwards / max(least, 1.3 * running_max(outwards, 5).min()) - 1, _MOST_GAIN)
    last = int(gains[:-1].cumsum().argmax())
    inside, outside = gains[last : last + 2].tolist()
    return last + (inside / (inside - outside) if inside > 0 > outside else 0)
