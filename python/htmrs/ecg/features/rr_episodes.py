"""The episode of short RR intervals that each beat lies in: how it began, went on and ended.

An ectopic tachycardia starts and stops from one beat to the next, sinus rhythm speeds up by
degrees, and flutter comes and goes amid fibrillation.
"""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats, ScaledFeatures, nearest_above, shifted
from htmrs.ecg.features.rr_intervals import RRSeries
from htmrs.ecg.filters import running_percentile

# Differences of logarithms: an interval a quarter longer ends an episode, and a fifth is a jump.
_BREAK, _JUMP = 0.22, 0.18
# A sustained tachycardia's fewest beats, and its longest interval: 100 a minute, by definition.
_SUSTAINED, _FAST = 20, np.log(0.6)


def episode_features(rr: RRSeries) -> ScaledFeatures:
    log_rr, last = rr.log_rr, len(rr.log_rr) - 1
    start, stop = nearest_above(log_rr, _BREAK)
    began, ended = start >= 0, stop <= last
    wavering = np.abs(log_rr - shifted(log_rr, -1)).clip(max=0.15).cumsum()
    inside, length = _at(wavering, stop - 1) - _at(wavering, start + 1), stop - start - 1
    return {
        "episode_length": (np.log(length, dtype=np.float32), 4),
        "episode_onset": (began * (_at(log_rr, start) - _at(log_rr, start + 1)), 0.4),
        "rr_before_episode": (began * (_at(rr.smoothed, start - 2) - log_rr), 0.4),
        "rr_after_episode": (ended * (_at(rr.smoothed, stop + 2) - log_rr), 0.4),
        "episode_variability": (np.divide(inside + 0.03, length, dtype=np.float32), 0.05),
        "rr_irregularity_nearby": (running_percentile(rr.irregularity, 301, 85), 0.1),
        "rr_over_strip": (log_rr - np.sort(log_rr)[last * 85 // 100], 0.5),
    }


def steady_beats(rr: RRSeries) -> NDArray[np.intp]:
    """The beats that may shape the template: all but a sustained tachycardia of sudden onset."""
    local_rr = rr.smoothed
    if local_rr.min() >= _FAST:
        return np.arange(len(local_rr))
    start, stop = nearest_above(local_rr, _JUMP)
    sudden = (start >= 0) & (_at(local_rr, start - 1) - _at(local_rr, start + 3) > _JUMP)
    return np.flatnonzero(~(sudden & (stop - start > _SUSTAINED) & (local_rr < _FAST)))


def _at(values: Floats, beats: NDArray[np.int64]) -> Floats:
    return values.take(beats, mode="clip")
