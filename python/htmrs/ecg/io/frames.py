"""ECGs in a pandas DataFrame or Series."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from htmrs.ecg.recording import MAX_RATE, MIN_RATE
from htmrs.io import moments, sampling
from htmrs.io.channels import Samples, Source
from htmrs.io.long_table import takes_turns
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
        if clock is not None and (found := _times(clock)) and takes_turns(found[0], rows[:, 0]):
            raise ValueError("several signals take turns in its rows: give each a column")
        rate, gaps = _timing(clock, fs)
        samples = with_gaps([channels[i] for i in chosen], rows, gaps, rate)
        first: Any = None if clock is None else clock.iloc[0]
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


def _timing(clock: pd.Series | None, fs: float | None) -> tuple[float, sampling.Gaps]:
    timing = None
    with suppress(*(ValueError,) if fs else ()):
        if clock is not None and (found := _times(clock)):
            times, units = found
            timer = sampling.Timer(units, (MIN_RATE, MAX_RATE), fs)
            timer.add(times, slice(0, len(times)))
            timing = timer.timing
    if timing is None:
        if fs is None:
            raise ValueError("no column or index of times shows its rate: give it with fs=")
        return fs, sampling.Gaps.joined()
    if fs and not timing.agrees_with(fs):
        raise ValueError(
            f"its times show a rate of {timing.fs:g} Hz, not {fs:g}: leave out fs=, or the times"
        )
    return fs or timing.fs, timing.gaps


def _times(clock: pd.Series) -> tuple[NDArray[np.float64], Sequence[float]] | None:
    """The clock's values, and the seconds that one of its units may stand for."""
    filled = clock.ffill().bfill()
    if clock.dtype.kind in "mM":
        return (filled - filled.iloc[0]).dt.total_seconds().to_numpy(), [1]
    times = filled.to_numpy(np.float64)
    if stated := sampling.seconds_in(_heading(clock)):
        return times, [stated]
    # Times that count up by one may be milliseconds, or only the numbers of the rows.
    return None if np.median(np.diff(times)) == 1 else (times, list(moments.UNITS))
