"""The sampling rate that a column of times shows, and the gaps in it."""

import re

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.recording import MAX_RATE, MIN_RATE

MAX_SAMPLES = 1 << 29
_DAY = 86_400.0
_SECONDS = {
    "s|secs?|seconds?|sek|sekunden": 1.0,
    "ms|msec|millis(?:econds?)?": 1e-3,
    "[uμ]s|usec|micros(?:econds?)?": 1e-6,
    "ns|nanos(?:econds?)?": 1e-9,
    "min|minutes?": 60.0,
    "h|hours?": 3600.0,
}


def seconds_in(heading: str) -> float | None:
    """The length of the unit of time that a column's heading names, if it names one."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading).casefold())
    found = (size for unit, size in _SECONDS.items() for word in words if re.fullmatch(unit, word))
    return next(found, None)


def place(times: NDArray[np.float64], unit: float | None) -> tuple[float, NDArray[np.int64]]:
    """The rate in Hz, and for each row how many samples are missing before the next.

    Times may be rounded, or stamped a packet at a time. `unit` is their length in seconds.
    """
    steps = np.diff(times)
    if unit == 1:
        # A time of day starts again at midnight.
        steps[np.abs(steps + _DAY) < 60] += _DAY
    if not len(steps) or not steps.max() > 0:
        raise ValueError("its times do not show the sampling rate: give it with --fs")
    usual = np.quantile(steps, 0.9, method="lower")
    forward = steps[steps > 0]
    longest = 1.6 * (np.quantile(steps, 0.99, method="lower") if usual else np.median(forward))
    if steps.min() < -longest:
        row = int(np.argmax(steps < -longest)) + 2
        raise ValueError(f"its time runs backwards at sample {row}: sort it, or give --fs")
    jumps = steps > longest
    step = float(steps.mean(where=~jumps))
    # Units of time lie a thousandfold apart and the rates of ECGs do not, so only one can fit.
    rates = [1 / (step * size) for size in ([unit] if unit else [1, 1e-3, 1e-6, 1e-9]) if step > 0]
    fs = next((rate for rate in rates if MIN_RATE <= rate <= MAX_RATE), None)
    if fs is None:
        raise ValueError("its times show no sampling rate that an ECG has: give it with --fs")
    missing = np.zeros(len(times), np.int64)
    if len(times) + steps[jumps].sum() / step > MAX_SAMPLES:
        raise ValueError(f"its times span more than {MAX_SAMPLES} samples: split it at its gaps")
    missing[:-1][jumps] = np.rint(steps[jumps] / step) - 1
    # A whole rate is meant, if the rounding of the times can explain the difference.
    drift = abs(fs - round(fs)) / fs * len(steps)
    return (round(fs) if drift < longest / step else fs), missing
