"""Which of a strip's beats become training examples."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.extraction import as_channels
from htmrs.ecg.features.neighbours import Floats, ScaledFeatures

# The interest of a beat that is neither early nor odd. It was chosen on training records.
_ORDINARY = 0.075
# The fewest and the most beats in an excerpt: from about ten seconds to a minute.
_EXCERPT = 10, 60


def earliness(numbers: ScaledFeatures) -> Floats:
    """From -1 to 1: how early each beat is, for the beats around it or for the quarter hour."""
    early: Floats = -as_channels(numbers, ["pre_rr", "rr_over_quarter_hour"]).min(axis=(1, 2))
    return early


def draw(
    among: NDArray[np.bool_], count: int, interest: Floats | None, random: np.random.Generator
) -> NDArray[np.intp]:
    """Up to `count` of the beats marked in `among`. Those of more `interest` are likelier."""
    beats = np.flatnonzero(among)
    turns = random.exponential(size=len(beats))
    if interest is not None:
        turns /= _ORDINARY + interest[beats].clip(0)
    return beats[np.argsort(turns)[:count]]


def excerpt(rr: Floats, random: np.random.Generator) -> tuple[slice, Floats]:
    """The beats of a short recording within a strip, and their RR intervals as it would give."""
    length = int(np.exp(random.uniform(*np.log(_EXCERPT))))
    start = int(random.integers(max(1, len(rr) - length)))
    span = slice(start, start + length)
    return span, np.append(np.float32(np.nan), rr[span][1:])
