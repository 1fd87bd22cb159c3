"""Ventricular rhythms and broad beats, made with `borrowed` ventricular beats of other patients."""

import numpy as np

from htmrs.ecg.beats.augmentation.augmented_strip import AugmentedStrip
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import LENGTH
from htmrs.ecg.features.waves import centred

_PAST_P = np.interp(np.arange(LENGTH), [19, 25], [0, 1]).astype(np.float32)


def broaden(strip: AugmentedStrip, borrowed: Floats) -> None:
    """A bundle branch block, in which every conducted beat looks ventricular."""
    conducted = np.concatenate([strip.of("N"), strip.of("S")])
    strip.segments[conducted] += (strip.fitted(borrowed, 1) - strip.template()) * _PAST_P


def add_beats(strip: AugmentedStrip, borrowed: Floats) -> None:
    """Beats in place of normal ones: single, in runs, in bigeminy or trigeminy, or interpolated."""
    random, beats = strip.random, strip.some_calm(10)
    prematurity, pattern = random.uniform(0.55, 1), random.random()
    after = 1 + (1 - prematurity) * random.uniform(0.5, 1)
    if pattern < 0.2:
        runs = beats[:2, None] + np.arange(random.integers(2, 12))
        beats = np.intersect1d(runs, strip.of("N")[:-1])
    elif pattern < 0.4:
        calm, spells = strip.calm(), strip.spells((55, 650), (12, 400))
        beats = calm[spells[calm] & (calm % random.integers(2, 4) == 0)]
        prematurity = random.uniform(0.5, 0.85)
        after = 2 - prematurity
    elif pattern < 0.5:
        prematurity = random.uniform(0.42, 0.58)
        after = random.uniform(1, 1.12) - prematurity
    strip.segments[beats], strip.symbols[beats] = strip.fitted(borrowed, len(beats)), "V"
    strip.rr[beats] *= prematurity * random.lognormal(0, 0.04, len(beats))
    strip.rr[np.setdiff1d(beats + 1, beats)] *= after


def add_tachycardia(strip: AugmentedStrip, borrowed: Floats) -> None:
    """Fast beats of one form, the patient's own or not, that may last for minutes."""
    random, native = strip.random, strip.segments[strip.of("V")]
    beats = strip.normal_in(strip.spells((150, 1100), (7, 400)))
    forms = native if len(native) > 3 and random.random() < 0.6 else strip.fitted(borrowed, 8)
    forms = centred(np.nan_to_num(forms))
    alike = np.argsort(((forms - random.choice(forms)) ** 2).sum(axis=(1, 2)))[:5]
    strip.segments[beats], strip.symbols[beats] = forms[random.choice(alike, len(beats))], "V"
    seconds = min(random.uniform(0.3, 0.62), 0.85 * strip.median_rr)
    strip.rr[beats] = seconds * random.lognormal(0, 0.03, len(beats))


def add_fusion_beats(strip: AugmentedStrip) -> None:
    random, beats = strip.random, strip.some_calm(20)
    ventricular = strip.segments[random.choice(strip.of("V"), len(beats))]
    share = random.uniform(0.3, 0.6, (len(beats), 1, 1))
    strip.segments[beats] += share * (ventricular - strip.segments[beats])
    strip.symbols[beats] = "F"
