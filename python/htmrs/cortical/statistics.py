"""Running statistics of a stream of SDRs, over about the last `period` samples."""

from dataclasses import dataclass
from math import inf, nan, sqrt

import numpy as np

from htmrs.cortical import _native


@dataclass
class RunningSummary:
    """The extremes of all values, and their moving mean and standard deviation."""

    period: int
    samples: int = 0
    minimum: float = inf
    maximum: float = -inf
    mean: float = nan
    variance: float = nan

    def add(self, value: float) -> None:
        if self.samples == 0:
            self.mean, self.variance = value, 0.0
        self.samples += 1
        self.minimum, self.maximum = min(self.minimum, value), max(self.maximum, value)
        rate, change = 1 / min(self.samples, self.period), value - self.mean
        self.mean += rate * change
        self.variance = (1 - rate) * (self.variance + rate * change * change)

    @property
    def deviation(self) -> float:
        return sqrt(self.variance)


class BitFrequencies:
    """How often each bit is active. Given `initial`, they start there and move slowly from it."""

    def __init__(self, size: int, period: int, initial: float | None = None) -> None:
        self.period = period
        self.samples = 0
        self.values = np.full(size, initial or 0.0)
        self._head_start = 0 if initial is None else period

    def add(self, sdr: _native.SDR) -> None:
        self.samples += 1
        rate = 1 / min(self.samples + self._head_start, self.period)
        self.values *= 1 - rate
        self.values[sdr.active] += rate

    def entropy(self) -> float:
        """From 0 to 1: the bits' entropy over what it would be if all were equally active."""

        def mean_entropy(frequencies: np.typing.NDArray[np.float64]) -> float:
            shares = np.concatenate([frequencies, 1 - frequencies])
            shares = shares[shares > 0]
            return abs(float(shares @ np.log2(shares))) / frequencies.size

        most = mean_entropy(self.values.mean(keepdims=True))
        return mean_entropy(self.values) / most if most > 0 else 0.0
