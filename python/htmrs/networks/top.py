"""The top node, which picture, signal and stream networks all have."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils import checks
from htmrs._utils.labels import Classes, checked_labels
from htmrs._utils.storage import State
from htmrs.networks import parts

Trainer = Callable[[_core.TopNode | None, NDArray[np.uint32]], _core.TopNode]
"""Adds some examples, given their classes' numbers, to an earlier top node or to a new one."""


class NotFittedError(ValueError, AttributeError):
    """A network was used before it had learned anything."""


@dataclass(frozen=True)
class Top:
    """What a top node is to be; see `Network`."""

    landmarks: int
    sharpness: float
    ridge: float

    @classmethod
    def checked(cls, landmarks: object, sharpness: object, ridge: object) -> Self:
        return cls(
            checks.whole(landmarks, "landmarks"),
            checks.number(sharpness, "sharpness"),
            checks.number(ridge, "ridge"),
        )

    def plan(self, feedback: bool = False) -> dict[str, Any]:
        """These settings as Rust takes them."""
        return asdict(self) | {"feedback": feedback}


class HeldOut(NamedTuple):
    """How the training examples fare when each in turn is left out."""

    loss: float
    """The squared error of an example's scores, on average."""
    errors: float
    """The share that get the wrong class."""

    @classmethod
    def of(cls, truth: NDArray[np.uint32], scores: NDArray[np.float32]) -> "HeldOut":
        if not len(truth):
            return cls(np.inf, 1.0)
        misses = scores - (truth[:, None] == np.arange(scores.shape[1]))
        errors = float(np.mean(scores.argmax(axis=1) != truth))
        return cls(float(np.square(misses).sum(axis=1).mean()), errors)


def held_out(top: _core.TopNode) -> HeldOut:
    return HeldOut.of(*top.held_out())


def stored_classes(labels: Any, learned: int) -> Classes:
    """The labels in a model file, for a top node that knows so many classes."""
    found = checked_labels(labels)
    if not learned <= len(found) == len(np.unique(found)):
        raise ValueError(f"its top node has {learned} classes, and it has {len(found)} labels")
    return Classes(found)


def in_order(by_number: NDArray[Any], classes: Classes, order: NDArray[Any]) -> NDArray[Any]:
    """A node's probabilities, with a column for each label in `order`: 0 if never seen."""
    if unseen := len(classes.by_number) - by_number.shape[1]:
        by_number = np.pad(by_number, [(0, 0), (0, unseen)])
    return by_number[:, classes.numbers(order)]


@dataclass(frozen=True)
class LabelledTop:
    """A trained top node, which knows classes by number, with the labels that users know.

    It and the networks that hold it are immutable, so that a call that fails or is interrupted
    leaves a classifier as it was.
    """

    node: _core.TopNode
    classes: Classes

    @classmethod
    def learn(cls, train: Trainer, labels: NDArray[Any], earlier: Self | None = None) -> Self:
        """A node that knows the examples of `train`, and all that `earlier` knew."""
        classes = Classes.of(labels)
        if earlier:
            classes = earlier.classes.learning(labels, earlier.node.classes)
        return cls(train(earlier.node if earlier else None, classes.numbers(labels)), classes)

    @classmethod
    def restore(cls, state: State, below: parts.Levels, key: str) -> Self:
        """The stored node over `below`, with the labels in the setting named `key`."""
        node = _core.TopNode.restore(parts.stored(state, "top"))
        below.check_top(node)
        return cls(node, stored_classes(state.settings[key], node.classes))

    def announcing(self, labels: NDArray[Any]) -> Self:
        """This node with a class for each of `labels`, even those that it has not seen."""
        return replace(self, classes=self.classes.including(labels))

    @cached_property
    def sorted_labels(self) -> NDArray[Any]:
        return np.sort(self.classes.by_number)

    def in_order(self, by_number: NDArray[np.float32], order: NDArray[Any]) -> NDArray[np.float32]:
        return in_order(by_number, self.classes, order)


def required(top: LabelledTop | None, error: type[Exception] = NotFittedError) -> LabelledTop:
    if top is None:
        raise error("this network was fitted without labels, so it knows no classes")
    return top
