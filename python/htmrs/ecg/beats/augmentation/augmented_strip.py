"""A labelled strip while it is being changed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats, shifted
from htmrs.ecg.features.segments import LENGTH, QRS, RATE
from htmrs.ecg.features.waves import centred
from htmrs.ecg.io.reference import AAMI

Indices = NDArray[np.intp]

# How much of each point of a window belongs to its own beat.
_OWN = np.interp(np.arange(LENGTH), [6, 12, 68, 79], [0, 1, 1, 0]).astype(np.float32)


@dataclass
class Draft:
    """The arrays of a `Strip`, each beat's WFDB symbol, and the source of chance."""

    windows: Floats
    intervals: Floats
    symbols: NDArray[np.str_]
    random: np.random.Generator

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def leads(self) -> int:
        return int(self.windows.shape[1])

    @property
    def pace(self) -> float:
        """The median interval."""
        return float(np.nanmedian(self.intervals))

    def of(self, kind: str) -> Indices:
        """The beats of an AAMI class."""
        return np.flatnonzero(np.isin(self.symbols, [s for s in AAMI if AAMI[s] == kind]))

    def calm(self) -> Indices:
        """Normal beats between two others."""
        normal = self.of("N")
        calm: Indices = normal[1:-1][normal[2:] - normal[:-2] == 2]
        return calm

    def some_calm(self, count: int) -> Indices:
        return self.random.permutation(self.calm())[:count]

    def is_steady(self) -> bool:
        changes = np.abs(np.log(self.intervals / shifted(self.intervals, -1)))
        return bool(np.mean(changes[self.calm()] < 0.06) > 0.5)

    def usual_beat(self) -> Floats:
        usual: Floats = np.median(centred(np.nan_to_num(self.windows[self.some_calm(31)])), axis=0)
        return usual

    def spells(self, apart: tuple[float, float], lasting: tuple[float, float]) -> NDArray[np.bool_]:
        """Which beats lie in spells, whose mean spacing and length are drawn from these ranges."""
        means = np.exp(self.random.uniform(*np.log([apart, lasting]).T))
        edges = self.random.geometric(1 / means, (len(self), 2)).cumsum()
        within: NDArray[np.bool_] = np.searchsorted(edges, np.arange(len(self)), "right") % 2 == 1
        return within

    def normal_in(self, spells: NDArray[np.bool_]) -> Indices:
        return np.intersect1d(np.flatnonzero(spells), self.of("N"))

    def fitted(self, borrowed: Floats, count: int) -> Floats:
        """Some of another strip's `ventricular_windows`, in this one's leads and about its size."""
        random = self.random
        sources = np.resize(random.permutation(borrowed.shape[1]), self.leads)
        gains = random.lognormal(0, 0.3, self.leads) * random.choice([-1, 1], self.leads)
        chosen: Floats = random.choice(borrowed, count)[:, sources]
        fitted: Floats = chosen * (heights(self.windows) * gains.astype(np.float32))[:, None]
        return fitted

    def move_neighbours(self, usual: Floats, former: Floats) -> None:
        """Where intervals differ from the `former`, move the beats that reach into each window."""
        alone = np.pad((usual - np.median(usual, axis=1, keepdims=True)) * _OWN, [(0,), (LENGTH,)])
        by_offset = np.lib.stride_tricks.sliding_window_view(alone, LENGTH, axis=1).swapaxes(0, 1)
        now, then = (
            np.rint(np.nan_to_num(seconds * RATE, nan=LENGTH).clip(20, LENGTH)).astype(int)
            for seconds in (self.intervals, former)
        )
        moved = np.flatnonzero(now[1:] != then[1:]) + 1
        now, then = now[moved], then[moved]
        self.windows[moved] += by_offset[LENGTH + now] - by_offset[LENGTH + then]
        self.windows[moved - 1] += by_offset[LENGTH - now] - by_offset[LENGTH - then]


def heights(windows: Floats) -> Floats:
    """The usual spread of each lead's QRS complex, and never zero."""
    spreads = np.nan_to_num(windows[:: len(windows) // 100 + 1, :, QRS].std(axis=2))
    typical: Floats = np.median(spreads, axis=0) + 1e-3
    return typical
