"""Branches that learn motifs, under a linear top node: what `SignalClassifier()` builds."""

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
from htmrs.networks.branch import DIFFERENCES, PATCH_STEPS, Branch
from htmrs.networks.signal import relevance
from htmrs.networks.signal.batch import Batch, Floats
from htmrs.networks.signal.linear_top import MAX_LANDMARKS, LinearTop
from htmrs.networks.top import in_order, stored_classes

# Empirical: a node looks this many times a step, but less often where that would come to more
# patches than this, as long as each sample still falls in one.
_LOOKS_A_STEP, _PATCHES = 4, 384
# Empirical: the say of fair, good and best matches in all the cells together, and over all time.
_CELL_SAYS, _TOTAL_SAYS = (0.5, 0.5, 1.0), (1.25, 1.25, 1.0)
# Limits on memory: the top node learns from this many examples, and this many beliefs, at a time.
_MOST_ROWS, _MOST_BELIEFS = 2048, 3 << 23


@dataclass(frozen=True)
class MotifNetwork:
    """It is immutable, so that a call that fails leaves a classifier as it was."""

    branches: list[Branch]
    channels: tuple[int, ...]
    nodes: _core.Motifs
    top: LinearTop
    classes: Classes
    landmarks: int
    """The most that the top node keeps."""

    @classmethod
    def learn(
        cls,
        branches: list[Branch],
        channels: tuple[int, ...],
        signals: Batch,
        labels: NDArray[Any],
        *,
        landmarks: int,
        ridge: float | None,
        favouring: bool,
        seed: int,
    ) -> Self:
        cells, landmarks = (
            _cells(branches),
            checks.whole(landmarks, "landmarks", most=MAX_LANDMARKS),
        )
        plans = json.dumps([_plan(branch, signals.usual_length) for branch in branches])
        nodes = _core.Motifs.learn(plans, cells, json.dumps(channels), signals.native, seed)
        order, room = np.random.default_rng(seed).permutation(len(labels)), _room(nodes)
        first, rest = order[:room], order[room:]
        beliefs = nodes.believe(signals.some(first).native)
        by_cell = np.repeat(_CELL_SAYS, cells) / cells
        says = np.array([*by_cell, *_TOTAL_SAYS] if cells > 1 else by_cell + _TOTAL_SAYS, "f4")
        top = LinearTop.blank(beliefs.reshape(len(first), len(says), -1), says, ridge)
        network = cls(branches, channels, nodes, top, Classes.of(labels), landmarks)
        numbers = network.classes.numbers(labels)
        top.depart(beliefs)
        if favouring:
            pools = [len(by_cell), len(_TOTAL_SAYS)][: 1 + (cells > 1)]
            by_node, motifs = beliefs.reshape(-1, *nodes.shape), [b.groups for b in branches]
            factors = relevance.favours(by_node, numbers[first], pools, motifs)
            top = top.favouring(np.tile(factors, len(channels)))
            del by_node
        top = top.learning(beliefs, numbers[first], network._keeping(len(rest)))
        del beliefs
        return replace(network, top=top)._adding(signals.some(rest), numbers[rest])

    def with_examples(self, signals: Batch, labels: NDArray[Any]) -> Self:
        """This network with more examples in its top node, of known classes or new ones."""
        classes = self.classes.learning(labels, self.top.classes)
        order = np.random.default_rng(0).permutation(len(labels))
        grown = replace(self, classes=classes)
        return grown._adding(signals.some(order), classes.numbers(labels)[order])

    def announcing(self, labels: NDArray[Any]) -> Self:
        return replace(self, classes=self.classes.including(labels))

    def probabilities(self, signals: Batch, order: NDArray[Any]) -> NDArray[np.float64]:
        """A row for each signal, and a column for each label in `order`."""
        return in_order(self.top.trials.probabilities(self._scores(signals)), self.classes, order)

    def with_swaps(
        self, signal: Floats, others: Floats, channels: list[int], order: NDArray[Any]
    ) -> NDArray[np.float64]:
        """The probabilities of `signal`, with one of `channels` from one of the `others`.

        They are shaped (others, channels, labels in `order`).
        """
        whole, shape = Batch.of_array(signal[None]), (-1, *self.nodes.shape)
        changes = self.departures(Batch.of_array(others))
        changes -= self.departures(whole)
        # Each channel adds its own part to the scores, so one pass does for all of them.
        added = np.einsum("npcm,kpcm->nck", changes.reshape(shape), self.top.weights.reshape(shape))
        scores = self._scores(whole) + added[:, list(map(self.channels.index, channels))]
        found = self.top.trials.probabilities(scores.reshape(-1, self.top.classes))
        return in_order(found, self.classes, order).reshape(len(others), len(channels), -1)

    def of_windows(self, windows: Floats, order: NDArray[Any]) -> NDArray[np.float64]:
        return self.probabilities(Batch.of_array(windows), order)

    def transform(self, signals: Batch) -> Floats:
        shares = self.departures(signals)
        shares += 1 + 1e-6
        shares /= shares.sum(axis=1, keepdims=True)
        return np.sqrt(shares, out=shares)

    def departures(self, signals: Batch) -> Floats:
        """A row for each signal, which is an array of pools, channels and motifs."""
        return self.top.depart(self.nodes.believe(signals.native))

    def shortest(self, samples: int) -> int:
        """The length of the shortest signal that is like enough those of this length."""
        return max(1, samples // 2)

    @property
    def room(self) -> int:
        """How many signals' beliefs may be held at once."""
        return _room(self.nodes)

    def _scores(self, signals: Batch) -> Floats:
        top = self.top
        scores = self.nodes.score(top.means.ravel(), top.gains.ravel(), top.weights, signals.native)
        return scores + top.biases

    def _keeping(self, to_come: int) -> int:
        """How many landmarks to keep: all that there is room for, if more examples follow."""
        return self.room // 2 if to_come else min(self.landmarks, self.room // 2)

    def _adding(self, signals: Batch, numbers: NDArray[np.uint32]) -> Self:
        top, done = self.top, 0
        while done < len(numbers):
            known = len(top.landmarks)
            count = min(max(self.room - known, 1), len(numbers) - done)
            rows = np.empty((known + count, top.means.size), np.float32)
            for some in np.array_split(np.arange(count), 1 + count * top.means.size // 2**21):
                rows[known + some] = self.departures(signals.some(done + some))
            done += count
            top = top.learning(
                rows, numbers[done - count : done], self._keeping(len(numbers) - done)
            )
            del rows
        return replace(self, top=top)

    def state(self, **more: Any) -> State:
        """All that the network is, with `more` settings from its owner."""
        state, top = parts.store(motifs=self.nodes), State.joined({"top": self.top.state()})
        own = {
            "plans": [asdict(branch) for branch in self.branches],
            "labels": self.classes.by_number.tolist(),
            "landmarks": self.landmarks,
        }
        return State(state.settings | top.settings | own | more, state.arrays | top.arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        nodes = _core.Motifs.restore(parts.stored(state, "motifs"))
        pools, channels, motifs = nodes.shape
        top = LinearTop.from_state(state.part("top"), pools, channels * motifs)
        return cls(
            [Branch(**branch) for branch in state.settings["plans"]],
            tuple(state.arrays["motifs.channels"].tolist()),
            nodes,
            top,
            stored_classes(state.settings["labels"], top.classes),
            checks.whole(state.settings["landmarks"], "landmarks", most=MAX_LANDMARKS),
        )


def _cells(branches: Sequence[Branch]) -> int:
    if len({(branch.cells, branch.learns_motifs) for branch in branches}) > 1:
        raise ValueError("branches that learn motifs go only with others that do, in as many cells")
    return branches[0].cells


def _plan(branch: Branch, samples: int) -> dict[str, Any]:
    stride = max(1, branch.step // _LOOKS_A_STEP)
    while samples // stride > _PATCHES and stride < PATCH_STEPS * branch.step:
        stride *= 2
    plan = {name: getattr(branch, name) for name in ("step", "groups", "random_groups", "relative")}
    envelope = branch.sense == "envelope"
    return plan | {"stride": stride, "differences": DIFFERENCES[branch.sense], "envelope": envelope}


def _room(nodes: _core.Motifs) -> int:
    return min(_MOST_ROWS, _MOST_BELIEFS // int(np.prod(nodes.shape)))
