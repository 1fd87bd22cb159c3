"""A recording's template beat in the leads that show a bundle branch block, and its QRS width."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.conduction.global_qrs import global_qrs
from htmrs.ecg.conduction.median_beat import RATE, median_beats
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording

VIEWS = {
    "lateral limb": ("I", "aVL"),
    "inferior": ("II", "aVF"),
    "right chest": ("V1", "V2"),
    "left chest": ("V6", "V5"),
}
"""The sides from which the heart is seen, each with its lead and the one that can stand in."""
INFERIOR, RIGHT_CHEST = 1, 2
BEFORE, LENGTH = 8, 64
"""A template's points before the QRS complex, and all of them: 32 ms and 256 ms."""

# A long recording is sampled at so many places, of so many beats each. A limit on time.
_PLACES, _BEATS_A_PLACE = 3, 8
# MLII, "ECG II", "Lead V1", "mod.V1", MV1 and MCL1 are spellings or Holter forms of standard leads.
_DECORATION = re.compile(r"e[ck]g|lead|ableitung|mod|[\W_]")
_FORMS = {"mcl1": "v1", "mcl6": "v6", "cm5": "v5", "d1": "i", "d2": "ii"}


@dataclass(frozen=True)
class Template:
    """For each of `VIEWS`, the lead that gives it, or "", and its beat in millivolts.

    `waves` is shaped (views, LENGTH), and is 0 where the QRS complex begins.
    """

    leads: tuple[str, ...]
    waves: Floats
    qrs_ms: float


def sample_of(r_peaks: NDArray[np.int64]) -> NDArray[np.int64]:
    """Some runs of successive beats from all over a recording, or all of a few."""
    if len(r_peaks) <= _PLACES * _BEATS_A_PLACE * 2:
        return r_peaks
    # By time, so that a review's corrections elsewhere leave the sample as it is.
    places = r_peaks.searchsorted(np.linspace(r_peaks[0], r_peaks[-1], 2 * _PLACES + 1)[1::2])
    firsts = places.clip(max=len(r_peaks) - _BEATS_A_PLACE)
    return np.unique(r_peaks[firsts[:, None] + np.arange(_BEATS_A_PLACE)])


def template_of(recording: Recording, r_peaks: NDArray[np.int64]) -> Template | None:
    """From a few ascending `r_peaks`. None if no lead has a whole QRS complex at any of them."""
    if not len(r_peaks) or not (groups := simultaneous(recording, r_peaks)):
        return None
    beats = median_beats(recording, groups)
    onsets, width = global_qrs(beats)
    names = [_standard(name) for name in recording.leads or ()]
    present = np.any(beats.present, axis=0)
    found = [
        next((names.index(x) for x in map(str.lower, leads) if _has(names, present, x)), None)
        for leads in VIEWS.values()
    ]
    if found[INFERIOR] is None and found[RIGHT_CHEST] is None:
        # Any lead shows something of the width, and a lone one is most often like II.
        found[INFERIOR] = int(present.argmax())
    waves = np.zeros((len(VIEWS), LENGTH), np.float32)
    for wave, lead in zip(waves, found, strict=True):
        if lead is not None:
            group = (beats.present[:, lead] * [len(group) for group in groups]).argmax()
            wave[:] = beats.waves[group, lead, onsets[group] - BEFORE :][:LENGTH]
    leads = recording.leads or [str(number + 1) for number in range(recording.n_leads)]
    shown = tuple("" if lead is None else leads[lead] or str(lead + 1) for lead in found)
    return Template(shown, waves - waves[:, BEFORE, None], float(np.rint(1000 * width / RATE)))


def simultaneous(recording: Recording, r_peaks: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """The beats by the leads that show them, as a page's columns do.

    Beats that lie in only some of another group's leads add nothing to it.
    """
    present = median_beats(recording, list(r_peaks[:, None])).present
    patterns = np.unique(present[present.any(axis=1)], axis=0)
    fullest = [x for x in patterns if (patterns >= x).all(axis=1).sum() == 1]
    return [r_peaks[(present == pattern).all(axis=1)] for pattern in fullest]


def _standard(name: str) -> str:
    bare = _DECORATION.sub("", name.casefold())
    return _FORMS.get(bare) or re.sub(r"^(?:ml|m|d)(?=[iv])", "", bare)


def _has(names: Sequence[str], present: NDArray[np.bool_], lead: str) -> bool:
    return lead in names and bool(present[names.index(lead)])
