"""Confusion matrices, and the scores that follow from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Confusion:
    """How often each true class (a row) got each label (a column). Scores are percentages."""

    classes: Sequence[str]
    counts: NDArray[Any]

    @classmethod
    def of(cls, classes: Sequence[str], truth: NDArray[Any], predicted: NDArray[Any]) -> Self:
        """Examples whose truth is none of `classes` are left out."""
        rows, columns = (labels[:, None] == np.array(classes) for labels in (truth, predicted))
        return cls(classes, rows.T.astype(np.int64) @ columns)

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        first, *others = parts
        return cls(first.classes, sum((other.counts for other in others), first.counts))

    def balanced(self) -> Self:
        """The same, had every class been as common as every other."""
        return type(self)(self.classes, self.counts / self.counts.sum(1, keepdims=True).clip(1))

    @property
    def accuracy(self) -> float | None:
        return percent(self.counts.trace(), self.counts.sum())

    @property
    def macro_f1(self) -> float | None:
        """The mean over the classes that occur."""
        scores = [
            of_class["f1"] or 0.0 for of_class in self.by_class().values() if of_class["beats"]
        ]
        return float(np.mean(scores)) if scores else None

    def by_class(self) -> dict[str, dict[str, float | None]]:
        """The count, sensitivity, positive predictivity and F1 of each class."""
        columns = self.counts.diagonal(), self.counts.sum(axis=1), self.counts.sum(axis=0)
        return {
            label: {
                "beats": true.item(),
                "se": percent(hits, true),
                "ppv": percent(hits, predicted),
                "f1": percent(2 * hits, true + predicted),
            }
            for label, hits, true, predicted in zip(self.classes, *columns, strict=True)
        }

    def as_json(self) -> dict[str, Any]:
        overall = {"accuracy": self.accuracy, "macro_f1": self.macro_f1}
        return overall | {"classes": self.by_class(), "confusion": self.counts.tolist()}


def percent(part: float, whole: float) -> float | None:
    """None if the whole is 0."""
    return float(100 * part / whole) if whole else None
