"""The calibration pulse, a step of one millivolt at either end of a row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import INKED, Path
from htmrs.ecg.stretches import runs_of

# A pulse lies within this distance of where its row's ink ends, on either side of that place.
_NEAR = 16 * MM
# Its top lasts 100 to 200 ms at 25 or 50 mm/s, less what the picture's edge cuts off.
_NARROWEST, _WIDEST = 1.2 * MM, 11 * MM
# Its side is upright to within this.
_SIDE = 1 * MM


class Pulse(NamedTuple):
    """The columns of a pulse's top, and its `height` in pixels: negative if it hangs down."""

    start: int
    stop: int
    height: float


def find_pulses(columns: NDArray[np.uint8], path: Path) -> tuple[Pulse | None, Pulse | None]:
    """The pulses at the left and at the right end of a row."""
    heights, last = path.heights, len(path.heights) - 1
    level = ndimage.maximum_filter1d(heights, 5) - ndimage.minimum_filter1d(heights, 5) <= 2
    ends: list[list[Pulse]] = [[], []]
    for start, stop in (runs_of(level & (path.shades > INKED), 1) + np.array([-2, 2])).clip(
        0, last
    ):
        on_right = abs(stop - path.stop) < abs(start - path.start)
        near = abs(stop - path.stop if on_right else start - path.start) < _NEAR
        top = heights[start:stop]
        if not near or not _NARROWEST <= stop - start <= _WIDEST or np.ptp(top[2:-2]) > 0.5 * MM:
            continue
        sides = heights[np.clip([start - _SIDE, stop + _SIDE], 0, last)] - np.median(top)
        inner = sides[0 if on_right else 1]
        inwards = slice(start - 2 * _NEAR, start) if on_right else slice(stop, stop + 2 * _NEAR)
        raised = np.median(heights[inwards]) - np.median(top)
        if abs(inner) < 3.5 * MM or not 0.6 < raised / inner < 1.6:
            continue
        x, (upper, lower) = start if on_right else stop, sorted([top[2], top[2] + int(inner)])
        side = columns[max(x - _SIDE, 0) : x + _SIDE, max(upper, 0) : lower]
        if np.mean(side.max(axis=0) > 0.7 * INKED) > 0.7:
            height = max(sides, key=lambda side: side * np.sign(inner))
            ends[int(on_right)].append(Pulse(int(start), int(stop), float(height)))
    left, right = (
        max(end, key=lambda pulse: pulse.stop - pulse.start, default=None) for end in ends
    )
    return left, right
