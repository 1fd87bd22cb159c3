"""ECGs in a pandas DataFrame or Series."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from htmrs.ecg.recording import MAX_RATE, MIN_RATE
from htmrs.io import moments, sampling
from htmrs.io.channels import Samples, Source
from htmrs.io.signal_table import TIME_HEADING, headed, with_gaps
from htmrs.io.start import known


def open_source(table: pd.DataFrame | pd.Series, fs: float | None) -> Source:
    """Its columns of numbers, at `fs` or else at the rate that a column or index of times shows."""
    frame = pd.DataFrame(table)
    columns = [frame.iloc[:, place] for place in range(frame.shape[1])]
    clock = next(filter(_is_clock, [*columns, frame.index.to_series()]), None)
    signals = [column for column in columns if _is_signal(column)]
    channels = [headed(_heading(column)) for column in signals]

    def read(chosen: Sequence[int]) -> Samples:
        if not len(frame):
            raise ValueError("it has no samples")
        rows = np.column_stack([signals[i].to_numpy(np.float32, na_value=np.nan) for i in chosen])
        if fs is not None:
            rate, missing = fs, np.zeros(len(rows), np.int64)
        elif clock is not None:
            rate, missing = sampling.place(*_times(clock), (MIN_RATE, MAX_RATE))
        else:
            raise ValueError("it has no column or index of times: give its rate with fs=")
        samples = with_gaps([channels[i] for i in chosen], rows, missing, rate)
        first = None if clock is None else clock.iloc[0]
        is_dated = isinstance(first, pd.Timestamp)
        return replace(samples, start=known(first.date(), first.timetz()) if is_dated else None)

    return Source(channels, read)


def _heading(column: pd.Series) -> str:
    return column.name if isinstance(column.name, str) else ""


def _is_clock(column: pd.Series) -> bool:
    if column.dtype.kind in "mM":
        return True
    is_headed = TIME_HEADING.search(_heading(column)) or column.dtype.kind == "f"
    return bool(is_headed) and _counts_up(column)


def _counts_up(column: pd.Series) -> bool:
    """As times and row numbers do, and no ECG does."""
    if not is_numeric_dtype(column) or len(values := column.dropna()) < 2:
        return False
    return bool(values.is_monotonic_increasing and values.iloc[-1] > values.iloc[0])


def _is_signal(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column) and not _counts_up(column)


def _times(clock: pd.Series) -> tuple[NDArray[np.float64], Sequence[float]]:
    """The clock's values, and the seconds that one of its units may stand for."""
    filled = clock.ffill().bfill()
    if clock.dtype.kind in "mM":
        return (filled - filled.iloc[0]).dt.total_seconds().to_numpy(), [1]
    stated = sampling.seconds_in(_heading(clock))
    times = filled.to_numpy(np.float64)
    # Times that count up by one may be milliseconds, or only the numbers of the rows.
    if not stated and np.median(np.diff(times)) == 1:
        raise ValueError("its times have no unit, and only count up by one: give its rate with fs=")
    return times, [stated] if stated else list(moments.UNITS)
