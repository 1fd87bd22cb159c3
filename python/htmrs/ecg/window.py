"""The stretch of signal that stands for one beat."""

import numpy as np

RATE = 360
BEFORE = 100
AFTER = 152
TIMES = np.arange(-BEFORE, AFTER) / RATE
"""Each sample's distance from the beat's mark, in seconds."""
