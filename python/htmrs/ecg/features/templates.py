"""How each beat departs from the patient's usual one, as that drifts."""

from dataclasses import dataclass

import numpy as np

from htmrs import _core
from htmrs._utils import checks
from htmrs.ecg.features.neighbours import Floats, running
from htmrs.ecg.features.rr_episodes import steady_beats
from htmrs.ecg.features.rr_intervals import Timing


@dataclass(frozen=True)
class Comparison:
    """Waves, by beat and lead, are scaled so that the usual QRS has length 1."""

    beats: Floats
    departures: Floats
    """Each beat less the usual one, and less what a slight shift in time would explain."""
    sums: dict[str, Floats]
    """Correlations and sums of squares, by lead and beat, as are the rest."""
    noise: Floats
    """The squared departure of the P wave and QRS in the quieter beats nearby."""
    trust: Floats
    """Each lead's share in a beat's evidence."""


def compare(windows: Floats, timing: Timing) -> Comparison:
    """Set each of a strip's `windows` against the usual beat of the minutes around it."""
    beats, departures, table, names = _core.compare_with_template(
        checks.packed(windows, np.float32),
        np.exp(timing.logs),
        timing.measures["against slow beats"][0],
        steady_beats(timing).view(np.uintp),
    )
    sums = dict(zip(names, table.T.copy(), strict=True))
    noise = running(sums["P residual"] + sums["QRS residual"], 9, 25)
    trust = sums["readable"] / (noise + 0.01)
    return Comparison(beats, departures, sums, noise, trust / (trust.sum(axis=0) + 1e-20))
