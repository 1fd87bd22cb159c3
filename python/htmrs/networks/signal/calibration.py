"""From a linear top node's scores to probabilities, by the scores of examples while left out."""

from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.storage import State
from htmrs.networks.top import HeldOut

_MOST_TRIALS = 1024
# The factors from scores to logits that are tried.
_SHARPNESSES = np.geomspace(0.5, 32, 49)


@dataclass(frozen=True)
class Trials:
    """A bounded, even sample of the examples so far."""

    scores: NDArray[np.float32]
    """What each scored while it was left out."""
    numbers: NDArray[np.uint32]
    counts: NDArray[np.int64]
    """All the examples of each class."""

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros((0, 0), np.float32), np.zeros(0, np.uint32), np.zeros(0, np.int64))

    def adding(self, scores: NDArray[np.float64], numbers: NDArray[np.uint32]) -> Self:
        new = (0, scores.shape[1] - len(self.counts))
        counts = np.pad(self.counts, new) + np.bincount(numbers, minlength=scores.shape[1])
        old, fresh = np.arange(len(self.numbers)), np.arange(len(numbers))
        if len(old) + len(fresh) > _MOST_TRIALS:
            random = np.random.default_rng(counts.sum())
            room = max(_MOST_TRIALS - len(old), -(-_MOST_TRIALS * len(fresh) // counts.sum()))
            fresh = random.permutation(fresh)[:room]
            old = random.permutation(old)[: _MOST_TRIALS - len(fresh)]
        scores = np.concatenate([np.pad(self.scores[old], [(0, 0), new]), scores[fresh]])
        return type(self)(scores.astype("f4"), np.r_[self.numbers[old], numbers[fresh]], counts)

    @property
    def loss(self) -> float:
        """The cross-entropy of the trials' probabilities."""
        return self._calibrated[1]

    @property
    def held_out(self) -> HeldOut:
        return HeldOut.of(self.numbers, self.scores)

    def probabilities(self, scores: NDArray[np.float32]) -> NDArray[np.float64]:
        odds = np.exp(
            self._calibrated[0] * (scores - scores.max(axis=1, keepdims=True)), dtype="f8"
        )
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    @cached_property
    def _calibrated(self) -> tuple[float, float]:
        """The sharpness of least loss, and that loss. Platt's soft targets keep it finite."""
        # The only example of a class is bound to fail when left out, which says nothing.
        if not (fair := self.counts[self.numbers] > 1).any():
            # A clear win then outweighs all the other classes together.
            return 4 + 2 * float(np.log(len(self.counts))), np.inf
        scores = self.scores[fair] - self.scores[fair].max(axis=1, keepdims=True)
        doubt, right = 1 / (len(scores) + 2), scores[np.arange(len(scores)), self.numbers[fair]]
        expected = float((1 - doubt) * right.mean() + doubt * scores.mean())

        def loss(place: int) -> float:
            sharpness = float(_SHARPNESSES[place])
            totals = np.exp(sharpness * scores).sum(axis=1)
            return float(np.log(totals).mean()) - sharpness * expected

        # The loss is convex.
        best = bisect(range(len(_SHARPNESSES) - 1), False, key=lambda i: loss(i) < loss(i + 1))
        return float(_SHARPNESSES[best]), loss(best)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"scores": self.scores, "numbers": self.numbers, "counts": self.counts}

    @classmethod
    def from_state(cls, state: State, classes: int) -> Self:
        count, counts = len(state.arrays["numbers"]), state.array("counts", (classes,), np.int64)
        numbers = state.array("numbers", (count,), np.uint32)
        if not 0 < count <= _MOST_TRIALS or numbers.max() >= classes or counts.min() < 0:
            raise ValueError("the held-out examples do not fit the classes")
        return cls(state.array("scores", (count, classes), np.float32), numbers, counts)
