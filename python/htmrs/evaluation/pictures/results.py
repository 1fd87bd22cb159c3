"""What a protocol on pictures measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.evaluation.result import Cells, Result, cell


@dataclass(frozen=True)
class Mistake:
    picture: NDArray[np.uint8]
    truth: str
    predicted: str


@dataclass
class Tally:
    """One model under one condition, over all draws."""

    classes: Sequence[str]
    accuracies: list[float] = field(default_factory=list)
    confusion: NDArray[np.int64] = field(init=False)
    mistakes: list[Mistake] = field(default_factory=list)
    """Those of the first draw."""

    def __post_init__(self) -> None:
        self.confusion = np.zeros((len(self.classes),) * 2, np.int64)

    def add(
        self, pictures: NDArray[np.uint8], truth: NDArray[Any], predicted: NDArray[Any]
    ) -> None:
        wrong = np.flatnonzero(truth != predicted)
        if not self.accuracies:
            self.mistakes = [Mistake(pictures[i].copy(), truth[i], predicted[i]) for i in wrong]
        self.accuracies.append(100 * (1 - len(wrong) / len(truth)))
        rows, columns = (
            np.argmax(labels[:, None] == list(self.classes), axis=1)
            for labels in (truth, predicted)
        )
        np.add.at(self.confusion, (rows, columns), 1)

    def extend(self, later: "Tally") -> None:
        if not self.accuracies:
            self.mistakes = later.mistakes
        self.accuracies += later.accuracies
        self.confusion += later.confusion

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.accuracies))


@dataclass
class Table:
    """Accuracy in percent, with a row for each condition and a column for each model."""

    title: str
    condition: str
    classes: Sequence[str]
    is_curve: bool = False
    rows: dict[str, dict[str, Tally]] = field(default_factory=dict)

    def tally(self, condition: object, model: str) -> Tally:
        return self.rows.setdefault(str(condition), {}).setdefault(model, Tally(self.classes))

    def extend(self, later: "Table") -> None:
        """Add the same table of later draws."""
        for condition, row in later.rows.items():
            for model, tally in row.items():
                self.tally(condition, model).extend(tally)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for row in self.rows.values() for model in row))

    def cells(self) -> Cells:
        rows = [
            [
                condition,
                *(cell(row[model].accuracy) if model in row else "" for model in self.models),
            ]
            for condition, row in self.rows.items()
        ]
        return [self.condition, *self.models], rows


@dataclass(frozen=True)
class Evaluation:
    protocol: str
    method: str
    credit: str
    draws: Sequence[int]
    tables: list[Table]

    def result(self) -> Result:
        results = [
            {
                "table": table.title,
                "condition": condition,
                "model": model,
                "accuracy_percent": tally.accuracy,
                "by_draw": tally.accuracies,
                "classes": list(tally.classes),
                "confusion": tally.confusion.tolist(),
            }
            for table in self.tables
            for condition, row in table.rows.items()
            for model, tally in row.items()
        ]
        return Result(
            self.protocol,
            f"{self.method} Mean of draws {self.draws[0]} to {self.draws[-1]}.",
            self.credit,
            {table.title: table.cells() for table in self.tables},
            {"draws": list(self.draws), "results": results},
        )
