"""Scoring a file's rows, from the start or from where an earlier run stopped."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs._utils import storage
from htmrs.cortical import AnomalyDetector, clock
from htmrs.series.reading import Series

# The rows in a step of the progress bar. Scores do not depend on it.
CHUNK = 10_000


@dataclass(frozen=True)
class Scored:
    """A stream and the score of each row, from 0 to 1."""

    series: Series
    scores: NDArray[np.float64]

    def table(self, least: float = 0) -> pd.DataFrame:
        """The rows that score at least `least`: a timestamp or a number, the value, the score."""
        rows, times = np.flatnonzero(self.scores >= least), self.series.timestamps
        place = {"row": rows + 1} if times is None else {"timestamp": _written(times[rows])}
        return pd.DataFrame(
            {**place, "value": self.series.values[rows], "score": self.scores[rows]}
        )


def _written(times: NDArray[np.datetime64]) -> NDArray[np.str_]:
    whole = np.isnat(times) | (times == times.astype("datetime64[s]"))
    text = np.datetime_as_string(times, "s" if whole.all() else "us")
    return np.strings.replace(np.strings.replace(text, "NaT", ""), "T", " ") if len(text) else text


def open_detector(
    state: Path | None, minimum: float | None, maximum: float | None
) -> AnomalyDetector:
    """The detector that is saved in `state` or, if there is no such file, a new one."""
    if state is None or not state.exists():
        return AnomalyDetector(minimum, maximum)
    detector = storage.load(state)
    if not isinstance(detector, AnomalyDetector):
        raise ValueError(f"{state} holds a {type(detector).__name__}, not an anomaly detector")
    for name, given in (("minimum", minimum), ("maximum", maximum)):
        if given is not None and given != (saved := detector.settings[name]):
            raise ValueError(f"{state} was started with the {name} {saved}, not {given}")
    return detector


def unseen(series: Series, detector: AnomalyDetector) -> Series:
    """Where a file has only grown since the detector read it, the rows that are new."""
    if series.timestamps is None or detector._last_row is None:
        return series
    seconds, (last_time, last_value) = clock.all_seconds(series.timestamps), detector._last_row
    seen = np.flatnonzero((seconds == last_time) & (series.values == last_value))
    return series[seen[-1] + 1 :] if len(seen) and seconds[0] < last_time else series


def chunks(series: Series) -> Iterator[Series]:
    return (series[start : start + CHUNK] for start in range(0, len(series.values), CHUNK))
