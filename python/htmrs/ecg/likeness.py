"""Measures of how much a beat is like the patient's usual one, and like those around it."""

import numpy as np

from htmrs.ecg.neighbours import Floats, running
from htmrs.ecg.strip import P_WAVE, QRS, T_WAVE
from htmrs.ecg.usual import Comparison, centred, dot, energy


def likeness(compared: Comparison, rhythm: dict[str, Floats]) -> dict[str, Floats]:
    """Measures from -1 to 1 for each beat."""
    beats, usual = compared.beats, compared.beats - compared.departures

    def overall(by_lead: Floats) -> Floats:
        return dot(by_lead, compared.trust)

    def surprise(wave: slice) -> Floats:
        moved = energy(compared.departures[..., wave])
        typical = np.stack([running(lead, 61, 35) for lead in moved.T], axis=1)
        return overall(np.log(moved / (typical + 1e-3) + 0.3))

    p_wave = overall(_correlation(beats[..., P_WAVE], usual[..., P_WAVE], 1e-3))
    steady_p_wave = running(p_wave, 41, 60)
    unlike = overall(1 - _correlation(beats[..., QRS], usual[..., QRS], 1e-4))
    width, usual_width = (overall(_width(waves[..., QRS])) for waves in (beats, usual))
    measures = {
        "QRS": (np.log(unlike.clip(1e-6) / 0.08), 2.5),
        "T": (overall(_correlation(beats[..., T_WAVE], usual[..., T_WAVE], 1e-2)), 1),
        "P": (p_wave - steady_p_wave, 0.7),
        "P nearby": (steady_p_wave, 1),
        "P surprise": (surprise(P_WAVE) - 2, 2.5),
        "QRS surprise": (surprise(QRS) - 2, 2.5),
        "noise": (np.log(overall(compared.noise) / 0.04 + 1e-6), 2),
        "width": (width - 1.7, 1),
        "widening": (width - usual_width, 0.8),
    }
    return {name: np.tanh(values / scale) for name, (values, scale) in measures.items()}


def _correlation(a: Floats, b: Floats, floor: float) -> Floats:
    """It fades to 0 for waves whose energy is below `floor`."""
    a, b = centred(a), centred(b)
    return dot(a, b) / (np.sqrt(dot(a, a) + floor) * np.sqrt(dot(b, b) + floor))


def _width(waves: Floats) -> Floats:
    """The logarithm of size over steepness, which needs no onset or end to be found."""
    slopes = np.diff(waves)
    return np.log((energy(waves) + 1e-4) / (dot(slopes, slopes) + 1e-5))
