"""Inputs and labels as users pass them, checked and turned into tensors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, column_or_1d
from torch import Tensor

from htmrs._utils import checks
from htmrs._utils.labels import checked_labels, require_two_classes
from htmrs.baselines.catalogue import TRANSCRIBERS, suited_to
from htmrs.baselines.training import rows_a_pass

# Sums of squares of larger values would overflow.
_LARGEST = 1e15


@dataclass(frozen=True)
class Inputs:
    stacks: list[Tensor]
    """Each shaped (n, channels, samples). A picture's rows count as channels."""
    features: Tensor
    columns: int
    """The size of X's second axis, which scikit-learn calls its features."""

    @classmethod
    def of(cls, X: Any, name: str, input_shape: Sequence[int] | None) -> Self:
        if name in TRANSCRIBERS and input_shape is None and _is_ragged(X):
            stacks = [_shaped(_numbers(np.asarray(signal)[None]), name) for signal in X]
            if len(channels := {stack.shape[1] for stack in stacks}) > 1:
                raise ValueError(f"expected one number of channels, got {sorted(channels)}")
            return cls(stacks, torch.empty(len(stacks), 0), len(X[0]))
        values = _numbers(X)
        columns, features = values.shape[1], torch.empty(len(values), 0)
        if input_shape is not None:
            values, features = _unflattened(values, input_shape, name)
        stack = _shaped(values, name)
        return cls([stack], features, columns)

    def table(self, X: Any) -> Any:
        """What scikit-learn is to take the number and the names of the features from."""
        return X if hasattr(X, "columns") else np.empty((0, self.columns))

    def pieces(self) -> Iterator[Self]:
        """A bounded number of inputs at a time, all of one length."""
        features = self.features.split([len(stack) for stack in self.stacks])
        for stack, beside in zip(self.stacks, features, strict=True):
            step = rows_a_pass(stack)
            for piece, of_piece in zip(stack.split(step), beside.split(step), strict=True):
                yield type(self)([piece], of_piece, self.columns)


def _is_ragged(X: Any) -> bool:
    is_list = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype == object)
    return is_list and len({np.shape(signal) for signal in X}) > 1


def _numbers(X: Any) -> Tensor:
    found = check_array(X, allow_nd=True, dtype=[np.float32, np.float64], input_name="X")
    if not found.size:
        raise ValueError(f"X is empty: its shape is {found.shape}")
    if (largest := max(found.max(), -found.min())) > _LARGEST:
        raise ValueError(f"expected values of at most {_LARGEST:g}, got {largest:g}")
    return torch.from_numpy(np.array(found, np.float32, order="C"))


def _unflattened(table: Tensor, input_shape: object, name: str) -> tuple[Tensor, Tensor]:
    if not isinstance(input_shape, list | tuple) or len(input_shape) not in (1, 2):
        raise ValueError(f"input_shape must be one or two sizes in a tuple, got {input_shape!r}")
    shape = [checks.whole(side, "input_shape") for side in input_shape]
    size, takes_features = math.prod(shape), name in suited_to("beats")
    if table.ndim != 2 or table.shape[1] < size or (table.shape[1] > size and not takes_features):
        raise ValueError(
            f"with input_shape {input_shape}, {name} expects a table of {size} columns"
            f"{' or more' * takes_features}, got shape {tuple(table.shape)}"
        )
    return table[:, :size].unflatten(1, shape), table[:, size:]


def _shaped(values: Tensor, name: str) -> Tensor:
    found = tuple(values.shape)
    if name == "cnn2d" and values.ndim != 3:
        raise ValueError(
            f"cnn2d expects grey pictures shaped (n, height, width), got {found}; for flattened "
            "ones set input_shape to their height and width"
        )
    if values.ndim > 3:
        raise ValueError(f"{name} expects (n, samples) or (n, channels, samples), got {found}")
    return values if values.ndim == 3 else values[:, None]


def targets(y: Any, count: int, name: str) -> tuple[NDArray[Any], Tensor]:
    """The classes, and each input's class number, or its sequence of them padded with -1."""
    if y is None:
        raise ValueError("NeuralClassifier requires y to be passed, but the target y is None")
    lengths = list_lengths(y)
    if lengths is None:
        labels = checked_labels(y if np.asarray(y).ndim == 1 else column_or_1d(y, warn=True), count)
    elif name not in TRANSCRIBERS:
        raise ValueError(
            f"y should be a 1d array: {name} learns one label for each input, and only "
            f"{' and '.join(TRANSCRIBERS)} learn lists of them"
        )
    elif len(lengths) != count:
        raise ValueError(f"expected a list of labels for each of {count} signals, got {len(y)}")
    else:
        labels = checked_labels([label for row in y for label in row])
    if not len(labels):
        raise ValueError("expected at least two classes, got no labels")
    require_two_classes(labels)
    classes, numbers = np.unique(labels, return_inverse=True)
    numbered = torch.tensor(numbers)
    if lengths is not None:
        numbered = torch.nn.utils.rnn.pad_sequence(numbered.split(lengths), True, -1)
    return classes, numbered


def list_lengths(y: Any) -> list[int] | None:
    """The length of each list of labels, unless there is just one label for each input."""
    if not hasattr(y, "__iter__") or not all(
        isinstance(row, list | tuple | np.ndarray) for row in y
    ):
        return None
    lengths = [len(row) for row in y]
    return None if set(lengths) <= {1} else lengths


def check_room(targets: Tensor, frames: Tensor) -> None:
    """Each label needs a frame, and so does the blank between two that are the same."""
    if targets.ndim > 1:
        repeats = (targets.diff() == 0) & (targets[:, 1:] >= 0)
        needed = (targets >= 0).sum(1) + repeats.sum(1)
        if needed[row := int((needed - frames).argmax())] > frames[row]:
            raise ValueError(
                f"signal {row} makes {frames[row]} frames, and its labels need {needed[row]}"
            )
