"""Rhythms as WFDB writes them: a "+" annotation at each change, with the rhythm in its note."""

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath

NOTES = {
    "vf": "(VF",
    "asystole": "(ASYS",
    "vt": "(VT",
    "idioventricular": "(IVR",
    "af": "(AFIB",
    "paced": "(P",
    "svt": "(SVTA",
    "bigeminy": "(B",
    "trigeminy": "(T",
    "sinus": "(N",
    "other": "(OTHER",
    "unreadable": "(NOISE",
}
"""As PhysioNet's databases spell them. They have no note for "other"."""


def read_rhythm_marks(
    record: StrPath, annotator: str = "atr"
) -> tuple[NDArray[np.float64], NDArray[np.str_]]:
    """The second at which each of a record's rhythms begins, and its note, such as "(AFIB"."""
    import wfdb

    marks = wfdb.read_annotations(record, annotator=annotator)
    notes = np.array([note.rstrip("\0 ") for note in marks.aux_note], str)
    changes = np.strings.startswith(notes, "(")
    return marks.sample[changes] / marks.fs, notes[changes]
