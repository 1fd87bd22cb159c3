"""Variations on a labelled strip: other leads, sizes and noise, and beats made from others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg import strip
from htmrs.ecg.neighbours import Floats, shifted
from htmrs.ecg.recording import Recording
from htmrs.ecg.reference import AAMI
from htmrs.ecg.strip import LENGTH, QRS, RATE, Strip

Indices = NDArray[np.intp]

# How much of each point belongs to the P wave, and the two points between which it stands.
_P_SHARE = np.interp(np.arange(LENGTH), [2, 7, 23, 27], [0, 1, 1, 0]).astype(np.float32)
_P_START, _P_END = 3, 26
_P_RAMP = np.interp(np.arange(LENGTH), [_P_START, _P_END], [0, 1]).astype(np.float32)
_NOISE_WINDOWS = 4096


@dataclass(frozen=True)
class Chances:
    """How often a variation of a strip has each change."""

    one_lead: float = 0.4
    noise: float = 0.25
    fibrillation: float = 0.15
    atrial_runs: float = 0.2
    atrial_beats: float = 0.5
    fusion_beats: float = 0.3


def noise_windows(recordings: Sequence[Recording], random: np.random.Generator) -> Floats:
    """Windows of noise, each set with a spread of 1. With no recordings, it is simulated."""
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
    sets = [np.nan_to_num(own - own.mean(axis=1, keepdims=True)) for own in sets]
    return np.concatenate([own / (own.std() or 1) for own in sets], dtype=np.float32)


class Variation:
    """A strip as it might have been. It changes the arrays of the strip that it is given."""

    def __init__(
        self,
        beats: Strip,
        symbols: NDArray[np.str_],
        chances: Chances,
        noise: Floats,
        random: np.random.Generator,
    ) -> None:
        self._windows, self._intervals = beats.windows, beats.intervals
        self.symbols, self._random = symbols.copy(), random

        if random.random() < chances.one_lead:
            self._windows = self._windows[:, [random.integers(self._windows.shape[1])]]
        self._intervals *= random.lognormal(0, 0.12)
        self._windows[self._of("V")] *= random.lognormal(0, 0.25, (self._windows.shape[1], 1))
        if len(self._calm()) > 50:
            self._add_beats(chances)
        if random.random() < chances.noise:
            self._add_noise(noise)
        self.strip = Strip(self._windows, self._intervals)

    def _add_beats(self, chances: Chances) -> None:
        draw = self._random.random
        changes = np.abs(np.log(self._intervals / shifted(self._intervals, -1)))[self._calm()]
        steady = np.mean(changes < 0.06) > 0.5
        if draw() < chances.fibrillation:
            self._fibrillate()
        elif steady and draw() < chances.atrial_runs:
            self._add_atrial_runs()
        elif steady and draw() < chances.atrial_beats:
            self._add_atrial_beats()
        if len(self._of("V")) > 10 and len(self._calm()) and draw() < chances.fusion_beats:
            self._add_fusion_beats()

    def _fibrillate(self) -> None:
        """Random intervals and no P waves. No beat is then called atrial."""
        random, (count, leads, _) = self._random, self._windows.shape
        self.symbols[self._of("S")] = self.symbols[self._calm()[0]]
        pace, skew = random.lognormal(-0.3, 0.22), random.uniform(2, 10)
        scatter = (random.gamma(skew, size=count) - skew) / np.sqrt(skew)
        self._intervals[:] = (pace * (1 + random.uniform(0.1, 0.3) * scatter)).clip(0.3)
        ventricular = self._of("V")
        coupling = pace * random.uniform(0.55, 0.9)
        self._intervals[ventricular] = coupling * random.lognormal(0, 0.06, len(ventricular))
        self._intervals[ventricular[ventricular + 1 < count] + 1] *= 1.2
        turns = random.normal(6, 1, (count, 1, 1)) * np.arange(LENGTH) / RATE
        ripple = np.sin(2 * np.pi * (turns + random.random((count, 1, 1))))
        self._windows += random.uniform(0, 0.04, (leads, 1)) * ripple - _p_waves(self._windows)

    def _add_atrial_runs(self) -> None:
        """Runs of fast atrial beats, which may well outnumber the others."""
        random, count = self._random, len(self.symbols)
        lengths = np.exp([random.uniform(0.3, 3), random.uniform(0.7, 2.5)])
        edges = random.geometric(1 / lengths, (count, 2)).cumsum()
        in_run = np.searchsorted(edges, np.arange(count), side="right") % 2 == 1
        speed = random.uniform(0.4, 0.75)
        self._intervals *= max(1, 0.42 / speed / np.nanmedian(self._intervals))
        self._intervals *= random.uniform(1, 1.3)
        beats = np.intersect1d(np.flatnonzero(in_run), self._of("N"))
        self._make_atrial(beats, speed * random.lognormal(0, 0.04, len(beats)))

    def _add_atrial_beats(self) -> None:
        beats = np.unique(self._random.choice(self._calm(), 40))
        self._make_atrial(beats, self._random.uniform(0.55, 0.85, len(beats)))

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

    def _add_fusion_beats(self) -> None:
        random = self._random
        beats = np.unique(random.choice(self._calm(), 20))
        ventricular = self._windows[random.choice(self._of("V"), len(beats))]
        share = random.uniform(0.3, 0.6, (len(beats), 1, 1))
        self._windows[beats] += share * (ventricular - self._windows[beats])
        self.symbols[beats] = "F"

    def _add_noise(self, noise: Floats) -> None:
        random, (count, leads, _) = self._random, self._windows.shape
        heights = np.nan_to_num(self._windows[..., QRS].std(axis=2)).mean(axis=0)
        chosen = (random.integers(len(noise), size=leads) + np.arange(count)[:, None]) % len(noise)
        self._windows += (heights * random.lognormal(-1.4, 0.6, leads))[:, None] * noise[chosen]

    def _of(self, kind: str) -> Indices:
        return np.flatnonzero(np.isin(self.symbols, [s for s in AAMI if AAMI[s] == kind]))

    def _calm(self) -> Indices:
        """Normal beats between two others."""
        normal = self._of("N")
        return normal[1:-1][normal[2:] - normal[:-2] == 2]


def _p_waves(windows: Floats) -> Floats:
    start, end = windows[..., [_P_START]], windows[..., [_P_END]]
    return (windows - start - (end - start) * _P_RAMP) * _P_SHARE
