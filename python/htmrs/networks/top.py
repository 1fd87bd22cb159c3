"""The top node, which picture, signal and stream networks all have."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from htmrs import _core
from htmrs._utils import checks
from htmrs._utils import labels as _labels
from htmrs._utils.labels import Classes
from htmrs._utils.storage import State
from htmrs.networks import parts as _parts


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


def held_out(top: _core.TopNode) -> HeldOut:
    truth, scores = top.held_out()
    if not len(truth):
        return HeldOut(np.inf, 1.0)
    errors = float(np.mean(scores.argmax(axis=1) != truth))
    scores[np.arange(len(truth)), truth] -= 1
    return HeldOut(float(np.square(scores).sum(axis=1).mean()), errors)


def restored(
    state: State, below: _core.Hierarchy | _core.Branches | _core.StreamLevels, labels: str
) -> tuple[_core.TopNode, Classes]:
    """The stored top node over `below`, and its classes, from the setting named `labels`."""
    top = _core.TopNode.restore(_parts.stored(state, "top"))
    below.check_top(top)
    return top, _labels.restored(state.settings[labels], top.classes)
