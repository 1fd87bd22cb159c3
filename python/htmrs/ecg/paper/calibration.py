"""How many pixels of a flattened page make a second, and a millivolt."""

from typing import NamedTuple

import numpy as np

from htmrs.ecg.paper.arrangement import Arrangement
from htmrs.ecg.paper.layouts import GAIN, SECONDS, SINGLE, SPEED
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.page import NoEcgError

NO_GRID = "it shows no ECG: no grid of ECG paper can be seen in it"
# In mm. A pulse lasts 200 ms at most, so a wider one was printed at twice the speed.
_WIDE_PULSE = 8
# In doublings: how far a pulse may be from one of the standard gains, which are 2.5 to 20 mm/mV.
_OFF_GAIN = 0.25


class Calibration(NamedTuple):
    """The `speed` in mm/s and the `gain` in mm/mV, and the `pixels` in a millimetre."""

    speed: float
    gain: float
    pixels: float
    has_pulse: bool


def calibrate(page: Arrangement, gridded: bool, speed: float | None) -> Calibration:
    """What the grid and the pulses show, or else what is standard. A given `speed` prevails.

    Without a grid, a table of leads is taken to be 25 cm wide, if its pulses bear that out.
    """
    width = float(np.ptp(page.columns.edges))
    pixels = MM if gridded else width / (SECONDS * SPEED)
    pulses = [pulse for row in page.rows for pulse in row.pulses if pulse and pulse.height > 0]
    doublings = np.log2(np.array([pulse.height for pulse in pulses]) / pixels / GAIN)
    standard = np.rint(doublings[np.abs(doublings - np.rint(doublings)) < _OFF_GAIN])
    if not gridded and (page.layout is SINGLE or not len(standard)):
        raise NoEcgError(NO_GRID)
    if not len(standard):
        return Calibration(speed or SPEED, GAIN, pixels, False)
    wide = np.median([pulse.stop - pulse.start for pulse in pulses]) > _WIDE_PULSE * pixels
    gain = GAIN * 2.0 ** round(np.median(standard))
    return Calibration(speed or (2 * SPEED if wide else SPEED), gain, pixels, True)
