"""What one draw of a protocol on pictures measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.damage import Grey
from htmrs.evaluation.metrics import Confusion

CLASSES = ("N", "L", "R")


@dataclass(frozen=True)
class Table:
    """A table of accuracy, with a row for each condition and a column for each model."""

    title: str
    heading: str
    """What the conditions are."""
    is_curve: bool = False


@dataclass(frozen=True)
class Trial:
    """One model under one condition, on one draw."""

    confusion: Confusion
    mistakes: list[tuple[Grey, str]]
    """Each wrongly labelled picture, with a caption."""

    @classmethod
    def of(cls, pictures: Grey, truth: NDArray[np.str_], predicted: NDArray[np.str_]) -> Self:
        wrong = np.flatnonzero(truth != predicted)
        mistakes = [(pictures[i].copy(), f"{truth[i]} taken for {predicted[i]}") for i in wrong]
        return cls(Confusion.of(CLASSES, truth, predicted), mistakes)

    @property
    def accuracy(self) -> float:
        return 100 * (1 - len(self.mistakes) / int(self.confusion.counts.sum()))


Trials = dict[tuple[Table, str, str], Trial]
"""One draw's, by table, condition and model."""

Rows = dict[str, dict[str, list[Trial]]]
"""One table's trials, by condition, model and draw."""


def mean_accuracy(trials: Sequence[Trial]) -> float:
    return float(np.mean([trial.accuracy for trial in trials]))


def models_of(rows: Rows) -> list[str]:
    return list(next(iter(rows.values())))
