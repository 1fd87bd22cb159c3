"""How each beat's timing compares with the patient's own rhythm around it."""

from typing import NamedTuple

import numpy as np

from htmrs.ecg.features.neighbours import Floats, Measures, running, shifted

# Seconds between beats.
_SHORTEST, _LONGEST, _ORDINARY = 0.2, 3.0, 0.8


class Timing(NamedTuple):
    """Values for each beat."""

    logs: Floats
    """The logarithm of the seconds before it."""
    smoothed: Floats
    """The median of the five `logs` around it."""
    disorder: Floats
    """How far intervals nearby are from repeating."""
    measures: Measures


def timing(intervals: Floats) -> Timing:
    """Each beat's timing, given the seconds before each.

    An unknown interval counts as one of the local pace, and is no part of any statistic.
    """
    known = np.isfinite(intervals)
    seconds = intervals[known].clip(_SHORTEST, _LONGEST)
    if not len(seconds):
        seconds = np.array([_ORDINARY], np.float32)
    logs, latest = np.log(seconds), np.maximum(np.cumsum(known) - 1, 0)

    def around(values: Floats, beats: int, percentile: int = 50) -> Floats:
        by_beat: Floats = running(values, beats, percentile)[latest]
        return by_beat

    # An early beat and its pause average out, so pairs give the pace even in bigeminy.
    pairs = np.log((seconds + shifted(seconds, -1)) / 2)
    pace = around(pairs, 17)
    before = np.where(known, logs[latest], pace)
    earlier, after = np.append(pace[0], before[:-1]), np.append(before[1:], pace[-1])
    smoothed = running(before, 5)
    later, longest = np.append(after[1:], pace[-1]), running(before, 9, 100)

    def surprise(usual: Floats, beats: int, percentile: int) -> Floats:
        """How far from `usual` an interval is, in units of the patient's own scatter about it."""
        units: Floats = (before - usual[latest]) / (
            around(np.abs(logs - usual), beats, percentile) + 0.015
        )
        return units

    # Bigeminy and trigeminy repeat after two or three beats. Fibrillation never does.
    changes = [np.abs(logs - shifted(logs, -lag)) for lag in (1, 2, 3)]
    unevenness = [around(change, 41, 40) for change in changes]
    disorder, long_pace = np.minimum.reduce(unevenness), running(pairs, 301)
    measures = {
        "before": (before - pace, 0.3),
        "after": (after - pace, 0.3),
        "earlier": (earlier - pace, 0.3),
        "later": (later - pace, 0.3),
        "shortening": (before - earlier, 0.3),
        "lengthening": (after - before, 0.4),
        "compensation": (np.log((np.exp(before) + np.exp(after)) / 2) - pace, 0.2),
        "seconds": (before + 0.4, 0.6),
        "against the last five": (before - shifted(smoothed, -3), 0.3),
        "against the longest before": (before - shifted(longest, -5), 0.6),
        "against the longest after": (before - shifted(longest, 5), 0.6),
        "against the long pace": (before - long_pace[latest], 0.4),
        "against slow beats": (before - around(logs, 301, 85), 0.6),
        "against a quarter hour": (before - around(logs, 901, 60), 0.4),
        "sudden surprise": (surprise(shifted(logs, -1), 101, 25), 8),
        "surprise": (surprise(running(logs, 61, 60), 61, 30), 8),
        "long surprise": (surprise(long_pace, 301, 40), 6),
        "long surprise when steady": (surprise(long_pace, 301, 20), 8),
        "unevenness": (unevenness[0], 0.2),
        "unevenness when steady": (np.log(around(changes[0], 61, 30) / 0.015 + 0.03), 2),
        "disorder": (disorder, 0.1),
    }
    return Timing(before, smoothed, disorder, measures)
