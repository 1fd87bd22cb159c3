"""The template correlation, residual and width of each wave of a beat."""

import numpy as np

from htmrs.ecg.features.neighbours import Floats, ScaledFeatures, shifted
from htmrs.ecg.features.templates import Comparison
from htmrs.ecg.filters import running_median, running_percentile


def morphology_features(compared: Comparison) -> ScaledFeatures:
    """A "bare" P wave is one from which the T wave before it has been taken out."""
    sums = compared.sums

    def overall(by_lead: Floats) -> Floats:
        total: Floats = (by_lead * compared.trust).sum(axis=0)
        return total

    def relative(residual: Floats) -> Floats:
        """The logarithm of a residual over those of the quieter beats nearby."""
        return overall(np.log(residual / (running_percentile(residual, 61, 35) + 1e-3) + 0.3))

    p_correlation = overall(sums["P correlation"])
    p_residual, qrs_residual = relative(sums["P residual"]), relative(sums["QRS residual"])
    p_correlation_nearby = running_percentile(p_correlation, 41, 60)
    # In fibrillation the template has no P wave that stands out from the scatter, in any lead.
    scatter = running_percentile(sums["late P residual"], 31, 30)
    p_clarity = np.log((sums["template late P"] + 1e-4) / (scatter + 1e-4)).max(axis=0)
    # Size over steepness is a width that needs no onset or end to be found.
    width, template_width = (
        overall(np.log((sums[qrs] + 1e-4) / (sums[f"{qrs} steps"] + 1e-5)))
        for qrs in ("QRS", "template QRS")
    )
    mismatch = np.log((1 - overall(sums["QRS correlation"])).clip(1e-6) / 0.08)
    steepness, template_steepness = overall(sums["QRS steps"]), overall(sums["template QRS steps"])
    return {
        "qrs_mismatch": (mismatch, 2.5),
        "qrs_mismatch_before": (shifted(mismatch, -1), 2.5),
        "qrs_mismatch_after": (shifted(mismatch, 1), 2.5),
        "qrs_residual": (qrs_residual - 2, 2.5),
        "qrs_residual_before": (shifted(qrs_residual, -1) - 2, 2.5),
        "qrs_width": (width - 1.7, 1),
        "qrs_widening": (width - template_width, 0.8),
        "qrs_steepening": (np.log((steepness + 1e-3) / (template_steepness + 1e-3)), 1),
        "t_correlation": (overall(sums["T correlation"]), 1),
        "p_correlation": (p_correlation - p_correlation_nearby, 0.7),
        "p_correlation_nearby": (p_correlation_nearby, 1),
        "p_clarity": (p_clarity - 0.5, 2),
        "p_residual": (p_residual - 2, 2.5),
        "p_residual_nearby": (running_median(p_residual, 7) - 1, 1.5),
        "bare_p_correlation": (overall(sums["bare P correlation"]), 1),
        "bare_p_residual": (relative(sums["bare P residual"]) - 2, 2.5),
        "noise": (np.log(overall(compared.noise) / 0.04 + 1e-6), 2),
    }
