"""Each beat beside the patient's template: the median of the least premature beats around it."""

from dataclasses import dataclass

import numpy as np

from htmrs import _core
from htmrs._utils import checks
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.rr_episodes import steady_beats
from htmrs.ecg.features.rr_intervals import RRSeries


@dataclass(frozen=True)
class Comparison:
    """Waves, by beat and lead, are scaled so that the template's QRS complex has length 1."""

    beats: Floats
    """The QRS complex and the T wave of each, times its lead's `trust`."""
    residuals: Floats
    """Likewise from the P wave on, less the template and what a slight lag would explain."""
    outlines: Floats
    """Every other point of each, centred, times the root of its lead's `trust`."""
    sums: dict[str, Floats]
    """Template correlations and sums of squares, by lead and beat, as are the rest."""
    noise: Floats
    """The squared residual of the P wave and QRS in the quieter beats nearby."""
    trust: Floats
    """Each lead's share in a beat's evidence."""


def compare_with_template(segments: Floats, rr: RRSeries) -> Comparison:
    """Set each of a strip's `segments` against the template of the minutes around it."""
    tables, names = _core.compare_with_template(
        checks.packed(segments, np.float32),
        np.exp(rr.log_rr),
        rr.features["rr_over_slow_beats"][0],
        steady_beats(rr).view(np.uintp),
    )
    count, leads, _ = segments.shape
    beats, residuals, outlines = (waves.reshape(count, leads, -1) for waves in tables[:3])
    *sums, noise, trust = (row for rows in tables[3:] for row in rows.reshape(-1, leads, count))
    return Comparison(beats, residuals, outlines, dict(zip(names, sums, strict=True)), noise, trust)
