"""Running statistics. SciPy has these, but importing it takes longer than labelling a short ECG.

Each looks at the `width` values around each value, along the last axis unless it is told another,
and mirrors them at the ends. An even width has the extra value before the centre. Numbers come
back as float32.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs import _core
from htmrs._utils import checks

_Floats = NDArray[np.float32]


def running_mean(values: NDArray[Any], width: int, axis: int = -1) -> _Floats:
    """Of booleans it gives the share that is true. A NaN spoils the rest of its row."""
    return _along(_core.running_mean, values, axis, width)


def running_sum(values: NDArray[Any], width: int, axis: int = -1) -> _Floats:
    """Unlike the others, it counts nothing beyond the ends."""
    return _along(_core.running_sum, values, axis, width)


def running_percentile(
    values: NDArray[Any], width: int, percentile: int, axis: int = -1
) -> NDArray[Any]:
    """One of the values, with no interpolation. Booleans stay booleans."""
    ranked = _along(_core.running_percentile, values, axis, width, percentile)
    return ranked > 0 if values.dtype == bool else ranked


def running_median(values: NDArray[Any], width: int, axis: int = -1) -> NDArray[Any]:
    """Of booleans it gives whether most are true."""
    return running_percentile(values, width, 50, axis)


def running_max(values: NDArray[Any], width: int, axis: int = -1) -> NDArray[Any]:
    """Of booleans it gives whether any is true."""
    return running_percentile(values, width, 100, axis)


def running_min(values: NDArray[Any], width: int, axis: int = -1) -> NDArray[Any]:
    """Of booleans it gives whether all are true."""
    return running_percentile(values, width, 0, axis)


def smallest(keys: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """The first `count` places of a stable sort, with NaN last, without sorting all the `keys`."""
    limit = np.partition(keys, count)[count] if count < len(keys) else np.inf
    few = np.flatnonzero(~(keys > limit))
    return few[np.argsort(keys[few], kind="stable")[:count]]


def logistic(log_odds: ArrayLike) -> NDArray[Any]:
    """The probabilities that have these `log_odds`."""
    return np.asarray(np.exp(-np.logaddexp(0, np.negative(log_odds))))


def _along(
    statistic: Callable[..., _Floats], values: NDArray[Any], axis: int, *settings: int
) -> _Floats:
    rows = checks.packed(values.swapaxes(axis, -1), np.float32)
    if rows.size:
        rows = statistic(rows.reshape(-1, rows.shape[-1]), *settings).reshape(rows.shape)
    return rows.swapaxes(axis, -1)
