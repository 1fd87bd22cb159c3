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
MAX_PAGES = 20
"""The most that are read of a file: ten minutes of a strip, at three rows of 10 s a page."""

Line = NDArray[np.float64]
"""Points shaped (n, 2): x and y."""


class Scan(NamedTuple):
    """An RGB `picture` shaped (height, width, 3), and a PDF's `lines` and `text`.

    It is page `number`, from 1, of the `total` in its file.
    """

    picture: NDArray[np.uint8]
    lines: Sequence[Line] = ()
    text: str = ""
    number: int = 1
    total: int = 1


class NoEcgError(ValueError):
    """A picture or PDF shows no ECG."""


class Trace(NamedTuple):
    """A stretch of one lead where it lies in its page's picture: `points` is (n, 2), x and y."""

    lead: str
    points: NDArray[np.float32]


class Tracing(NamedTuple):
    """What was read from page `number` of a file; see `Page`."""

    number: int
    picture: NDArray[np.uint8]
    traces: Sequence[Trace]


class Page(Recording):
    """A `Recording` at 500 Hz from a printout. Each lead is NaN where it is not printed.

    Attributes:
        layout: "3x4", "6x2", "12x1" or "single".
        speed: The paper's speed, in mm a second.
        gain: The height of a millivolt, in mm. If the chest leads have another, `notes` says so.
        left_out: The leads that are on the page, but could not be traced with confidence.
        tracings: For each page that was read, its `number` from 1, its `picture` and its `traces`.
            The picture is flattened and upright, as grey levels shaped (height, width). Its
            margins, where names are printed, are blank. The traces are in its pixels.
    """

    layout: str
    speed: float
    gain: float
    left_out: Sequence[str]
    tracings: Sequence[Tracing]

    def only(self, columns: Sequence[int]) -> "Page":
        """The same page with only these leads, counted from 0."""
        names = [(self.leads or ())[column] for column in columns]
        page = copy.copy(self)
        Recording.__init__(page, self.signal[:, columns], self.fs, names)
        page.tracings = [
            tracing._replace(traces=[trace for trace in tracing.traces if trace.lead in names])
            for tracing in self.tracings
        ]
        return page
