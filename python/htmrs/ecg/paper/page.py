"""A recording that was traced from a page, with what is needed to check it."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.recording import Recording

FS = 500
"""In Hz: the rate of most electrocardiographs."""
PIXELS_PER_MM = 10
"""Of a flattened page."""

Line = NDArray[np.float64]
"""Points shaped (n, 2): x and y."""


class Scan(NamedTuple):
    """An RGB `picture` shaped (height, width, 3), and a PDF's `lines` and `text`."""

    picture: NDArray[np.uint8]
    lines: Sequence[Line] = ()
    text: str = ""


class NoEcgError(ValueError):
    """A picture or PDF shows no ECG."""


class Trace(NamedTuple):
    """A stretch of one lead where it lies in `Page.picture`: `points` is (n, 2), x and y."""

    lead: str
    points: NDArray[np.float32]


class Page(Recording):
    """A `Recording` at 500 Hz from a printout. Each lead is NaN where it is not printed.

    Attributes:
        layout: "3x4", "6x2", "12x1" or "single".
        speed: The paper's speed, in mm a second.
        gain: The height of a millivolt, in mm. If the chest leads have another, `notes` says so.
        left_out: The leads that are on the page, but could not be traced with confidence.
        picture: The page, flattened and upright, as grey levels shaped (height, width). Its
            margins, where names are printed, are blank.
        traces: What was read, in the pixels of `picture`.
    """

    layout: str
    speed: float
    gain: float
    left_out: Sequence[str]
    picture: NDArray[np.uint8]
    traces: Sequence[Trace]

    def only(self, columns: Sequence[int]) -> "Page":
        """The same page with only these leads, counted from 0."""
        names = [(self.leads or ())[column] for column in columns]
        page = copy.copy(self)
        Recording.__init__(page, self.signal[:, columns], self.fs, names)
        page.traces = [trace for trace in self.traces if trace.lead in names]
        return page
