"""One lead that goes on from page to page, as one recording."""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from htmrs.ecg.paper.calibration import Calibration
from htmrs.ecg.paper.page import FS, Page
from htmrs.ecg.recording import Recording

# A row that is this share of the others' length is full.
_FULL = 0.98


class Traced(NamedTuple):
    """A `page`, whether it had to be `turned` over, and the seconds in each of its `pieces`."""

    page: Page
    scale: Calibration
    turned: bool
    pieces: list[float]

    @property
    def number(self) -> int:
        return self.page.tracings[0].number


def joined(parts: Sequence[Traced], total: int) -> Page:
    """The pages of a file of `total` pages. Several must each hold the same single lead."""
    page, notes = copy.copy(parts[0].page), [note for part in parts for note in part.page.notes]
    full = _FULL * max(np.median(part.pieces) for part in parts)
    signals = [page.signal]
    for before, part in pairwise(parts):
        # A strip that ends within a row, or skips a page, has no RR interval across that place.
        if before.pieces[-1] < full or part.number > before.number + 1:
            signals.append(np.full((FS, 1), np.nan, np.float32))
            notes.append(f"Page {part.number} does not follow on, so a second's gap precedes it.")
        signals.append(part.page.signal)
    Recording.__init__(page, np.concatenate(signals), FS, page.leads)
    page.tracings = [tracing for part in parts for tracing in part.page.tracings]
    if len(parts) > 1:
        notes.insert(0, f"{len(parts)} pages were joined into one recording.")
    if blank := sorted({*range(1, total + 1)} - {part.number for part in parts}):
        notes.append(f"No ECG was found on page {', '.join(map(str, blank))} of {total}.")
    page.notes = tuple(dict.fromkeys(notes))
    return page
