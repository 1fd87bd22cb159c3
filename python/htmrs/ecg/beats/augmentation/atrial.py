"""Atrial rhythms, made from normal beats by changing their timing and P waves."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.beats.augmentation.augmented_strip import AugmentedStrip, Indices
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import LENGTH, RATE

# How much of each point belongs to the P wave, and the two points between which it stands.
_P_SHARE = np.interp(np.arange(LENGTH), [2, 7, 23, 27], [0, 1, 1, 0]).astype(np.float32)
_P_START, _P_END = 3, 26
_P_RAMP = np.interp(np.arange(LENGTH), [_P_START, _P_END], [0, 1]).astype(np.float32)


def add_beats(strip: AugmentedStrip) -> None:
    """Early beats: a few, every second to fourth, or so many as to resemble fibrillation."""
    random, calm = strip.random, strip.calm()
    if random.random() < 0.25:
        spells = strip.spells((12, 400), (12, 1100))
        beats = calm[spells[calm] & (calm % random.integers(2, 5) == 0)]
    else:
        share = random.uniform(0.08, 0.45) if random.random() < 0.4 else 0.02
        beats = strip.some_calm(int(share * len(calm)))
    scatter = random.lognormal(0, random.uniform(0.02, 0.13), len(beats))
    prematurity = (random.uniform(0.55, 0.82) * scatter).clip(0.42, 0.88)
    earliest = np.fmin(0.32 / strip.rr[beats], 0.85)
    _make_atrial(strip, beats, strip.rr[beats] * np.maximum(prematurity, earliest))


def add_runs(strip: AugmentedStrip) -> None:
    """Short runs of fast beats, which may well outnumber the others."""
    random, beats = strip.random, strip.normal_in(strip.spells((1.3, 20), (2, 33)))
    speed = random.uniform(0.4, 0.75)
    strip.rr *= max(1, 0.42 / speed / strip.median_rr) * random.uniform(1, 1.3)
    scatter = random.lognormal(0, 0.04, len(beats))
    _make_atrial(strip, beats, strip.rr[beats] * speed * scatter)


def outrun_the_sinus(strip: AugmentedStrip) -> None:
    """A slow, erratic sinus node, between runs at an ordinary rate that make up most beats."""
    random, beats = strip.random, strip.normal_in(strip.spells((1, 4), (1.5, 25)))
    seconds = random.uniform(0.5, 1)
    strip.rr *= max(random.uniform(1.4, 3) * seconds, 1) / strip.median_rr
    strip.rr *= random.lognormal(0, random.uniform(0, 0.25), len(strip))
    scatter = random.lognormal(0, random.uniform(0.02, 0.07), len(beats))
    _make_atrial(strip, beats, seconds * scatter)


def add_tachycardia(strip: AugmentedStrip) -> None:
    """Fast, regular beats that start and stop at once, and may last for minutes."""
    random, spells = strip.random, strip.spells((55, 1100), (7, 650))
    beats, seconds = strip.normal_in(spells), random.uniform(0.32, 0.52)
    strip.rr *= max(1, seconds / 0.68 / strip.median_rr)
    by_spell = random.lognormal(0, 0.06, len(strip) + 1)[np.cumsum(~spells)[beats]]
    by_beat = random.lognormal(0, random.uniform(0.005, 0.04), len(beats))
    _make_atrial(strip, beats, seconds * by_spell * by_beat)


def fibrillate(strip: AugmentedStrip) -> None:
    """Random intervals and no P waves, throughout or in spells. None of it counts as S."""
    random, count = strip.random, len(strip)
    during = strip.spells((55, 650), (55, 650)) | (random.random() < 0.4)
    atrial, ventricular = (beats[during[beats]] for beats in (strip.of("S"), strip.of("V")))
    strip.symbols[atrial] = strip.symbols[strip.calm()[0]]
    mean_rr, skew = random.lognormal(-0.4, 0.25), random.uniform(2, 10)
    scatter = (random.gamma(skew, size=count) - skew) / np.sqrt(skew)
    rr = (mean_rr * (1 + random.uniform(0.1, 0.3) * scatter)).clip(0.3)
    if random.random() < 0.4:
        rr = np.where(strip.spells((7, 250), (7, 250)), _flutter(strip), rr)
    coupling = mean_rr * random.uniform(0.55, 0.9)
    rr[ventricular] = coupling * random.lognormal(0, 0.06, len(ventricular))
    rr[ventricular[ventricular + 1 < count] + 1] *= 1.2
    strip.rr[during] = rr[during]
    turns = random.normal(6, 1, (count, 1, 1)) * np.arange(LENGTH) / RATE
    ripple = np.sin(2 * np.pi * (turns + random.random((count, 1, 1))), dtype=np.float32)
    change = ripple * random.uniform(0, 0.04, (strip.leads, 1)) - _p_waves(strip.segments)
    strip.segments[during] += change[during]


def _flutter(strip: AugmentedStrip) -> NDArray[np.float64]:
    """Intervals when every second wave is conducted, and now and then fewer."""
    random, count = strip.random, len(strip)
    regular = random.uniform(0.36, 0.48) * random.lognormal(0, random.uniform(0.015, 0.06), count)
    blocked = random.random(count) < random.uniform(0, 0.2)
    return np.where(blocked, regular * random.uniform(1.2, 2, count), regular)


def _make_atrial(strip: AugmentedStrip, beats: Indices, seconds: NDArray[np.float64]) -> None:
    """Early beats whose P wave starts somewhere else, each run followed by a pause."""
    random = strip.random
    strip.symbols[beats], strip.rr[beats] = "A", seconds
    resuming = np.setdiff1d(beats + 1, np.append(beats, len(strip)))
    strip.rr[resuming] *= random.uniform(1, 1.3, len(resuming))
    waves, gains = _p_waves(strip.segments[beats]), random.uniform(-1, 1.1, (strip.leads, 1))
    strip.segments[beats] += gains * np.roll(waves, random.integers(-4, 4), axis=-1) - waves


def _p_waves(segments: Floats) -> Floats:
    start, end = segments[..., [_P_START]], segments[..., [_P_END]]
    waves: Floats = (segments - start - (end - start) * _P_RAMP) * _P_SHARE
    return waves
