"""A trained picture network, with the sizes and grey levels of the pictures that it learned."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils import checks
from htmrs._utils.storage import State
from htmrs.networks import parts
from htmrs.networks.image.design import Design
from htmrs.networks.image.pictures import Pictures, Stack
from htmrs.networks.level import Pair
from htmrs.networks.top import LabelledTop, required

# How much wider or narrower than any training picture a picture may be. Empirical.
_PROPORTION_TOLERANCE = 1.2
# In spans of the training greys. The usual scales (1, 16, 255, 65,535) differ at least 16 times.
_FAR_OUTSIDE, _SLIVER = 8, 0.1


@dataclass(frozen=True)
class Assessment:
    """All that a network makes of n pictures.

    Attributes:
        labels: (n,) The likeliest class.
        probabilities: (n, classes) One column for each of `classes`.
        familiarity: (n,) The cosine with the nearest landmark: 1 for a picture that was learned.
        novel: (n,) Whether the picture is unlike anything learned, so that its label means little.
        hidden: (n,) The share of the picture, from 0 to 1, that seemed hidden and was filled in.
        classes: The labels that the network knows, sorted.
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
class PictureHierarchy:
    """Trained levels and, if there were labels, their top node."""

    design: Design
    levels: _core.Hierarchy
    shape: Pair
    proportions: tuple[float, float]
    """The least and the greatest width over height among the training pictures."""
    greys: tuple[float, float]
    """The usual grey levels of the training pictures' paper and of their strongest ink."""
    top: LabelledTop | None = None

    def with_examples(
        self, stacks: list[Stack], labels: NDArray[Any], announced: NDArray[Any]
    ) -> Self:
        train = partial(self.design.learn_top, self.levels, stacks)
        return replace(self, top=LabelledTop.learn(train, labels, self.top).announcing(announced))

    @cached_property
    def drawable(self) -> list[Any]:
        """The sorted classes that have a landmark, from which a typical picture can be drawn."""
        top = required(self.top)
        return [*np.unique(top.classes.by_number[top.node.store()[1]["landmark_classes"]]).tolist()]

    def takes(self, shape: Pair) -> bool:
        """Pictures are resampled, which is right for another size and wrong for another shape."""
        least, greatest = self.proportions
        proportion = shape[1] / shape[0]
        return (
            self.design.centred
            or least / _PROPORTION_TOLERANCE <= proportion <= greatest * _PROPORTION_TOLERANCE
        )

    def check(self, pictures: Pictures) -> None:
        """Refuse pictures of other proportions, or photographs on another scale of grey."""
        if self.design.tones:
            _check_greys(pictures, *self.design.tones)
        for shape in pictures.shapes():
            if not self.takes(shape):
                raise ValueError(
                    f"expected pictures with the proportions of the training pictures, whose "
                    f"shape is {self.shape}, got {shape}"
                )

    def predict(self, pictures: Pictures) -> NDArray[Any]:
        top = required(self.top)
        tables = (self.levels.classify(top.node, stacks) for stacks in pictures.batches())
        winners = np.concatenate([table[:, :-3].argmax(axis=1) for table in tables])
        return np.asarray(top.classes.by_number[winners])

    def assess(self, pictures: Pictures) -> Assessment:
        top, start = required(self.top), 0
        labels = top.sorted_labels
        probabilities = np.empty((len(pictures), len(labels)))
        verdicts = np.empty((3, len(pictures)), np.float32)
        for stacks in pictures.batches():
            table = self.levels.classify(top.node, stacks)
            rows = slice(start, start := start + len(table))
            probabilities[rows] = top.in_order(table[:, :-3], labels)
            verdicts[:, rows] = table[:, -3:].T
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        winners = labels[probabilities.argmax(axis=1)]
        return Assessment(winners, probabilities, verdicts[0], verdicts[1] > 0, verdicts[2], labels)

    def state(self) -> State:
        settings: dict[str, Any] = {
            "design": asdict(self.design),
            "shape": self.shape,
            "proportions": self.proportions,
            "greys": self.greys,
            "classes": self.top and self.top.classes.by_number.tolist(),
        }
        stored = parts.store(hierarchy=self.levels, top=self.top.node if self.top else None)
        return State(settings | stored.settings, stored.arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings = state.settings
        model = cls(
            Design.from_json(settings["design"]),
            _core.Hierarchy.restore(parts.stored(state, "hierarchy")),
            checks.sizes(settings["shape"], "shape"),
            checks.pair(settings["proportions"], "proportions", checks.number),
            checks.pair(settings["greys"], "greys", partial(checks.number, least=-np.inf)),
        )
        if settings["top"] is None:
            return model
        return replace(model, top=LabelledTop.restore(state, model.levels, "classes"))


def _check_greys(pictures: Pictures, black: float, white: float) -> None:
    low, high, whole = pictures.grey_range()
    too_wide = max(black - low, high - white) > _FAR_OUTSIDE * (white - black)
    # Whole numbers that hardly differ are a dark picture, and fractions are another scale.
    too_narrow = not whole and 0 <= low < high <= 1 < _SLIVER * (white - black)
    if too_wide or too_narrow:
        raise ValueError(
            f"expected grey levels from about {black:g} to {white:g}, as in training, "
            f"got {low:g} to {high:g}: scale the pictures"
        )
