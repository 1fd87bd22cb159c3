"""Strings of EEG segments, whose labels come in order but with no alignment."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

# The segments in a string, which define the task.
_FEWEST, _MOST = 2, 5
# In samples: a quarter of a Bonn segment, and a quarter of that.
_WINDOW, _HOP = 1024, 256
# Windows that straddle a join can look like anything, and this many in a row cannot all do so.
_SHORTEST_RUN = _WINDOW // _HOP + 1


@dataclass(frozen=True)
class Strings:
    signals: list[NDArray[np.float32]]
    labels: list[list[str]]

    @classmethod
    def draw(
        cls,
        segments: NDArray[np.float32],
        labels: NDArray[np.str_],
        count: int,
        random: np.random.Generator,
    ) -> Self:
        """Each joins half or more of two to five segments, and no label follows itself."""
        drawn, samples = cls([], []), segments.shape[1]
        for size in random.integers(_FEWEST, _MOST + 1, count):
            rows = [random.integers(len(labels))]
            while len(rows) < size:
                rows.append(random.choice(np.flatnonzero(labels != labels[rows[-1]])))
            lengths = random.integers(samples // 2, samples + 1, size)
            stretches = zip(rows, random.integers(samples - lengths + 1), lengths, strict=True)
            parts = [segments[row, start : start + length] for row, start, length in stretches]
            drawn.signals.append(np.concatenate(parts))
            drawn.labels.append(labels[rows].tolist())
        return drawn


@dataclass(frozen=True)
class Sliding:
    """Transcribes with a classifier of windows. It must learn from segments with one label each."""

    classifier: Any

    def fit(self, segments: NDArray[np.float32], labels: NDArray[np.str_]) -> Self:
        windows = sliding_window_view(segments, _WINDOW, axis=1)[:, ::_WINDOW]
        self.classifier.fit(np.concatenate(windows), labels.repeat(windows.shape[1]))
        return self

    def transcribe(self, signals: Sequence[NDArray[np.float32]]) -> list[list[str]]:
        found = []
        for signal in signals:
            windows = sliding_window_view(signal, _WINDOW)[::_HOP]
            runs = groupby(self.classifier.predict(windows).tolist())
            lasting = (label for label, run in runs if len([*run]) >= _SHORTEST_RUN)
            found.append([label for label, _ in groupby(lasting)])
        return found
