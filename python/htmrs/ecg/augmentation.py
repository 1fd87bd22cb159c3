"""Variations on a labelled strip: other leads, sizes and noise, and beats made from others."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg import strip
from htmrs.ecg.neighbours import Floats, shifted
from htmrs.ecg.recording import Recording
from htmrs.ecg.reference import AAMI
from htmrs.ecg.strip import LENGTH, QRS, RATE, Strip
from htmrs.ecg.waves import centred

Indices = NDArray[np.intp]

# How much of each point belongs to the P wave, and the two points between which it stands.
_P_SHARE = np.interp(np.arange(LENGTH), [2, 7, 23, 27], [0, 1, 1, 0]).astype(np.float32)
_P_START, _P_END = 3, 26
_P_RAMP = np.interp(np.arange(LENGTH), [_P_START, _P_END], [0, 1]).astype(np.float32)
_PAST_P = np.interp(np.arange(LENGTH), [19, 25], [0, 1]).astype(np.float32)
_NOISE_WINDOWS = 4096
# With fewer normal beats than this, a strip's rhythm is left alone.
_ENOUGH = 50


@dataclass(frozen=True)
class Chances:
    """How often a variation of a strip has each change."""

    other_leads: float = 0.6
    one_lead: float = 0.3
    noise: float = 0.2
    broad_beats: float = 0.1
    sinus_arrhythmia: float = 0.15
    blocked_beats: float = 0.1
    fibrillation: float = 0.22
    atrial_runs: float = 0.15
    atrial_beats: float = 0.6
    ventricular_beats: float = 0.5
    fusion_beats: float = 0.3

    @classmethod
    def never(cls) -> Self:
        """Only gains, sizes and pace vary."""
        return cls(*[0.0] * len(fields(cls)))


@dataclass(frozen=True)
class Stock:
    """What variations borrow from elsewhere."""

    noise: Floats
    """Windows of one lead."""
    ventricular: Sequence[Floats]
    """For each of some strips, what `ventricular_windows` gave."""


def ventricular_windows(beats: Strip, symbols: NDArray[np.str_]) -> Floats:
    """Some of a strip's ventricular beats, on the scale of its usual QRS complex."""
    windows = beats.windows[symbols == "V"]
    windows = centred(windows[np.isfinite(windows).all(axis=(1, 2))][:: len(windows) // 30 + 1])
    return windows / _heights(beats.windows)[:, None]


def noise_windows(recordings: Sequence[Recording], random: np.random.Generator) -> Floats:
    """Windows of noise, each set with a spread of 1. With no recordings, it is simulated."""
    sets: list[NDArray[Any]]
    if recordings:
        marks = [random.integers(len(own), size=_NOISE_WINDOWS) for own in recordings]
        unknown = np.full(_NOISE_WINDOWS, np.nan, np.float32)
        sets = [
            strip.cut(own, np.sort(samples), unknown).windows.reshape(-1, LENGTH)
            for own, samples in zip(recordings, marks, strict=True)
        ]
    else:
        hertz = np.fft.rfftfreq(2 * LENGTH, 1 / RATE)
        white = np.fft.rfft(random.standard_normal((_NOISE_WINDOWS, 2 * LENGTH)))
        # Moving electrodes make slow noise and muscles fast, and both come in bursts.
        bursts = random.lognormal(0, 0.6, (_NOISE_WINDOWS, 1))
        sets = [
            bursts * np.fft.irfft(white / (1 + (hertz / top) ** 2))[:, :LENGTH] for top in (3, 15)
        ]
    sets = [np.nan_to_num(centred(own)) for own in sets]
    return np.concatenate([own / (own.std() or 1) for own in sets], dtype=np.float32)


class Variation:
    """A strip as it might have been. It changes the arrays of the strip that it is given."""

    def __init__(
        self,
        beats: Strip,
        symbols: NDArray[np.str_],
        chances: Chances,
        stock: Stock,
        random: np.random.Generator,
    ) -> None:
        self._windows, self._intervals = beats.windows, beats.intervals
        self.symbols, self._random = symbols.copy(), random

        if self._windows.shape[1] > 1 and random.random() < chances.other_leads:
            self._turn_leads()
        if random.random() < chances.one_lead:
            self._windows = self._windows[:, [random.integers(self._windows.shape[1])]]
        self._intervals *= random.lognormal(0, 0.12)
        self._windows[self._of("V")] *= random.lognormal(0, 0.25, (self._windows.shape[1], 1))
        if len(self._calm()) > _ENOUGH:
            self._add_beats(chances, stock)
        if random.random() < chances.noise:
            self._add_noise(stock.noise)
        self.strip = Strip(self._windows, self._intervals)

    def _add_beats(self, chances: Chances, stock: Stock) -> None:
        draw = self._random.random
        changes = np.abs(np.log(self._intervals / shifted(self._intervals, -1)))[self._calm()]
        steady = np.mean(changes < 0.06) > 0.5
        if stock.ventricular and draw() < chances.broad_beats:
            self._broaden(stock.ventricular[int(draw() * len(stock.ventricular))])
        if steady and draw() < chances.sinus_arrhythmia:
            self._sway()
        if steady and draw() < chances.blocked_beats:
            self._block()
        if draw() < chances.fibrillation:
            self._fibrillate()
        elif steady and draw() < chances.atrial_runs:
            self._add_atrial_runs()
        elif steady and draw() < chances.atrial_beats:
            self._add_atrial_beats()
        for _ in range(3 if stock.ventricular and draw() < chances.ventricular_beats else 0):
            self._add_ventricular_beats(stock.ventricular[int(draw() * len(stock.ventricular))])
        if len(self._of("V")) and draw() < chances.fusion_beats:
            self._add_fusion_beats()

    def _broaden(self, borrowed: Floats) -> None:
        """A bundle branch block, in which every conducted beat looks ventricular."""
        conducted = np.concatenate([self._of("N"), self._of("S")])
        usual = np.median(centred(np.nan_to_num(self._windows[self._some_calm(31)])), axis=0)
        self._windows[conducted] += (self._fitted(borrowed, 1) - usual) * _PAST_P

    def _sway(self) -> None:
        """Sinus arrhythmia: the pace swings with each breath, and no beat is ectopic for it."""
        random, count = self._random, len(self.symbols)
        breaths = (random.lognormal(0, 0.3, count) / random.uniform(3, 9)).cumsum()
        self._intervals *= np.exp(random.uniform(0.04, 0.2) * np.sin(2 * np.pi * breaths) + 0.1)

    def _block(self) -> None:
        """Intervals doubled by blocked beats, alone or in spells. The rest only seem early."""
        slow = self._spells(*np.exp(self._random.uniform([2, 0], [5.5, 5])))
        self._intervals[slow & np.isin(np.arange(len(slow)), self._calm())] *= self._random.uniform(
            1.6, 2
        )

    def _fibrillate(self) -> None:
        """Random intervals and no P waves, throughout or in spells. None of it counts as S."""
        random, (count, leads, _) = self._random, self._windows.shape
        during = self._spells(*np.exp(random.uniform(4, 6.5, 2))) | (random.random() < 0.4)
        atrial, ventricular = (own[during[own]] for own in (self._of("S"), self._of("V")))
        self.symbols[atrial] = self.symbols[self._calm()[0]]
        pace, skew = random.lognormal(-0.4, 0.25), random.uniform(2, 10)
        scatter = (random.gamma(skew, size=count) - skew) / np.sqrt(skew)
        intervals = (pace * (1 + random.uniform(0.1, 0.3) * scatter)).clip(0.3)
        coupling = pace * random.uniform(0.55, 0.9)
        intervals[ventricular] = coupling * random.lognormal(0, 0.06, len(ventricular))
        intervals[ventricular[ventricular + 1 < count] + 1] *= 1.2
        self._intervals[during] = intervals[during]
        turns = random.normal(6, 1, (count, 1, 1)) * np.arange(LENGTH) / RATE
        ripple = np.sin(2 * np.pi * (turns + random.random((count, 1, 1))), dtype=np.float32)
        change = ripple * random.uniform(0, 0.04, (leads, 1)) - _p_waves(self._windows)
        self._windows[during] += change[during]

    def _add_atrial_runs(self) -> None:
        """Runs of fast atrial beats, which may well outnumber the others."""
        random = self._random
        in_run = self._spells(*np.exp(random.uniform([0.3, 0.7], [3, 3.5])))
        speed = random.uniform(0.4, 0.75)
        self._intervals *= max(1, 0.42 / speed / float(np.nanmedian(self._intervals)))
        self._intervals *= random.uniform(1, 1.3)
        beats = np.intersect1d(np.flatnonzero(in_run), self._of("N"))
        self._make_atrial(beats, speed * random.lognormal(0, 0.04, len(beats)))

    def _add_atrial_beats(self) -> None:
        """A few early beats, or so many that the rhythm could be taken for fibrillation."""
        random = self._random
        share = random.uniform(0.1, 0.5) if random.random() < 0.3 else 0.02
        beats = self._some_calm(int(share * len(self._calm())))
        self._make_atrial(beats, random.uniform(0.55, 0.85, len(beats)))

    def _make_atrial(self, beats: Indices, prematurity: NDArray[np.float64]) -> None:
        """Early beats whose P wave starts somewhere else, each run followed by a pause."""
        random = self._random
        self.symbols[beats] = "A"
        self._intervals[beats] *= prematurity
        resuming = np.setdiff1d(beats + 1, np.append(beats, len(self.symbols)))
        self._intervals[resuming] *= random.uniform(1, 1.3, len(resuming))
        waves = _p_waves(self._windows[beats])
        gains = random.uniform(-1, 1.1, (waves.shape[1], 1))
        self._windows[beats] += gains * np.roll(waves, random.integers(-4, 4), axis=-1) - waves

    def _turn_leads(self) -> None:
        """Leads that look at the heart from other angles, as sums of the two recorded."""
        angles, heights = self._random.uniform(0, np.pi, 2), _heights(self._windows)
        mixes = np.stack([np.cos(angles), np.sin(angles)], axis=1) * heights.mean() / heights
        self._windows = mixes.astype(np.float32) @ self._windows

    def _add_ventricular_beats(self, borrowed: Floats) -> None:
        """Another patient's beats in place of normal ones, singly or in runs."""
        random = self._random
        beats = self._some_calm(10)
        if random.random() < 0.3:
            runs = beats[:2, None] + np.arange(random.integers(2, 12))
            beats = np.intersect1d(runs, self._of("N")[:-1])
        self._windows[beats] = self._fitted(borrowed, len(beats))
        self.symbols[beats] = "V"
        prematurity = random.uniform(0.55, 1) * random.lognormal(0, 0.04, len(beats))
        self._intervals[beats] *= prematurity
        last = ~np.isin(beats + 1, beats)
        self._intervals[beats[last] + 1] *= 1 + (1 - prematurity[last]) * random.uniform(0.5, 1)

    def _add_fusion_beats(self) -> None:
        random = self._random
        beats = self._some_calm(20)
        ventricular = self._windows[random.choice(self._of("V"), len(beats))]
        share = random.uniform(0.3, 0.6, (len(beats), 1, 1))
        self._windows[beats] += share * (ventricular - self._windows[beats])
        self.symbols[beats] = "F"

    def _add_noise(self, noise: Floats) -> None:
        random, (count, leads, _) = self._random, self._windows.shape
        levels = _heights(self._windows) * random.lognormal(-1.4, 0.6, leads)
        chosen = (random.integers(len(noise), size=leads) + np.arange(count)[:, None]) % len(noise)
        self._windows += levels[:, None] * noise[chosen]

    def _fitted(self, borrowed: Floats, count: int) -> Floats:
        """Some of the `borrowed` beats, in this strip's leads and of about its size."""
        random, leads = self._random, self._windows.shape[1]
        sources = np.resize(random.permutation(borrowed.shape[1]), leads)
        gains = random.lognormal(0, 0.3, leads) * random.choice([-1, 1], leads)
        chosen: Floats = random.choice(borrowed, count)[:, sources]
        fitted: Floats = chosen * (_heights(self._windows) * gains.astype(np.float32))[:, None]
        return fitted

    def _spells(self, between: float, lasting: float) -> NDArray[np.bool_]:
        """Which beats lie in spells of the given mean spacing and length."""
        beats = np.arange(len(self.symbols))
        edges = self._random.geometric([1 / between, 1 / lasting], (len(beats), 2)).cumsum()
        within: NDArray[np.bool_] = np.searchsorted(edges, beats, side="right") % 2 == 1
        return within

    def _of(self, kind: str) -> Indices:
        return np.flatnonzero(np.isin(self.symbols, [s for s in AAMI if AAMI[s] == kind]))

    def _calm(self) -> Indices:
        """Normal beats between two others."""
        normal = self._of("N")
        calm: Indices = normal[1:-1][normal[2:] - normal[:-2] == 2]
        return calm

    def _some_calm(self, count: int) -> Indices:
        return self._random.permutation(self._calm())[:count]


def _heights(windows: Floats) -> Floats:
    """The usual spread of each lead's QRS complex, and never zero."""
    spreads = np.nan_to_num(windows[:: len(windows) // 100 + 1, :, QRS].std(axis=2))
    heights: Floats = np.median(spreads, axis=0) + 1e-3
    return heights


def _p_waves(windows: Floats) -> Floats:
    start, end = windows[..., [_P_START]], windows[..., [_P_END]]
    waves: Floats = (windows - start - (end - start) * _P_RAMP) * _P_SHARE
    return waves
