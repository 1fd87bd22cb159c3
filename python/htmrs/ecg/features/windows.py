"""The stretch of signal that stands for one beat."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# The rate of MIT-BIH in Hz, and the samples around an R peak that the `pictures` protocol draws.
RATE = 360
BEFORE = 100
AFTER = 152
TIMES = np.arange(-BEFORE, AFTER) / RATE
"""Each sample's distance from the R peak, in seconds."""


@dataclass(frozen=True)
class Beats:
    """Beats as windows of shape (n, 252) in millivolts at 360 Hz, with one label each."""

    windows: NDArray[np.float32]
    labels: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Beats":
        return Beats(self.windows[chosen], self.labels[chosen])

    @staticmethod
    def join(parts: Sequence["Beats"]) -> "Beats":
        return Beats(
            np.concatenate([part.windows for part in parts]),
            np.concatenate([part.labels for part in parts]),
        )
