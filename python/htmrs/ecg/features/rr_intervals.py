"""How each beat's RR intervals compare with the patient's local RR."""

from typing import NamedTuple

import numpy as np

from htmrs.ecg.features.neighbours import Floats, ScaledFeatures, shifted
from htmrs.ecg.filters import running_median, running_percentile

# In seconds: 300 and 20 beats a minute bound what a heart keeps up, and 75 is a resting rate.
_SHORTEST, _LONGEST, _RESTING = 0.2, 3.0, 0.8


class RRSeries(NamedTuple):
    """Values for each beat."""

    log_rr: Floats
    """The logarithm of the seconds before it."""
    smoothed: Floats
    """The median of the five `log_rr` around it."""
    irregularity: Floats
    """How far the intervals nearby are from repeating."""
    features: ScaledFeatures


def rr_series(rr: Floats) -> RRSeries:
    """The RR features of beats with `rr` seconds before each.

    An unknown interval counts as the local RR, and is no part of any statistic.
    """
    known = np.isfinite(rr)
    seconds = rr[known].clip(_SHORTEST, _LONGEST)
    if not len(seconds):
        seconds = np.array([_RESTING], np.float32)
    log_rr, latest = np.log(seconds), np.maximum(np.cumsum(known) - 1, 0)

    def around(values: Floats, beats: int, percentile: int = 50) -> Floats:
        by_beat: Floats = running_percentile(values, beats, percentile)[latest]
        return by_beat

    # An early beat and its pause average out, so pairs give the local RR even in bigeminy.
    pairs = np.log((seconds + shifted(seconds, -1)) / 2)
    local_rr = around(pairs, 17)
    before = np.where(known, log_rr[latest], local_rr)
    earlier, after = np.append(local_rr[0], before[:-1]), np.append(before[1:], local_rr[-1])
    smoothed = running_median(before, 5)
    later, longest = np.append(after[1:], local_rr[-1]), running_percentile(before, 9, 100)

    def deviation(expected: Floats, beats: int, percentile: int) -> Floats:
        """How far from `expected` an interval is, in units of the patient's scatter about it."""
        units: Floats = (before - expected[latest]) / (
            around(np.abs(log_rr - expected), beats, percentile) + 0.015
        )
        return units

    # Bigeminy and trigeminy repeat after two or three beats. Fibrillation never does.
    changes = [np.abs(log_rr - shifted(log_rr, -lag)) for lag in (1, 2, 3)]
    variability = [around(change, 41, 40) for change in changes]
    irregularity, long_rr = np.minimum.reduce(variability), running_median(pairs, 301)
    features = {
        "pre_rr": (before - local_rr, 0.3),
        "post_rr": (after - local_rr, 0.3),
        "second_pre_rr": (earlier - local_rr, 0.3),
        "second_post_rr": (later - local_rr, 0.3),
        "rr_shortening": (before - earlier, 0.3),
        "rr_lengthening": (after - before, 0.4),
        "compensatory_pause": (np.log((np.exp(before) + np.exp(after)) / 2) - local_rr, 0.2),
        "absolute_rr": (before + 0.4, 0.6),
        "rr_over_last_five": (before - shifted(smoothed, -3), 0.3),
        "rr_over_longest_before": (before - shifted(longest, -5), 0.6),
        "rr_over_longest_after": (before - shifted(longest, 5), 0.6),
        "rr_over_five_minutes": (before - long_rr[latest], 0.4),
        "rr_over_slow_beats": (before - around(log_rr, 301, 85), 0.6),
        "rr_over_quarter_hour": (before - around(log_rr, 901, 60), 0.4),
        "rr_deviation_from_last": (deviation(shifted(log_rr, -1), 101, 25), 8),
        "rr_deviation": (deviation(running_percentile(log_rr, 61, 60), 61, 30), 8),
        "rr_long_deviation": (deviation(long_rr, 301, 40), 6),
        "rr_long_deviation_when_steady": (deviation(long_rr, 301, 20), 8),
        "rr_variability": (variability[0], 0.2),
        "rr_variability_when_steady": (np.log(around(changes[0], 61, 30) / 0.015 + 0.03), 2),
        "rr_irregularity": (irregularity, 0.1),
    }
    return RRSeries(before, smoothed, irregularity, features)
