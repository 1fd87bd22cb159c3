"""Ventricular rhythms and broad beats, made with `borrowed` ventricular beats of other patients."""

import numpy as np

from htmrs.ecg.beats.augmentation.augmented_strip import Draft
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import LENGTH
from htmrs.ecg.features.waves import centred

_PAST_P = np.interp(np.arange(LENGTH), [19, 25], [0, 1]).astype(np.float32)


def broaden(draft: Draft, borrowed: Floats) -> None:
    """A bundle branch block, in which every conducted beat looks ventricular."""
    conducted = np.concatenate([draft.of("N"), draft.of("S")])
    draft.windows[conducted] += (draft.fitted(borrowed, 1) - draft.usual_beat()) * _PAST_P


def add_beats(draft: Draft, borrowed: Floats) -> None:
    """Beats in place of normal ones: single, in runs, in bigeminy or trigeminy, or interpolated."""
    random, beats = draft.random, draft.some_calm(10)
    prematurity, pattern = random.uniform(0.55, 1), random.random()
    after = 1 + (1 - prematurity) * random.uniform(0.5, 1)
    if pattern < 0.2:
        runs = beats[:2, None] + np.arange(random.integers(2, 12))
        beats = np.intersect1d(runs, draft.of("N")[:-1])
    elif pattern < 0.4:
        calm, spells = draft.calm(), draft.spells((55, 650), (12, 400))
        beats = calm[spells[calm] & (calm % random.integers(2, 4) == 0)]
        prematurity = random.uniform(0.5, 0.85)
        after = 2 - prematurity
    elif pattern < 0.5:
        prematurity = random.uniform(0.42, 0.58)
        after = random.uniform(1, 1.12) - prematurity
    draft.windows[beats], draft.symbols[beats] = draft.fitted(borrowed, len(beats)), "V"
    draft.intervals[beats] *= prematurity * random.lognormal(0, 0.04, len(beats))
    draft.intervals[np.setdiff1d(beats + 1, beats)] *= after


def add_tachycardia(draft: Draft, borrowed: Floats) -> None:
    """Fast beats of one form, the patient's own or not, that may last for minutes."""
    random, own = draft.random, draft.windows[draft.of("V")]
    beats = draft.normal_in(draft.spells((150, 1100), (7, 400)))
    forms = own if len(own) > 3 and random.random() < 0.6 else draft.fitted(borrowed, 8)
    forms = centred(np.nan_to_num(forms))
    alike = np.argsort(((forms - random.choice(forms)) ** 2).sum(axis=(1, 2)))[:5]
    draft.windows[beats], draft.symbols[beats] = forms[random.choice(alike, len(beats))], "V"
    seconds = min(random.uniform(0.3, 0.62), 0.85 * draft.pace)
    draft.intervals[beats] = seconds * random.lognormal(0, 0.03, len(beats))


def add_fusion_beats(draft: Draft) -> None:
    random, beats = draft.random, draft.some_calm(20)
    ventricular = draft.windows[random.choice(draft.of("V"), len(beats))]
    share = random.uniform(0.3, 0.6, (len(beats), 1, 1))
    draft.windows[beats] += share * (ventricular - draft.windows[beats])
    draft.symbols[beats] = "F"
