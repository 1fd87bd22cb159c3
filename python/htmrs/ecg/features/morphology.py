"""Measures of how much each wave of a beat is like the patient's usual one."""

import numpy as np

from htmrs.ecg.features.neighbours import Floats, Measures, running, shifted
from htmrs.ecg.features.templates import Comparison


def likeness(compared: Comparison) -> tuple[Measures, Measures]:
    """Measures of the beat by itself, and those that take in the beats beside it."""
    sums = compared.sums

    def overall(by_lead: Floats) -> Floats:
        total: Floats = (by_lead * compared.trust).sum(axis=0)
        return total

    def surprise(moved: Floats) -> Floats:
        return overall(np.log(moved / (running(moved, 61, 35) + 1e-3) + 0.3))

    p_wave = overall(sums["P correlation"])
    p_surprise, qrs_surprise = surprise(sums["P residual"]), surprise(sums["QRS residual"])
    p_waves_nearby = running(p_wave, 41, 60)
    # In fibrillation the usual beat has no P wave that stands out from the scatter, in any lead.
    scatter = running(sums["late P residual"], 31, 30)
    p_clarity = np.log((sums["template late P"] + 1e-4) / (scatter + 1e-4)).max(axis=0)
    # Size over steepness is a width that needs no onset or end to be found.
    width, usual_width = (
        overall(np.log((sums[qrs] + 1e-4) / (sums[f"{qrs} steps"] + 1e-5)))
        for qrs in ("QRS", "template QRS")
    )
    unlike = np.log((1 - overall(sums["QRS correlation"])).clip(1e-6) / 0.08)
    steepness, usual_steepness = overall(sums["QRS steps"]), overall(sums["template QRS steps"])
    own = {
        "QRS": (unlike, 2.5),
        "QRS surprise": (qrs_surprise - 2, 2.5),
        "QRS surprise before": (shifted(qrs_surprise, -1) - 2, 2.5),
        "width": (width - 1.7, 1),
        "widening": (width - usual_width, 0.8),
        "T": (overall(sums["T correlation"]), 1),
        "P": (p_wave - p_waves_nearby, 0.7),
        "P nearby": (p_waves_nearby, 1),
        "P clarity": (p_clarity - 0.5, 2),
        "P surprise": (p_surprise - 2, 2.5),
        "P surprise nearby": (running(p_surprise, 7) - 1, 1.5),
        "noise": (np.log(overall(compared.noise) / 0.04 + 1e-6), 2),
    }
    return own, {
        "P without the T before": (overall(sums["bare P correlation"]), 1),
        "its surprise": (surprise(sums["bare P residual"]) - 2, 2.5),
        "steepening": (np.log((steepness + 1e-3) / (usual_steepness + 1e-3)), 1),
        "QRS before": (shifted(unlike, -1), 2.5),
        "QRS after": (shifted(unlike, 1), 2.5),
    }
