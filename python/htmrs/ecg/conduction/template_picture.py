"""The picture of a template that the conduction network looks at."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.conduction.template import LENGTH, Template

# One lead's panel and half the pen's width, in pixels. They were chosen on PTB-XL.
HEIGHT, WIDTH, _PEN = 28, 36, 1.2
# A lead fills its panel unless it is smaller than this many millivolts, which noise might be.
_SMALLEST = 0.3


def draw_template(template: Template) -> NDArray[np.uint8]:
    """A panel for each view, side by side, black on white. A view with no lead is blank."""
    waves = template.waves / np.abs(template.waves).max(axis=1, keepdims=True).clip(_SMALLEST)
    at = np.linspace(0, LENGTH - 1, 2 * WIDTH + 1)
    heights = np.stack([np.interp(at, np.arange(LENGTH), wave) for wave in waves])
    rows = HEIGHT / 2 - heights * (HEIGHT / 2 - 1)
    # The trace at the left edge, the middle and the right edge of each column of pixels.
    across = np.stack([rows[:, :-1:2], rows[:, 1::2], rows[:, 2::2]])
    middles = np.arange(HEIGHT)[:, None, None] + 0.5
    inside = np.minimum(middles - across.min(axis=0), across.max(axis=0) - middles)
    ink = (inside + _PEN + 0.5).clip(0, 1) * np.array([[bool(lead)] for lead in template.leads])
    picture: NDArray[np.uint8] = np.rint(255 * (1 - ink)).astype(np.uint8).reshape(HEIGHT, -1)
    return picture
