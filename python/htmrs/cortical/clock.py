"""Moments as seconds since 1970 on their own clock, which is what daily habits follow."""

from datetime import date, datetime
from math import nan
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Moment = datetime | date | np.datetime64 | str | float | None

_EPOCH = datetime(1970, 1, 1)


def seconds(moment: Moment) -> float:
    """One moment, or NaN for None or NaT. Text is ISO 8601, and a number is seconds already."""
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment)
    if moment is None or moment != moment:
        return nan
    if isinstance(moment, datetime):
        naive = moment if moment.tzinfo is None else moment.replace(tzinfo=None)
        return (naive - _EPOCH).total_seconds()
    if isinstance(moment, date | np.datetime64):
        return float(all_seconds(np.array([moment], dtype="datetime64[us]"))[0])
    if isinstance(moment, Real):
        return float(moment)
    raise TypeError(f"expected a datetime, got {moment!r}")


def all_seconds(moments: Any) -> NDArray[np.float64]:
    """`seconds` for each of the moments; without a Python loop for datetime64 or numbers."""
    array = np.asarray(moments)
    if array.dtype.kind in "iuf":
        return array.astype(np.float64)
    if array.dtype.kind != "M":
        return np.fromiter(map(seconds, moments), np.float64)
    elapsed = array.astype("datetime64[us]") - np.datetime64(_EPOCH)
    return np.asarray(elapsed / np.timedelta64(1, "s"))
