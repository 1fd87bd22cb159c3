"""A first-generation HTM over streams, whose groups are sequences."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs import _core
from htmrs._utils import checks, storage
from htmrs._utils.files import StrPath
from htmrs._utils.labels import checked_labels, require_two_classes
from htmrs.networks import parts
from htmrs.networks.level import Auto, Level
from htmrs.networks.top import LabelledTop, NotFittedError, Top, required

# Empirical, as are the beliefs that the highest level averages and the groups of a second try.
_DEFAULT_LEVEL = Level(field=8, stride=1, rule="sum", order="variable")
_HIGHEST_POOL, _ENOUGH_GROUPS = 16, 16
_ORDERS = {0: "none", 1: "first", "variable": "variable"}
_Recordings = list[NDArray[np.float32]]


class Response(NamedTuple):
    """What a network makes of one sample or, with a row for each, of many.

    Attributes:
        groups: The highest level's belief in each of its groups.
        probabilities: The probability of each of `classes_`. Empty if it learned without labels.
    """

    groups: NDArray[np.float32]
    probabilities: NDArray[np.float32]


class LevelSize(NamedTuple):
    """How much a level learned."""

    coincidences: int
    states: int
    groups: int


@dataclass(frozen=True)
class _StreamHierarchy:
    levels: _core.StreamLevels
    top: LabelledTop | None

    @classmethod
    def of(
        cls,
        plans: list[dict[str, Any]],
        top: Top,
        recordings: _Recordings,
        labels: NDArray[Any] | None,
        seed: int,
    ) -> Self:
        levels = _core.StreamLevels.learn(json.dumps(plans), recordings, seed)

        def train(_: object, numbers: NDArray[np.uint32]) -> _core.TopNode:
            return levels.learn_top(json.dumps(top.plan()), recordings, numbers.tolist(), seed)

        return cls(levels, None if labels is None else LabelledTop.learn(train, labels))

    @property
    def node(self) -> _core.TopNode | None:
        return self.top.node if self.top else None

    def probabilities(self, recordings: _Recordings) -> NDArray[np.float64]:
        node = required(self.top).node
        return np.reshape(self.levels.classify(node, recordings), (-1, node.classes))

    def predict(self, recordings: _Recordings) -> NDArray[Any]:
        winners = self.probabilities(recordings).argmax(axis=1)
        return np.asarray(required(self.top).classes.by_number[winners])

    def errors(self, recordings: _Recordings, labels: NDArray[Any]) -> int:
        return int((self.predict(recordings) != labels).sum())


class Stream:
    """One stream on its way through a network, from `StreamNetwork.stream`."""

    def __init__(self, learned: _StreamHierarchy) -> None:
        self._stream = _core.Stream(learned.levels, learned.node)

    def step(self, sample: ArrayLike) -> Response:
        """Take one sample (channels,). Returns a `Response` of (groups,) and (classes,)."""
        if np.ndim(sample) > 1:
            raise ValueError(f"expected one value a channel, got the shape {np.shape(sample)}")
        groups, probabilities = self.run(np.reshape(sample, (1, -1)))
        return Response(groups[0], probabilities[0])

    def run(self, samples: ArrayLike) -> Response:
        """`step` for each row of `samples` (samples, channels). The `Response` has a row each."""
        return Response(*self._stream.run(_recording(samples)))


class StreamNetwork:
    """Levels that follow a stream sample by sample, under a top node that names what is going on.

    A recording is an array (samples, channels), or (samples,) for one channel. Recordings may
    differ in length. Channels count by the size of their values, so give them comparable units.

    Args:
        levels: The levels, bottom first. Each has one node, which sees `field` samples of all
            channels. "auto" is `Level(field=8, stride=1, rule="sum", order="variable")`.
        relative: Whether the bottom level sees only how each channel moves within its field, and
            not where it is. That suits joint angles, whose offsets differ between people.
        landmarks, sharpness, ridge: The top node's settings; see `Network`.
        random_groups: An ablation: deal the states into groups at random.
        raw: An ablation: the bottom level's patches reach the top node as they are.
        random_state: The seed. One seed gives one model, on any number of threads.

    Attributes:
        classes_: The labels, sorted.
        levels_: The coincidences, states and groups of each level.

    Examples:
        >>> import numpy as np
        >>> from htmrs import StreamNetwork
        >>> rising = np.arange(200) % 20
        >>> network = StreamNetwork().fit([rising, rising[::-1]], ["rising", "falling"])
        >>> network.predict([rising[5:90]]).tolist()
        ['rising']
        >>> network.respond(rising).probabilities.shape
        (200, 2)
    """

    _learned: _StreamHierarchy

    def __init__(
        self,
        levels: Sequence[Level] | Auto = "auto",
        *,
        relative: bool = False,
        landmarks: int = 256,
        sharpness: float = 2.0,
        ridge: float = 0.1,
        random_groups: bool = False,
        raw: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
    ) -> None:
        self.levels = levels
        self.relative = relative
        self.landmarks = landmarks
        self.sharpness = sharpness
        self.ridge = ridge
        self.random_groups = random_groups
        self.raw = raw
        self.random_state = random_state

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike | None = None) -> Self:
        """Learn the levels from n recordings and then, given labels `y` (n,), the top node.

        Returns the network.
        """
        recordings, seed = _recordings(X), checks.seed(self.random_state)
        labels = None if y is None else checked_labels(y, len(recordings))
        top = Top.checked(self.landmarks, self.sharpness, self.ridge)
        if labels is not None:
            require_two_classes(labels)
        plans = self._plans()
        learned = _StreamHierarchy.of(plans, top, recordings, labels, seed)
        # A level with few states joins even those that never follow each other, as steady ones.
        finer = [
            plan | {"groups": _ENOUGH_GROUPS}
            if not plan["groups"] and groups < _ENOUGH_GROUPS
            else plan
            for plan, (_, _, groups) in zip(plans, learned.levels.sizes(), strict=True)
        ]
        if labels is not None and finer != plans and (errors := learned.errors(recordings, labels)):
            other = _StreamHierarchy.of(finer, top, recordings, labels, seed)
            learned = other if other.errors(recordings, labels) < errors else learned
        self._learned = learned
        return self

    def stream(self) -> Stream:
        """A new stream, to be fed one sample at a time. Any number may be open at once."""
        return Stream(self._fitted())

    def respond(self, recording: ArrayLike) -> Response:
        """The response at each sample of one recording, from that sample and those before it.

        Its `groups` are shaped (samples, groups), and its `probabilities` (samples, classes).
        """
        return self.stream().run(recording)

    def predict_proba(self, X: Iterable[ArrayLike]) -> NDArray[np.float64]:
        """Probabilities averaged over time: (recordings, classes), in the order of `classes_`."""
        return self._fitted().probabilities(_recordings(X))

    def predict(self, X: Iterable[ArrayLike]) -> NDArray[Any]:
        """The likeliest class of each recording, shaped (recordings,)."""
        return self._fitted().predict(_recordings(X))

    def score(self, X: Iterable[ArrayLike], y: ArrayLike) -> float:
        """The share of recordings, from 0 to 1, whose label in `y` it predicts."""
        predicted = self.predict(X)
        return float(np.mean(predicted == checked_labels(y, len(predicted))))

    @property
    def classes_(self) -> NDArray[Any]:
        top = required(self._fitted().top)
        return top.classes.by_number[: top.node.classes]

    @property
    def levels_(self) -> list[LevelSize]:
        return [LevelSize(*sizes) for sizes in self._fitted().levels.sizes()]

    def save(self, path: StrPath) -> None:
        """Write the network to a file, atomically, for `htmrs.load`."""
        learned = self._fitted()
        state = parts.store(levels=learned.levels, top=learned.node)
        state.settings["parameters"] = checks.parameters(self, StreamNetwork)
        state.settings["labels"] = learned.top and self.classes_.tolist()
        storage.save(path, "StreamNetwork", state)

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        network = cls(**state.settings["parameters"])
        if not checks.is_auto(network.levels):
            network.levels = [Level(**level) for level in state.settings["parameters"]["levels"]]
        levels = _core.StreamLevels.restore(parts.stored(state, "levels"))
        labelled = state.settings["top"] is not None
        top = LabelledTop.restore(state, levels, "labels") if labelled else None
        network._learned = _StreamHierarchy(levels, top)
        return network

    def _plans(self) -> list[dict[str, Any]]:
        auto = checks.is_auto(self.levels)
        levels = (_DEFAULT_LEVEL,) if auto else checks.several(self.levels, "levels", Level)
        flags = {name: checks.flag(getattr(self, name), name) for name in ("raw", "random_groups")}
        relative = checks.flag(self.relative, "relative")
        levels = levels[:1] if self.raw else levels
        return [
            _plan(level, index == len(levels) - 1) | flags | {"relative": relative and index == 0}
            for index, level in enumerate(levels)
        ]

    def _fitted(self) -> _StreamHierarchy:
        if not hasattr(self, "_learned"):
            raise NotFittedError("this StreamNetwork is not fitted yet; call fit first")
        return self._learned


def _plan(level: Level, highest: bool) -> dict[str, Any]:
    """A level as Rust takes it."""
    usual_pool = _HIGHEST_POOL if highest else level.stride
    pool = usual_pool if checks.is_auto(level.pool) else level.pool
    plan: dict[str, Any] = {"rule": level.rule, "order": _ORDERS[level.order]}
    for name, size in {"field": level.field, "stride": level.stride, "pool": pool}.items():
        plan[name], across = checks.sizes(size, name)
        if plan[name] != across or not level.shared:
            raise ValueError(
                "over a stream, a level is one shared node that sees all channels, so its sizes "
                f"are single numbers of samples; got {name}={size} and shared={level.shared}"
            )
    return plan | level._limits()


def _recording(samples: ArrayLike) -> NDArray[np.float32]:
    table = np.asarray(samples)
    table = table[:, None] if table.ndim == 1 else table
    return checks.packed(checks.array(table, "a recording", ("samples", "channels")), np.float32)


def _recordings(X: Iterable[ArrayLike]) -> _Recordings:
    recordings = list(X)
    if hasattr(X, "columns") or any(map(np.isscalar, recordings)):
        raise ValueError("expected a list of recordings, got one recording; put it in a list")
    return [*map(_recording, recordings)]
