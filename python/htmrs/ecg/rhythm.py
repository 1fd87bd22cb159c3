"""How each beat's timing compares with the patient's own rhythm around it."""

import numpy as np

from htmrs.ecg.neighbours import Floats, running, shifted

_SHORTEST, _LONGEST, _ORDINARY = 0.2, 3.0, 0.8


def timing(intervals: Floats) -> dict[str, Floats]:
    """Measures from -1 to 1 for each beat, given the seconds before each.

    An unknown interval counts as one of the local pace, and has no effect on other beats.
    """
    known = np.isfinite(intervals)
    seconds = intervals[known].clip(_SHORTEST, _LONGEST)
    if not len(seconds):
        seconds = np.array([_ORDINARY], np.float32)
    logs, latest = np.log(seconds), np.maximum(np.cumsum(known) - 1, 0)

    def around(values: Floats, beats: int, percentile: int = 50) -> Floats:
        return running(values, beats, percentile)[latest]

    # An early beat and its pause average out, so pairs give the pace even in bigeminy.
    pairs = np.log((seconds + shifted(seconds, -1)) / 2)
    pace, long_pace = around(pairs, 17), around(pairs, 301)
    before = np.where(known, logs[latest], pace)
    after, earlier = np.append(before[1:], pace[-1]), np.append(pace[0], before[:-1])
    # Bigeminy and trigeminy repeat after two or three beats. Fibrillation never does.
    changes = [around(np.abs(logs - shifted(logs, -lag)), 41, 40) for lag in (1, 2, 3)]
    disorder = np.minimum.reduce(changes)
    longest = running(before, 9, 100)
    measures = {
        "before": (before - pace, 0.3),
        "after": (after - pace, 0.3),
        "shortening": (before - earlier, 0.3),
        "lengthening": (after - before, 0.4),
        "earlier": (earlier - pace, 0.3),
        "later": (np.append(after[1:], pace[-1]) - pace, 0.3),
        "against the long pace": (before - long_pace, 0.4),
        "against slow beats nearby": (before - around(logs, 25, 75), 0.4),
        "against slow beats": (before - around(logs, 301, 85), 0.6),
        "seconds": (before + 0.4, 0.6),
        "disorder": (disorder, 0.1),
        "unevenness": (changes[0], 0.2),
        "surprise": ((before - pace) / (disorder + 0.015), 6),
        "long surprise": (
            (before - long_pace) / (around(np.abs(logs - running(pairs, 301)), 301, 40) + 0.02),
            6,
        ),
        "against the last five": (before - shifted(running(before, 5), -3), 0.3),
        "against the longest before": (before - shifted(longest, -5), 0.6),
        "against the longest after": (before - shifted(longest, 5), 0.6),
        "compensation": (np.logaddexp(before, after) - np.float32(np.log(2)) - pace, 0.2),
    }
    return {name: np.tanh(values / scale) for name, (values, scale) in measures.items()}
