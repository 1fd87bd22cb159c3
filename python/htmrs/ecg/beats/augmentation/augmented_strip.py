"""A labelled strip while it is being augmented."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats, shifted
from htmrs.ecg.features.segments import LENGTH, QRS, RATE
from htmrs.ecg.features.waves import centred
from htmrs.ecg.io.reference import AAMI

Indices = NDArray[np.intp]

# How much of each point of a segment belongs to its own beat.
_SHARE_OF_BEAT = np.interp(np.arange(LENGTH), [6, 12, 68, 79], [0, 1, 1, 0]).astype(np.float32)


@dataclass
class AugmentedStrip:
    """The arrays of a `Strip`, each beat's WFDB symbol, and the source of chance."""

    segments: Floats
    rr: Floats
    symbols: NDArray[np.str_]
    random: np.random.Generator

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def leads(self) -> int:
        return int(self.segments.shape[1])

    @property
    def median_rr(self) -> float:
        return float(np.nanmedian(self.rr))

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
        changes = np.abs(np.log(self.rr / shifted(self.rr, -1)))
        return bool(np.mean(changes[self.calm()] < 0.06) > 0.5)

    def template(self) -> Floats:
        template: Floats = np.median(
            centred(np.nan_to_num(self.segments[self.some_calm(31)])), axis=0
        )
        return template

    def spells(self, apart: tuple[float, float], lasting: tuple[float, float]) -> NDArray[np.bool_]:
        """Which beats lie in spells, whose mean spacing and length are drawn from these ranges."""
        means = np.exp(self.random.uniform(*np.log([apart, lasting]).T))
        edges = self.random.geometric(1 / means, (len(self), 2)).cumsum()
        within: NDArray[np.bool_] = np.searchsorted(edges, np.arange(len(self)), "right") % 2 == 1
        return within

    def normal_in(self, spells: NDArray[np.bool_]) -> Indices:
        return np.intersect1d(np.flatnonzero(spells), self.of("N"))

    def fitted(self, borrowed: Floats, count: int) -> Floats:
        """Some of another strip's `ventricular_segments`, in this one's leads and size."""
        random = self.random
        sources = np.resize(random.permutation(borrowed.shape[1]), self.leads)
        gains = random.lognormal(0, 0.3, self.leads) * random.choice([-1, 1], self.leads)
        chosen: Floats = random.choice(borrowed, count)[:, sources]
        fitted: Floats = chosen * (heights(self.segments) * gains.astype(np.float32))[:, None]
        return fitted

    def move_neighbours(self, template: Floats, former: Floats) -> None:
        """Where intervals differ from the `former`, move the beats that reach into each segment."""
        alone = np.pad(
            (template - np.median(template, axis=1, keepdims=True)) * _SHARE_OF_BEAT,
            [(0,), (LENGTH,)],
        )
        by_offset = np.lib.stride_tricks.sliding_window_view(alone, LENGTH, axis=1).swapaxes(0, 1)
        now, then = (
            np.rint(np.nan_to_num(seconds * RATE, nan=LENGTH).clip(20, LENGTH)).astype(int)
            for seconds in (self.rr, former)
        )
        moved = np.flatnonzero(now[1:] != then[1:]) + 1
        now, then = now[moved], then[moved]
        self.segments[moved] += by_offset[LENGTH + now] - by_offset[LENGTH + then]
        self.segments[moved - 1] += by_offset[LENGTH - now] - by_offset[LENGTH - then]


def heights(segments: Floats) -> Floats:
    """The median spread of each lead's QRS complex, and never zero."""
    spreads = np.nan_to_num(segments[:: len(segments) // 100 + 1, :, QRS].std(axis=2))
    typical: Floats = np.median(spreads, axis=0) + 1e-3
    return typical
