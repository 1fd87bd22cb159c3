"""Each beat beside the patient's template: the median of the least premature beats around it."""

from dataclasses import dataclass

import numpy as np

from htmrs import _core
from htmrs._utils import checks
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.rr_episodes import steady_beats
from htmrs.ecg.features.rr_intervals import RRSeries
from htmrs.ecg.filters import running_percentile


@dataclass(frozen=True)
class Comparison:
    """Waves, by beat and lead, are scaled so that the template's QRS complex has length 1."""

    beats: Floats
    residuals: Floats
    """Each beat less the template, and less what a slight shift in time would explain."""
    sums: dict[str, Floats]
    """Template correlations and sums of squares, by lead and beat, as are the rest."""
    noise: Floats
    """The squared residual of the P wave and QRS in the quieter beats nearby."""
    trust: Floats
    """Each lead's share in a beat's evidence."""


def compare_with_template(segments: Floats, rr: RRSeries) -> Comparison:
    """Set each of a strip's `segments` against the template of the minutes around it."""
    beats, residuals, table, names = _core.compare_with_template(
        checks.packed(segments, np.float32),
        np.exp(rr.log_rr),
        rr.features["rr_over_slow_beats"][0],
        steady_beats(rr).view(np.uintp),
    )
    sums = dict(zip(names, table.T.copy(), strict=True))
    noise = running_percentile(sums["P residual"] + sums["QRS residual"], 9, 25)
    trust = sums["readable"] / (noise + 0.01)
    return Comparison(beats, residuals, sums, noise, trust / (trust.sum(axis=0) + 1e-20))
