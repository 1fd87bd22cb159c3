"""A trained signal network: branches under a top node."""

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
from htmrs.networks import parts
from htmrs.networks.branch import Branch
from htmrs.networks.top import LabelledTop, Top, Trainer

LARGEST = 1e15
"""Sums of squares of larger values would overflow."""

Inputs = Sequence[NDArray[np.float32]]
"""For each branch, an array of examples, channels and samples."""


@dataclass(frozen=True)
class SignalNetwork:
    """Trained branches, their top node, and the settings and seed with which it learns more."""

    branches: _core.Branches
    top: LabelledTop
    settings: Top
    seed: int

    @classmethod
    def learn(
        cls, plans: Sequence[Branch], settings: Top, inputs: Inputs, labels: NDArray[Any], seed: int
    ) -> Self:
        inputs = _packed(inputs)
        branches = _core.Branches.learn(json.dumps([asdict(plan) for plan in plans]), inputs, seed)
        top = LabelledTop.learn(_trainer(branches, settings, inputs, seed), labels)
        return cls(branches, top, settings, seed)

    @property
    def classes(self) -> Classes:
        return self.top.classes

    def with_examples(self, inputs: Inputs, labels: NDArray[Any]) -> Self:
        """This network with more examples in its top node, of known classes or new ones."""
        train = _trainer(self.branches, self.settings, _packed(inputs), self.seed)
        return replace(self, top=LabelledTop.learn(train, labels, self.top))

    def announcing(self, labels: NDArray[Any]) -> Self:
        return replace(self, top=self.top.announcing(labels))

    def probabilities(self, inputs: Inputs, order: NDArray[Any]) -> NDArray[np.float32]:
        """A row for each example, and a column for each label in `order`."""
        return self.top.in_order(self.branches.classify(self.top.node, _packed(inputs)), order)

    def perceive(
        self, inputs: Inputs, order: NDArray[Any]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """`probabilities` and `transform`, from one pass through the branches."""
        rows = self.branches.classify_and_transform(self.top.node, _packed(inputs))
        by_number, beliefs = np.hsplit(rows, [self.top.node.classes])
        return self.top.in_order(by_number, order), beliefs

    def transform(self, inputs: Inputs) -> NDArray[np.float32]:
        return self.branches.transform(_packed(inputs))

    def state(self, **more: Any) -> State:
        """All that the network is, with `more` settings from its owner."""
        state = parts.store(branches=self.branches, top=self.top.node)
        labels, top = self.classes.by_number.tolist(), asdict(self.settings)
        state.settings.update(labels=labels, top_settings=top, seed=self.seed, **more)
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        branches = _core.Branches.restore(parts.stored(state, "branches"))
        top = LabelledTop.restore(state, branches, "labels")
        seed = checks.whole(state.settings["seed"], "seed", least=0)
        return cls(branches, top, Top(**state.settings["top_settings"]), seed)


def _packed(inputs: Inputs) -> Inputs:
    return [checks.packed(signals, np.float32) for signals in inputs]


def _trainer(branches: _core.Branches, settings: Top, inputs: Inputs, seed: int) -> Trainer:
    plan = json.dumps(settings.plan())
    return lambda earlier, numbers: branches.learn_top(earlier, plan, inputs, numbers, seed)
