"""A trained network: the parts that Rust runs, with the labels and sizes that users know."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils import checks
from htmrs._utils.labels import Classes
from htmrs._utils.storage import State
from htmrs.networks import parts as _parts
from htmrs.networks import top as _top
from htmrs.networks.image.design import Design
from htmrs.networks.image.pictures import Pictures, Stack
from htmrs.networks.level import Pair

# How much wider or narrower than any training picture a picture may be.
_PROPORTION_TOLERANCE = 1.2


@dataclass(frozen=True)
class Assessment:
    """All that a network makes of some pictures, with one entry or row for each.

    Attributes:
        labels: The likeliest class.
        probabilities: One column for each of `classes`.
        familiarity: The cosine with the nearest landmark: 1 for a picture that was learned.
        novel: Whether the picture is unlike anything learned, so that its label means little.
        hidden: The share of the picture that seemed hidden and was filled in.
    """

    labels: NDArray[Any]
    probabilities: NDArray[np.float64]
    familiarity: NDArray[np.float32]
    novel: NDArray[np.bool_]
    hidden: NDArray[np.float32]
    classes: NDArray[Any]

    def records(self) -> list[dict[str, Any]]:
        """A dictionary of plain Python values for each picture."""
        names, classes = ("label", "familiarity", "novel", "hidden"), self.classes.tolist()
        columns = (self.probabilities, self.labels, self.familiarity, self.novel, self.hidden)
        return [
            dict(zip(names, values, strict=True))
            | {"probability": max(row), "probabilities": dict(zip(classes, row, strict=True))}
            for row, *values in zip(*(column.tolist() for column in columns), strict=True)
        ]


@dataclass(frozen=True)
class Model:
    """Immutable, so that a call that fails or is interrupted leaves its network as it was."""

    design: Design
    hierarchy: _core.Hierarchy
    shape: Pair
    proportions: tuple[float, float]
    """The least and the greatest width over height among the training pictures."""
    greys: tuple[float, float]
    """The usual grey levels of the training pictures' paper and of their strongest ink."""
    top: _core.TopNode | None = None
    classes: Classes | None = None

    def with_examples(
        self, stacks: list[Stack], labels: NDArray[Any], announced: NDArray[Any]
    ) -> Self:
        classes = Classes.of(labels)
        if self.classes and self.top:
            classes = self.classes.learning(labels, self.top.classes)
        classes = classes.including(announced)
        top = self.design.learn_top(self.hierarchy, stacks, classes.numbers(labels), self.top)
        return replace(self, top=top, classes=classes)

    @cached_property
    def labelled(self) -> tuple[_core.TopNode, NDArray[Any]]:
        """The top node, and the label for each of its numbers."""
        if self.top is None or self.classes is None:
            raise ValueError("this network was fitted without labels, so it knows no classes")
        return self.top, self.classes.by_number

    @cached_property
    def drawable(self) -> list[Any]:
        """The sorted classes that have a landmark, from which a typical picture can be drawn."""
        top, labels = self.labelled
        return [*np.unique(labels[top.store()[1]["landmark_classes"]]).tolist()]

    def takes(self, shape: Pair) -> bool:
        """Pictures are resampled, which is right for another size and wrong for another shape."""
        least, greatest = self.proportions
        proportion = shape[1] / shape[0]
        return (
            self.design.centred
            or least / _PROPORTION_TOLERANCE <= proportion <= greatest * _PROPORTION_TOLERANCE
        )

    def check_proportions(self, pictures: Pictures) -> None:
        for shape in pictures.shapes():
            if not self.takes(shape):
                raise ValueError(
                    f"expected pictures with the proportions of the training pictures, whose "
                    f"shape is {self.shape}, got {shape}"
                )

    def predict(self, pictures: Pictures) -> NDArray[Any]:
        top, labels = self.labelled
        winners = [
            self.hierarchy.classify(top, stacks)[:, :-3].argmax(1) for stacks in pictures.batches()
        ]
        return labels.take(winners[0] if len(winners) == 1 else np.concatenate(winners))

    def assess(self, pictures: Pictures) -> Assessment:
        top, labels = self.labelled
        probabilities = np.zeros((len(pictures), len(labels)))
        verdicts = np.empty((3, len(pictures)), np.float32)
        # Classes that were announced and never seen have no column in the top node.
        columns, start = self._columns[: top.classes], 0
        for stacks in pictures.batches():
            table = self.hierarchy.classify(top, stacks)
            rows = slice(start, start := start + len(table))
            probabilities[rows, columns], verdicts[:, rows] = table[:, :-3], table[:, -3:].T
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        winners = self.sorted_labels[probabilities.argmax(axis=1)]
        return Assessment(
            winners, probabilities, verdicts[0], verdicts[1] > 0, verdicts[2], self.sorted_labels
        )

    @cached_property
    def sorted_labels(self) -> NDArray[Any]:
        return np.sort(self.labelled[1])

    @cached_property
    def _columns(self) -> NDArray[np.intp]:
        return np.searchsorted(self.sorted_labels, self.labelled[1])

    def state(self) -> State:
        settings: dict[str, Any] = {
            "design": asdict(self.design),
            "shape": self.shape,
            "proportions": self.proportions,
            "greys": self.greys,
        }
        settings["classes"] = self.classes and self.classes.by_number.tolist()
        parts = _parts.store(hierarchy=self.hierarchy, top=self.top)
        return State(settings | parts.settings, parts.arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings = state.settings
        model = cls(
            Design.from_json(settings["design"]),
            _core.Hierarchy.restore(_parts.stored(state, "hierarchy")),
            checks.sizes(settings["shape"], "shape"),
            checks.pair(settings["proportions"], "proportions", checks.number),
            checks.pair(
                settings["greys"], "greys", lambda grey, name: checks.number(grey, name, -np.inf)
            ),
        )
        if settings["top"] is None:
            return model
        top, classes = _top.restored(state, model.hierarchy, "classes")
        return replace(model, top=top, classes=classes)
