"""One lead that goes on from page to page, as one recording."""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from htmrs.ecg.paper.arrangement import Form
from htmrs.ecg.paper.calibration import Calibration
from htmrs.ecg.paper.page import FS, Page
from htmrs.ecg.paper.rows import correlation
from htmrs.ecg.recording import Recording

# A row that is this share of the others' length is full.
_FULL = 0.98
# Two tracings of one ECG correlate this well in each stretch, and are as long to within 0.1 s.
_COPY, _STRETCH, _SAME_LENGTH = 0.9, 2 * FS, FS // 10


class Traced(NamedTuple):
    """A `page`, how it was printed, and the seconds in each of its `pieces`."""

    page: Page
    scale: Calibration
    form: Form
    pieces: list[float]

    @property
    def number(self) -> int:
        return self.page.tracings[0].number

    def repeats(self, other: "Traced") -> bool:
        ours, theirs = self.page, other.page
        if ours.leads != theirs.leads or abs(len(ours) - len(theirs)) > _SAME_LENGTH:
            return False
        # Stretch by stretch, since two pages of a paced rhythm can differ in just one beat.
        length = min(len(ours), len(theirs))
        signals = (np.nan_to_num(page.signal[:length]).astype(float) for page in (ours, theirs))
        cut = (np.array_split(signal, max(length // _STRETCH, 1)) for signal in signals)
        return all(correlation(a.ravel(), b.ravel()) > _COPY for a, b in zip(*cut, strict=True))


def joined(parts: Sequence[Traced], on_others: Sequence[str]) -> Page:
    """Some pages of a file, with the notes `on_others`. Several must each hold a single lead."""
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
    page.notes = tuple(dict.fromkeys([*notes, *on_others]))
    return page
