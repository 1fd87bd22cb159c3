"""How many pixels of a flattened page make a second, and a millivolt."""

import re
from typing import NamedTuple

import numpy as np

from htmrs.ecg.paper.arrangement import Arrangement
from htmrs.ecg.paper.layouts import CHEST, GAIN, SECONDS, SINGLE, SPEED
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.page import NoEcgError
from htmrs.ecg.paper.rows import steepest

NO_GRID = "it shows no ECG: no grid of ECG paper can be seen in it"
SLOWEST, FASTEST = 5, 100
"""In mm a second: the settings of electrocardiographs lie within these."""
# In mm. A pulse lasts 200 ms at most, so a wider one was printed at twice the speed.
_WIDE_PULSE = 8
# In doublings: how far a pulse may be from one of the standard gains, which are 2.5 to 20 mm/mV.
_OFF_GAIN = 0.25
# In mm: no table of leads is wider and no pen broader, unless the grid was misread.
_WIDEST_TABLE, _BROADEST_PEN = 340, 0.85
# In mm between beats: under 50 a minute at the usual speed, and so perhaps up to 100 at twice that.
_SLOW_BEATS = 30
_NUMBER = r"(?<![\d.,])(\d{1,3}(?:[.,]\d+)?)\s*"
_SPEED, _GAIN = rf"{_NUMBER}mm\s*/\s*s", rf"{_NUMBER}(?=(?:/\s*\d+\s*)?mm\s*/\s*mV)"


class Calibration(NamedTuple):
    """The `speed` in mm/s, the gains in mm/mV, the `pixels` in a millimetre, and any `doubts`."""

    speed: float
    gain: float
    chest_gain: float
    pixels: float
    doubts: list[str]

    def millivolt(self, lead: str) -> float:
        """Its height in pixels."""
        return self.pixels * (self.chest_gain if lead in CHEST else self.gain)


def calibrate(
    page: Arrangement,
    gridded: bool,
    text: str,
    speed: float | None,
    like: Calibration | None = None,
) -> Calibration:
    """What the grid, the pulses and a PDF's `text` show, or else what is standard.

    A given `speed` prevails. What a page does not show is `like` another page's, if there is one.
    Without a grid, a table of leads is taken to be 25 cm wide, if its pulses bear that out.
    """
    pixels = MM if gridded else page.columns.width * page.layout.columns / (SECONDS * SPEED)
    limb, chest = _pulse_heights(page)
    gains = [_gain(np.median(heights) / pixels) for heights in (limb, chest) if heights]
    if len(gains) == 2 and gains[0] != 2 * gains[1]:
        gains = gains[:1]
    unusual = [gain for gain in gains if np.log2(gain / GAIN) % 1]
    if not gridded and (page.layout is SINGLE or not gains or unusual):
        raise NoEcgError(NO_GRID)
    # Fibrillation makes the pen look broad.
    if gridded and not page.goes_on and _is_oversized(page):
        raise ValueError("its scale is not clear: by its grid, the trace is too large")
    doubts = [] if gridded else ["It shows no clear grid, so its rows were taken to be 25 cm long."]
    if unusual:
        doubts.append("Its calibration pulse has no standard height: check the scale.")
    stated = [gain for gain in _stated(_GAIN, text) if 1 < gain <= 4 * GAIN]
    is_plain = len(stated) == 1 or (len(stated) == 2 and stated[0] == 2 * stated[1])
    if is_plain and gains in ([], stated[:1]):
        gains = stated
    if like and not gains:
        gains = [like.gain]
    if not gains:
        gains = [GAIN]
        doubts.append("It shows no calibration pulse, so the usual gain was assumed.")
    speed = speed or _shown_speed(page, pixels, text)
    if not speed and like and like.speed != SPEED:
        speed = like.speed
    if not speed and _between_beats(page) > _SLOW_BEATS * pixels:
        doubts.append("Its beats are slow. If it was printed at 50 mm/s, give --speed 50.")
    return Calibration(speed or SPEED, gains[0], gains[-1], pixels, doubts)


def _pulse_heights(page: Arrangement) -> tuple[list[float], list[float]]:
    """Those that stand for the limb leads or for all, and those that stand for the chest leads."""
    limb, chest, layout = list[float](), list[float](), page.layout
    for number, row in enumerate(page.rows):
        for pulse in row.pulses.found:
            first, second = pulse.heights
            if first != second:
                limb.append(first)
                chest.append(second)
                continue
            # A pulse at the right end speaks for its whole row, unless there are others.
            alone = pulse is row.pulses.right and not row.pulses.left
            column = np.searchsorted(page.columns.edges[1:-1], pulse.stop + 5 * MM) * (not alone)
            in_table = layout is not SINGLE and number < layout.rows
            (chest if in_table and layout.lead(number, int(column)) in CHEST else limb).append(
                first
            )
    return [x for x in limb if x > 0], [x for x in chest if x > 0]


def _gain(height: float) -> float:
    """The standard gain that a pulse of this many mm stands for, or else its own height."""
    doublings = np.log2(height / GAIN)
    standard = abs(doublings - np.rint(doublings)) < _OFF_GAIN
    return float(GAIN * 2 ** np.rint(doublings) if standard else round(height, 1))


def _shown_speed(page: Arrangement, pixels: float, text: str) -> float | None:
    if len(stated := [x for x in _stated(_SPEED, text) if SLOWEST <= x <= FASTEST]) == 1:
        return stated[0]
    widths = [pulse.stop - pulse.start for row in page.rows for pulse in row.pulses.found]
    return 2 * SPEED if widths and np.median(widths) > _WIDE_PULSE * pixels else None


def _stated(pattern: str, text: str) -> list[float]:
    """The different numbers that the `text` gives, in its order."""
    numbers = re.findall(pattern, text, re.IGNORECASE)
    return list(dict.fromkeys(float(number.replace(",", ".")) for number in numbers))


def _is_oversized(page: Arrangement) -> bool:
    """As it is if the small squares of the grid were taken for the large ones."""
    if page.layout is not SINGLE:
        return page.columns.width * page.layout.columns > _WIDEST_TABLE * MM
    pen = 2 * np.median([row.radii[1] for row in page.rows])
    is_slow = _between_beats(page) > 1.5 * _SLOW_BEATS * MM
    return bool(pen > _BROADEST_PEN * MM * (0.7 if is_slow else 1))


def _between_beats(page: Arrangement) -> float:
    intervals = np.diff(steepest(page.steepness))
    return float(np.median(intervals)) if len(intervals) else 0
