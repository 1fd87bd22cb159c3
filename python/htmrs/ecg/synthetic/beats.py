"""Simulated beats, for demonstrations and tests. They stand in for no real patient."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.windows import TIMES, Beats

# Each kind is a sum of bell-shaped waves: (seconds from the R peak, width in seconds, millivolts).
_P_WAVE = (-0.17, 0.022, 0.13)
_Q_WAVE = (-0.025, 0.008, -0.11)
_WAVES = {
    # Normal: a narrow QRS complex and an upright T wave.
    "N": [_P_WAVE, _Q_WAVE, (0, 0.010, 1.3), (0.025, 0.009, -0.25), (0.25, 0.05, 0.3)],
    # Left bundle branch block: a broad, notched R wave with no Q, and a T wave against it.
    "L": [_P_WAVE, (-0.018, 0.018, 0.8), (0.026, 0.019, 0.85), (0.27, 0.06, -0.3)],
    # Right bundle branch block: a narrow R wave, then a broad, slurred S wave.
    "R": [_P_WAVE, _Q_WAVE, (0, 0.011, 1.0), (0.055, 0.022, -0.5), (0.27, 0.05, 0.22)],
    # Ventricular: no P wave, a very broad complex, and a large T wave against it.
    "V": [(0, 0.032, 1.45), (0.08, 0.03, -0.35), (0.25, 0.07, -0.55)],
}


def simulate_beats(
    per_class: int, classes: Sequence[str] = "NLRV", *, random_state: int | None = None
) -> Beats:
    """`per_class` simulated beats of each class, shuffled; no two are alike.

    The classes are N (normal), L and R (left and right bundle branch block) and V (ventricular).

    Returns:
        `windows` shaped (beats, 252), in millivolts at 360 Hz with the R peak at sample 100, and
        their `labels`.
    """
    if not classes or not set(classes) <= set(_WAVES):
        raise ValueError(f"classes must be some of {', '.join(_WAVES)}, got {classes!r}")
    if per_class < 1:
        raise ValueError(f"per_class must be at least 1, got {per_class}")
    rng = np.random.default_rng(random_state)
    beats = Beats.join(
        [Beats(_simulate(kind, per_class, rng), np.full(per_class, kind)) for kind in classes]
    )
    return beats[rng.permutation(len(beats))]


def _simulate(kind: str, count: int, rng: np.random.Generator) -> NDArray[np.float32]:
    def around(mean: float, spread: float) -> NDArray[np.float64]:
        return rng.normal(mean, spread, (count, 1))

    times = (TIMES - around(0, 0.005)) * np.exp(around(0, 0.1))
    beats = np.zeros((count, len(TIMES)))
    for time, width, height in _WAVES[kind]:
        distance = (times - around(time, 0.15 * width)) / (width * np.exp(around(0, 0.15)))
        beats += height * around(1, 0.25) * np.exp(-0.5 * distance**2)
    beats *= np.exp(around(0, 0.2))
    if kind == "V":
        # Ventricular beats start anywhere in the heart, so they point either way.
        beats *= rng.choice([1, -1], (count, 1))
    wander = around(0, 0.06) * np.sin(around(6, 2) * TIMES + around(0, np.pi))
    muscle_noise = around(0, 0.025) * rng.standard_normal(beats.shape)
    return (beats + wander + muscle_noise).astype(np.float32)
