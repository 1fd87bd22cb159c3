"""The episode of fast beats that each beat lies in: how it began, went on and ended.

An ectopic tachycardia starts and stops from one beat to the next, sinus rhythm speeds up by
degrees, and flutter comes and goes amid fibrillation.
"""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats, Measures, nearest_above, running, shifted
from htmrs.ecg.features.rr_intervals import Timing

# An interval ends an episode if it is a quarter longer. Both are differences of logarithms.
_BREAK, _JUMP = 0.22, 0.18
# A sustained tachycardia's fewest beats, and the logarithm of its longest interval.
_SUSTAINED, _FAST = 20, np.log(0.6)


def episodes(timing: Timing) -> Measures:
    logs, last = timing.logs, len(timing.logs) - 1
    start, stop = nearest_above(logs, _BREAK)
    began, ended, pace = start >= 0, stop <= last, timing.smoothed
    wavering = np.abs(logs - shifted(logs, -1)).clip(max=0.15).cumsum()
    inside, length = _at(wavering, stop - 1) - _at(wavering, start + 1), stop - start - 1
    return {
        "length": (np.log(length, dtype=np.float32), 4),
        "onset": (began * (_at(logs, start) - _at(logs, start + 1)), 0.4),
        "pace before": (began * (_at(pace, start - 2) - logs), 0.4),
        "pace after": (ended * (_at(pace, stop + 2) - logs), 0.4),
        "wavering": (np.divide(inside + 0.03, length, dtype=np.float32), 0.05),
        "disorder in the minutes around": (running(timing.disorder, 301, 85), 0.1),
        "against the strip": (logs - np.sort(logs)[last * 85 // 100], 0.5),
    }


def steady_beats(timing: Timing) -> NDArray[np.intp]:
    """All but those of a sustained tachycardia that set in at once, which must not become usual."""
    pace = timing.smoothed
    start, stop = nearest_above(pace, _JUMP)
    sudden = (start >= 0) & (_at(pace, start - 1) - _at(pace, start + 3) > _JUMP)
    return np.flatnonzero(~(sudden & (stop - start > _SUSTAINED) & (pace < _FAST)))


def _at(values: Floats, beats: NDArray[np.int64]) -> Floats:
    return values.take(beats, mode="clip")
