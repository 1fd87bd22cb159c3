"""A trained signal network: the parts that Rust runs, with the labels that users know."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils import checks
from htmrs._utils.labels import Classes
from htmrs._utils.storage import State
from htmrs.networks import parts as _parts
from htmrs.networks import top as _top
from htmrs.networks.branch import Branch
from htmrs.networks.top import Top as Top

LARGEST = 1e15
"""Sums of squares of larger values would overflow."""
_MOST_CHANNELS = 1 << 20

Inputs = Sequence[NDArray[np.float32]]
"""For each branch, an array of examples, channels and samples."""


@dataclass(frozen=True)
class Wiring:
    """Branches that all look at the same channels of one signal."""

    branches: list[Branch]
    channels: tuple[int, ...]

    def inputs(self, signals: NDArray[np.float32]) -> Inputs:
        """From signals shaped (n, channels, samples)."""
        if len(self.channels) < signals.shape[1]:
            signals = signals.take(self.channels, axis=1)
        return [signals] * len(self.branches)

    def settings(self) -> dict[str, Any]:
        return {"plans": [asdict(branch) for branch in self.branches], "channels": self.channels}

    @classmethod
    def from_settings(cls, settings: dict[str, Any], available: int) -> Self:
        """For signals with `available` channels. A file that names none uses them all."""
        every = range(checks.whole(available, "channels", most=_MOST_CHANNELS))
        channels = [every.index(channel) for channel in settings.get("channels", every)]
        return cls([Branch(**branch) for branch in settings["plans"]], tuple(channels))


@dataclass(frozen=True)
class SignalModel:
    """Immutable, so that a call that fails or is interrupted leaves its owner as it was."""

    branches: _core.Branches
    top: _core.TopNode
    classes: Classes
    settings: Top
    seed: int

    @classmethod
    def learn(
        cls, plans: Sequence[Branch], settings: Top, inputs: Inputs, labels: NDArray[Any], seed: int
    ) -> Self:
        inputs, classes = _packed(inputs), Classes.of(labels)
        branches = _core.Branches.learn(json.dumps([asdict(plan) for plan in plans]), inputs, seed)
        top = branches.learn_top(None, _json(settings), inputs, classes.numbers(labels), seed)
        return cls(branches, top, classes, settings, seed)

    def with_examples(self, inputs: Inputs, labels: NDArray[Any]) -> Self:
        """This model with more examples in its top node, of known classes or new ones."""
        classes = self.classes.learning(labels, self.top.classes)
        top = self.branches.learn_top(
            self.top, _json(self.settings), _packed(inputs), classes.numbers(labels), self.seed
        )
        return replace(self, top=top, classes=classes)

    def announcing(self, labels: NDArray[Any]) -> Self:
        """This model with a column for each of `labels`, even those that it has not seen."""
        return replace(self, classes=self.classes.including(labels))

    def probabilities(self, inputs: Inputs, order: NDArray[Any]) -> NDArray[np.float32]:
        """A row for each example, and a column for each label in `order`."""
        seen = self.branches.classify(self.top, _packed(inputs))
        unseen = len(self.classes.by_number) - seen.shape[1]
        return np.pad(seen, [(0, 0), (0, unseen)])[:, self.classes.numbers(order)]

    def transform(self, inputs: Inputs) -> NDArray[np.float32]:
        return self.branches.transform(_packed(inputs))

    def state(self, **more: Any) -> State:
        """All that the model is, with `more` settings from its owner."""
        parts = _parts.store(branches=self.branches, top=self.top)
        own = {"labels": self.classes.by_number.tolist(), "top_settings": asdict(self.settings)}
        return State(parts.settings | own | {"seed": self.seed} | more, parts.arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        branches = _core.Branches.restore(_parts.stored(state, "branches"))
        top, classes = _top.restored(state, branches, "labels")
        seed = checks.whole(state.settings["seed"], "seed", least=0)
        return cls(branches, top, classes, Top(**state.settings["top_settings"]), seed)


def _packed(inputs: Inputs) -> Inputs:
    return [checks.packed(signals, np.float32) for signals in inputs]


def _json(settings: Top) -> str:
    return json.dumps(settings.plan())
