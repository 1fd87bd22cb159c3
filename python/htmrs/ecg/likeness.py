"""Measures of how much each wave of a beat is like the patient's usual one."""

import numpy as np

from htmrs.ecg.neighbours import Floats, running, shifted
from htmrs.ecg.strip import P_WAVE, QRS, T_WAVE
from htmrs.ecg.usual import Comparison
from htmrs.ecg.waves import correlation, dot, energy, levelled


def likeness(compared: Comparison) -> dict[str, Floats]:
    """Measures from -1 to 1 for each beat."""
    beats, departures = compared.beats, compared.departures
    usual = beats - departures

    def overall(by_lead: Floats) -> Floats:
        return dot(by_lead, compared.trust)

    def agreement(wave: slice, faint: float) -> Floats:
        return overall(correlation(beats[..., wave], usual[..., wave], faint))

    def surprise(wave: slice) -> Floats:
        moved = energy(departures[..., wave])
        return overall(np.log(moved / (running(moved, 61, 35) + 1e-3) + 0.3))

    p_wave, p_surprise, qrs_surprise = agreement(P_WAVE, 1e-3), surprise(P_WAVE), surprise(QRS)
    p_waves_nearby = running(p_wave, 41, 60)
    # In fibrillation the usual beat has no P wave that stands out from the scatter, in any lead.
    usual_p, scatter = (
        energy(levelled(waves[..., P_WAVE][..., 3:])) for waves in (usual, departures)
    )
    p_clarity = np.log((usual_p + 1e-4) / (running(scatter, 31, 30) + 1e-4)).max(axis=1)
    width, usual_width = (overall(_width(waves[..., QRS])) for waves in (beats, usual))
    # Each is centred, beside the size at which it begins to level off.
    measures = {
        "QRS": (np.log((1 - agreement(QRS, 1e-4)).clip(1e-6) / 0.08), 2.5),
        "QRS surprise": (qrs_surprise - 2, 2.5),
        "QRS surprise before": (shifted(qrs_surprise, -1) - 2, 2.5),
        "width": (width - 1.7, 1),
        "widening": (width - usual_width, 0.8),
        "T": (agreement(T_WAVE, 1e-2), 1),
        "P": (p_wave - p_waves_nearby, 0.7),
        "P nearby": (p_waves_nearby, 1),
        "P clarity": (p_clarity - 0.5, 2),
        "P surprise": (p_surprise - 2, 2.5),
        "P surprise nearby": (running(p_surprise, 7) - 1, 1.5),
        "noise": (np.log(overall(compared.noise) / 0.04 + 1e-6), 2),
    }
    return {name: np.tanh(values / scale) for name, (values, scale) in measures.items()}


def _width(waves: Floats) -> Floats:
    """The logarithm of size over steepness, which needs no onset or end to be found."""
    slopes = np.diff(waves)
    return np.log((energy(waves) + 1e-4) / (dot(slopes, slopes) + 1e-5))
