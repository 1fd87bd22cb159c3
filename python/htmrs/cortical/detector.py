"""Anomaly detection on a stream of numbers."""

from math import nan
from typing import Any, Literal, NamedTuple, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs.cortical import _native, clock
from htmrs.cortical.model import Model


class View(TypedDict):
    """One temporal memory's way of looking at the stream. See docs/anomalies.md."""

    context: Literal["sequence", "clock", "earlier"]
    span: int
    levels: int
    active_bits: int
    threshold: int
    weight: float


class AlarmSettings(TypedDict, total=False):
    """The rules that turn surprise into a score. See docs/anomalies.md."""

    warm_up: int
    hold: int
    midpoint: float


class DetectorSettings(TypedDict, total=False):
    """The detector's settings. The defaults are meant for any stream."""

    history: int
    views: list[View]
    alarm: AlarmSettings


class Verdicts(NamedTuple):
    """For each row, its score and the memories' surprise, from which the score is made."""

    score: NDArray[np.float64]
    surprise: NDArray[np.float64]


class AnomalyDetector(Model, _native.AnomalyDetector):
    """Scores each row of a stream from 0 to 1, from the rows before it. Report those from 0.5.

    `minimum` and `maximum` say what range to expect. Either may be left out or exceeded. A
    timestamp is a datetime, ISO text, Unix time or None. A value that is None or NaN scores zero
    and changes nothing.

    Examples:
        >>> import numpy as np
        >>> from htmrs.cortical import AnomalyDetector
        >>> values = np.sin(np.arange(1500) * np.pi / 12)
        >>> values[1400] = 5
        >>> scores = AnomalyDetector().run(None, values)
        >>> np.flatnonzero(scores >= 0.5).tolist()
        [1400]
    """

    def __new__(
        cls,
        minimum: float | None = None,
        maximum: float | None = None,
        **settings: Unpack[DetectorSettings],
    ) -> Self:
        return cls._create({"minimum": minimum, "maximum": maximum, **settings})

    def step(self, timestamp: clock.Moment, value: float | None) -> float:
        """Learn one row, and return its score from 0 to 1."""
        return self._step(clock.seconds(timestamp), nan if value is None else value)

    def run(self, timestamps: Any, values: ArrayLike) -> NDArray[np.float64]:
        """`step` for each of `values` (n,), at `timestamps` (n,) or None. Returns scores (n,)."""
        return self.run_in_detail(timestamps, values).score

    def run_in_detail(self, timestamps: Any, values: ArrayLike) -> Verdicts:
        """Like `run`, but returns both `score` and `surprise`, each shaped (n,)."""
        numbers = np.asarray(values, dtype=np.float64)
        if numbers.ndim != 1:
            raise ValueError(f"expected one value for each row, got shape {numbers.shape}")
        seconds = np.zeros_like(numbers) if timestamps is None else clock.all_seconds(timestamps)
        return Verdicts(*self._run(seconds, numbers))
