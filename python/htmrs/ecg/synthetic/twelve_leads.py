"""A simulated twelve-lead ECG, for demonstrations and tests. It stands in for no real patient."""

import numpy as np

from htmrs.ecg.paper.layouts import LEADS
from htmrs.ecg.paper.page import FS
from htmrs.ecg.recording import Recording

# Each wave is bell-shaped: seconds from the R peak, width in seconds, and its millivolts in
# I, II and V1 to V6, which are near those of a textbook's normal ECG.
_WAVES = (
    (-0.17, 0.022, (0.08, 0.14, 0.05, 0.06, 0.07, 0.08, 0.08, 0.07)),
    (-0.024, 0.008, (-0.1, -0.05, 0.25, 0.4, 0.2, 0, -0.1, -0.12)),
    (0, 0.011, (0.7, 1.1, -0.2, 0.1, 0.7, 1.3, 1.4, 1.0)),
    (0.026, 0.011, (-0.05, -0.3, -0.9, -1.2, -0.8, -0.45, -0.2, -0.08)),
    (0.25, 0.05, (0.22, 0.3, -0.08, 0.4, 0.45, 0.4, 0.33, 0.22)),
)


def simulate_twelve_leads(seconds: float = 10, *, random_state: int | None = None) -> Recording:
    """Sinus rhythm at about 70 a minute, with a little wander, at 500 Hz."""
    rng = np.random.default_rng(random_state)
    times = np.arange(round(seconds * FS)) / FS
    beats = np.cumsum(rng.normal(0.86, 0.025, int(seconds * 2) + 1)) - 0.45
    signal = 0.03 * np.sin(times[:, None] * rng.uniform(0.5, 2, 8) + rng.uniform(0, 6, 8))
    for delay, width, heights in _WAVES:
        wave = np.exp(-0.5 * ((times[:, None] - beats - delay) / width) ** 2).sum(axis=1)
        signal += np.outer(wave, heights * rng.normal(1, 0.1, 8))
    first, second = signal[:, 0], signal[:, 1]
    limbs = [
        first,
        second,
        second - first,
        -(first + second) / 2,
        first - second / 2,
        second - first / 2,
    ]
    return Recording(np.column_stack([*limbs, signal[:, 2:]]), FS, LEADS)
