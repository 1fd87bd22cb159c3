"""The four kernels of a first-generation node, on numpy arrays.

Each runs in Rust with the GIL released. C-contiguous arrays of the stated type are borrowed;
other layouts are copied first and give the same answer.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs import _core
from htmrs._core import backend
from htmrs._utils import checks

__all__ = [
    "backend",
    "learn_coincidences",
    "nearest",
    "propagate",
    "temporal_groups",
    "time_adjacency",
]

# A limit on memory: such a matrix takes 4 GiB.
MAX_ADJACENCY_SIZE = 32_768


def nearest(patterns: ArrayLike, coincidences: ArrayLike) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Each pattern's nearest coincidence and its squared distance. Ties go to the lowest index.

    `patterns` (n, d) and `coincidences` (k, d) are both uint8, which gives int64 distances, or
    both float32. The search is exact for either.

    Returns indices (n,) and distances (n,).
    """
    return _core.nearest(_patterns(patterns, "patterns"), _patterns(coincidences, "coincidences"))


def learn_coincidences(
    patterns: ArrayLike, max_distance: float, max_coincidences: int
) -> NDArray[Any]:
    """The patterns, in order, that are farther than `max_distance` from all kept before them.

    `patterns` (n, d) are uint8 or float32. The distance is Euclidean, not squared. Learning stops
    at `max_coincidences`.

    Returns (k, d), in the type of `patterns`.
    """
    table = _patterns(patterns, "patterns")
    distance = checks.number(max_distance, "max_distance")
    room = checks.whole(max_coincidences, "max_coincidences")
    return table[_core.learn_coincidences(table, distance, room)]


def time_adjacency(
    winners: ArrayLike,
    size: int,
    memory: int = 1,
    starts: ArrayLike | None = None,
    out: NDArray[np.float32] | None = None,
) -> NDArray[np.float32]:
    """A (size, size) matrix whose [i, j] counts how often coincidence j follows coincidence i.

    A transition over k steps weighs (memory - k + 1) / memory. `starts` holds the indices at which
    a new sweep begins; no transition crosses one. With `out`, the counts are added to that matrix,
    which is returned, and is left as it was if the call fails.

    `winners` (n,) is the coincidence at each step, from 0 to `size` - 1.
    """
    size = checks.whole(size, "size", most=MAX_ADJACENCY_SIZE)
    memory = checks.whole(memory, "memory")
    sequence = checks.array(winners, "winners", ("n",), "iu")
    narrow = sequence.dtype.itemsize <= 2 or sequence.dtype == np.int32
    sequence = checks.packed(sequence, np.int32 if narrow else np.int64)
    boundaries = np.empty(0, np.uintp)
    if starts is not None and np.size(starts) > 0:
        # A negative start becomes a huge one here, and is refused as out of range.
        boundaries = np.sort(
            checks.array(starts, "starts", ("sweeps",), "iu").astype(np.uintp), kind="stable"
        )
    if out is None:
        out = np.zeros((size, size), np.float32)
        # A fresh page that is read before it is written faults twice.
        out.reshape(-1)[::1024] = 0
    elif not isinstance(out, np.ndarray) or out.shape != (size, size) or out.dtype != np.float32:
        is_array = isinstance(out, np.ndarray)
        got = f"{out.dtype} of shape {out.shape}" if is_array else type(out).__name__
        raise ValueError(f"out must be a float32 array of shape {(size, size)}, got {got}")
    matrix = checks.packed(out, np.float32)
    _core.add_time_adjacency(sequence, boundaries, memory, matrix)
    if matrix is not out:
        out[...] = matrix
    return out


def temporal_groups(adjacency: ArrayLike, n_groups: int) -> NDArray[np.int64]:
    """A group number, from 0 to `n_groups` - 1, for each coincidence.

    Groups that follow each other most often, relative to chance, are joined first.

    `adjacency` is (k, k), as `time_adjacency` gives it. Returns int64 (k,).
    """
    matrix = _floats(adjacency, "adjacency", ("k", "k"))
    return _core.temporal_groups(matrix, checks.whole(n_groups, "n_groups"))


def propagate(
    messages: ArrayLike,
    coincidences: ArrayLike,
    membership: ArrayLike,
    rule: Literal["sum", "max"] = "sum",
) -> NDArray[np.float32]:
    """Beliefs (n, groups), each row summing to 1, from the messages of a node's children.

    A coincidence names one group of each child, and its likelihood is the product of those
    groups' messages. `rule` sums or maximises likelihood times membership over the coincidences.
    A row for which no coincidence is possible gets a flat belief.

    `messages` is (n, children, child groups), `coincidences` (k, children) and `membership`
    (k, groups).
    """
    checks.choice(rule, "rule", ("sum", "max"))
    inputs = _floats(messages, "messages", ("n", "children", "child groups"))
    tuples = checks.array(coincidences, "coincidences", ("k", "children"), "iu")
    if tuples.shape[1] != inputs.shape[1]:
        raise ValueError(
            f"messages come from {inputs.shape[1]} children and coincidences name {tuples.shape[1]}"
        )
    weights = _floats(membership, "membership", ("k", "groups"))
    return _core.propagate(inputs, checks.packed(tuples, np.int64), weights, rule == "max")


def _patterns(values: ArrayLike, name: str) -> NDArray[Any]:
    table = checks.array(values, name, ("rows", "dimensions"))
    if table.dtype.type not in (np.uint8, np.float32):
        raise ValueError(f"{name} must have dtype uint8 or float32, got {table.dtype}")
    return checks.packed(table, table.dtype.type)


def _floats(values: ArrayLike, name: str, axes: tuple[str, ...]) -> NDArray[np.float32]:
    return checks.packed(checks.array(values, name, axes), np.float32)
