"""Heart rate variability, by the standard of the ESC and NASPE Task Force (1996)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import Annotation

_SEGMENT_SECONDS, _LARGE_CHANGE_MS = 300, 50
# With fewer, a standard deviation says nothing.
_FEWEST_VALUES = 3


@dataclass(frozen=True)
class Variability:
    """Measures of the NN intervals, in milliseconds. One that has too few intervals is None.

    Attributes:
        count: The number of NN intervals.
        mean_nn, sdnn: Their mean and standard deviation.
        rmssd: The root mean square of the changes between NN intervals that share a beat.
        pnn50: The percentage of those changes that exceed 50 ms.
        sdann: The standard deviation of the means of each five minutes.
        sd1, sd2: The spread of the Poincaré plot across its diagonal, and along it.
    """

    count: int
    mean_nn: float | None
    sdnn: float | None
    rmssd: float | None
    pnn50: float | None
    sdann: float | None
    sd1: float | None
    sd2: float | None

    @classmethod
    def of(cls, beats: Annotation) -> Self:
        """The variability of `beats`, which are in order."""
        intervals = nn_milliseconds(beats)
        known = ~np.isnan(intervals)
        nn, (earlier, later) = intervals[known], successive(intervals)
        changes, enough = later - earlier, len(later) >= _FEWEST_VALUES
        # Rounded, so that a change of exactly 50 ms never counts.
        large = int((np.abs(changes).round(6) > _LARGE_CHANGE_MS).sum())
        return cls(
            count=len(nn),
            mean_nn=float(nn.mean()) if len(nn) else None,
            sdnn=_deviation(nn),
            rmssd=float(np.sqrt(np.mean(changes**2))) if enough else None,
            pnn50=100 * large / (len(changes) + 1) if enough else None,
            sdann=_deviation(_segment_means(beats.times[known], nn)),
            sd1=_deviation(changes / np.sqrt(2)),
            sd2=_deviation((later + earlier) / np.sqrt(2)),
        )


def nn_milliseconds(beats: Annotation) -> NDArray[np.float64]:
    """The NN interval that each of `beats` ends, or NaN."""
    return np.where(beats.ends_nn, np.diff(beats.samples, prepend=0) * 1000 / beats.fs, np.nan)


def successive(intervals: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each known interval that a known one follows, and that one."""
    both = ~np.isnan(intervals[:-1] + intervals[1:])
    return intervals[:-1][both], intervals[1:][both]


def _deviation(values: NDArray[np.float64]) -> float | None:
    return float(values.std(ddof=1)) if len(values) >= _FEWEST_VALUES else None


def _segment_means(times: NDArray[np.float64], nn: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean interval in each five minutes that NN intervals fill at least half of."""
    if not len(nn):
        return nn
    segments = ((times - times[0] + nn[0] / 1000) // _SEGMENT_SECONDS).astype(np.intp)
    sums, counts = np.bincount(segments, nn), np.bincount(segments)
    filled = sums >= 1000 * _SEGMENT_SECONDS / 2
    return np.asarray(sums[filled] / counts[filled])
