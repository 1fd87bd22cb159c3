"""Users' class labels, and the numbers by which the top node knows them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


def checked_labels(y: ArrayLike, count: int | None = None) -> NDArray[Any]:
    """`y` as one label for each of `count` examples."""
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1 or count not in (None, len(labels)):
        raise ValueError(
            f"expected one label for each of {count} examples, got shape {labels.shape}"
        )
    # numpy turns a list of text and numbers, NaN among them, into text.
    if labels.dtype.kind in "OT" or (labels.dtype.kind == "U" and not isinstance(y, np.ndarray)):
        items = np.asarray(y, dtype=object).ravel().tolist()
        if len({isinstance(item, str) for item in items}) > 1:
            raise ValueError("labels must all be text or all be numbers; some may be missing")
        labels = np.array(items)
    if labels.dtype.kind not in "biufU":
        raise ValueError(f"labels must be text or whole numbers, got dtype {labels.dtype}")
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == np.round(labels))).all():
        raise ValueError(
            "Unknown label type: labels must name classes, got NaN or continuous values"
        )
    return labels


def require_two_classes(labels: NDArray[Any]) -> None:
    if len(np.unique(labels)) < 2:
        raise ValueError(f"expected at least two classes, got only one class: {labels[0].item()!r}")


def balanced_sample(
    count: int, numbers: NDArray[np.uint32] | None, most: int, seed: int
) -> NDArray[np.intp]:
    """Up to `most` of `count` examples, for which the classes take turns, two at a time."""
    order = np.random.default_rng(seed).permutation(count)
    if numbers is not None:
        order = order[np.argsort(numbers[order], kind="stable")]
        turn = np.arange(count) - np.searchsorted(numbers[order], numbers[order])
        order = order[np.argsort(turn // 2, kind="stable")]
    return np.sort(order[:most])


@dataclass(frozen=True)
class Classes:
    """The classes in the order in which they came, so that a number never changes its meaning."""

    by_number: NDArray[Any]

    @classmethod
    def of(cls, labels: NDArray[Any]) -> Self:
        return cls(np.unique(labels))

    def including(self, labels: NDArray[Any]) -> Self:
        if (labels.dtype.kind == "U") != (self.by_number.dtype.kind == "U"):
            raise ValueError(
                f"expected labels like {self.by_number[0].item()!r}, got {labels[0].item()!r}"
            )
        return type(self)(np.concatenate([self.by_number, np.setdiff1d(labels, self.by_number)]))

    def learning(self, labels: NDArray[Any], learned: int) -> Self:
        """The classes once a top node that knows the first `learned` has learned `labels` too.

        Classes that were only announced stay last, outside the top node, with no probability.
        """
        return type(self)(self.by_number[:learned]).including(labels).including(self.by_number)

    def numbers(self, labels: NDArray[Any]) -> NDArray[np.uint32]:
        order = np.argsort(self.by_number)
        return order[np.searchsorted(self.by_number, labels, sorter=order)].astype(np.uint32)
