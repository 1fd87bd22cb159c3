"""Finding the timestamps and the values in a table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.io import cells, moments
from htmrs.io.channels import Channel, find, listed
from htmrs.io.errors import naming
from htmrs.io.layout import SAMPLE, TIME_NAME
from htmrs.io.table import Table

MAX_FILE_BYTES = 256 << 20
"""A limit on memory, since every cell is held as text: some eight million rows."""
# 20240131, with or without a time.
_COMPACT_DATE = re.compile(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?")
_INDEX_NAME = re.compile(r"(?i)^(|#|id|index|row|no\.?|unnamed: 0)$")
_FLAG_NAME = re.compile(r"(?i)label|anomal|flag")
_SOURCE_NAME = re.compile(
    r"(?i)^(id|(host|server|node|pod|instance|computer|machine|device|sensor|station|metric|series)"
    r"([ _.-]?(id|name))?)$"
)
_ANY = "*"
# Real tables have a few rows missing or doubled.
_MOSTLY = 0.9
# Streams lie apart if a step from one to another is this many times a step within one. A column
# that only grades the values does not reach that with so few grades.
_APART, _FEW = 10, 8
_NO_TIME = pd.Timedelta(0)


@dataclass(frozen=True)
class Series:
    """A stream, oldest row first. A slice of it is a `Series` too.

    `name` is the heading of the values. `values` and `timestamps` are shaped (rows,), with NaN and
    NaT where a cell is empty. `timestamps` are local times in microseconds, or None with no clock.
    """

    name: str
    timestamps: NDArray[np.datetime64] | None
    values: NDArray[np.float64]

    def __getitem__(self, rows: slice) -> "Series":
        timestamps = None if self.timestamps is None else self.timestamps[rows]
        return Series(self.name, timestamps, self.values[rows])


def read(
    path: StrPath,
    *,
    time: str | None = None,
    value: str | None = None,
    where: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
) -> Series:
    """Read a table of delimited text as a `Series`. The options settle what the file leaves open.

    `time` and `value` are columns, by name or by number from 1. `where` keeps the rows that
    have some text in some columns, as in {"host": "web1"}; "*" takes all of a column's texts as
    one stream. `day_first` says how to read 01/02/2024, and `decimal` ("." or ",") how to read
    1,234. A cell that is ambiguous or unreadable raises a `ValueError` that names its line, and so
    does a table of several streams.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = Path(folder, "load.csv")
    ...     _ = file.write_text("Time;Load\\n30.01.2024 09:00;1,5\\n31.01.2024 09:00;2,25\\n")
    ...     load = read(file)
    >>> load.name, load.values.tolist(), str(load.timestamps[0])
    ('Load', [1.5, 2.25], '2024-01-30T09:00:00.000000')
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', got {decimal!r}")
    with naming(path):
        file = Table(Path(path), MAX_FILE_BYTES)
        if not file.is_short:
            raise ValueError("it is over 256 MiB: split it, and resume from saved state")
        header = file.layout.header
        width = len(header) if len(header) > 1 else len(file.layout.pattern)
        names = header + [""] * (width - len(header))
        lines, columns = file.text_columns(width, strict=True)
        table = pd.DataFrame(dict(enumerate(columns)), np.array(lines, np.int64), dtype=object)
        conditions = {_named(name, names): text for name, text in (where or {}).items()}
        for key, text in conditions.items():
            table = table if text == _ANY else _rows_where(table, key, text)
        clock = [_named(time, names)] if time else _time_columns(names, table, value)
        column = _named(value, names) if value else _value_column(names, table, clock)
        values = cells.numbers(_cells(table[column]), decimal, file.layout.separator)
        timestamps = _timestamps(table[clock], day_first) if clock else None
        series = Series(names[column] or "value", timestamps, values)
        others = table.drop(columns=[*clock, column, *conditions], errors="ignore")
        _check_one_stream(series, others, names)
        return _oldest_first(series)


def _rows_where(table: pd.DataFrame, column: int, text: str) -> pd.DataFrame:
    if (rows := table[table[column] == text]).empty:
        raise ValueError(f"no row has {text!r} in that column, only {_some(table[column])}")
    return rows


def _some(column: pd.Series) -> str:
    distinct = column.unique()
    return ", ".join(cell[:40] for cell in distinct[:5]) + ", ..." * (len(distinct) > 5)


def _check_one_stream(series: Series, others: pd.DataFrame, names: list[str]) -> None:
    """Refuse a table in which another column tells several streams apart, such as two hosts'."""
    for column, keys in others.items():
        if _tells_streams_apart(keys, names[column], series):
            name = names[column] or column + 1
            raise ValueError(
                f"it holds a stream for each of {_some(keys)}: "
                f"choose one with --where {name}={keys.iloc[0][:40]}, "
                f'or join them with --where "{name}={_ANY}"'
            )


def _tells_streams_apart(keys: pd.Series, name: str, series: Series) -> bool:
    codes, kinds = pd.factorize(keys)
    if not 1 < (count := len(kinds)) <= len(keys) / 2:
        return False
    # Streams that are sampled in turn: the same names come round and round.
    again = (codes[count:] == codes[:-count]) & (codes[count:] != codes[count - 1 : -1])
    in_turn = again.mean() > _MOSTLY and not cells.is_number(kinds[0])
    is_mixed = in_turn or (count <= _FEW and _lie_apart(series.values, codes))
    if series.timestamps is None:
        # The names of weekdays and of months come round too.
        return bool(_SOURCE_NAME.match(name) or (is_mixed and count not in (7, 12)))
    times = pd.Series(series.timestamps)
    spans = times.groupby(codes).agg(["min", "max"]).sort_values("min")
    if not (spans["max"].shift() > spans["min"]).any():
        return False
    # Times occur twice in the table, or start again, yet not within one key's rows.
    together, apart = _disorder(times.diff()), _disorder(times.groupby(codes).diff())
    untangles = together >= count - 1 and apart <= (1 - _MOSTLY) * together
    quickly = count * times.diff().abs().median() < pd.Timedelta(days=1)
    return bool(_SOURCE_NAME.match(name) or untangles or (is_mixed and quickly))


def _lie_apart(values: NDArray[np.float64], codes: NDArray[np.intp]) -> bool:
    """Whether the values keep jumping to another level and back, just as their key does."""
    changes, rows = np.diff(codes, prepend=codes[0]) != 0, pd.Series(values)
    across, within = rows.diff().abs()[changes], rows.groupby(codes).diff().abs()[changes]
    return bool(changes.mean() > 1 / 4 and across.median() > _APART * within.median() > 0)


def _disorder(steps: pd.Series) -> int:
    """How many steps in time stand still, or go against the others."""
    back, still, forth = (
        int(s.sum()) for s in (steps < _NO_TIME, steps == _NO_TIME, steps > _NO_TIME)
    )
    return still + min(back, forth)


def _timestamps(clock: pd.DataFrame, day_first: bool | None) -> NDArray[np.datetime64] | None:
    """The moments in one column or two, or None if they only count rows."""
    text = clock.iloc[:, 0] if clock.shape[1] == 1 else clock.iloc[:, 0] + " " + clock.iloc[:, 1]
    first = next((cell for cell in text if cell.lower() not in cells.MISSING), "")
    if cells.is_number(first) and not _COMPACT_DATE.fullmatch(first):
        return moments.from_counts(cells.numbers(_cells(text.str.replace(",", ".")), ".", ","))
    return moments.Moments(day_first).read(_cells(text))


def _cells(column: pd.Series) -> cells.Cells:
    return cells.Cells(column.tolist(), column.index.to_numpy())


def _columns_of(table: pd.DataFrame, test: Callable[[str], bool]) -> list[int]:
    """The columns in which most of the first cells that are present pass the test."""
    samples = (table[column].head(50 * SAMPLE) for column in table)
    present = (sample[~sample.str.lower().isin(cells.MISSING)].head(SAMPLE) for sample in samples)
    return [i for i, sample in enumerate(present) if 2 * sum(map(test, sample)) > len(sample)]


def _time_columns(names: list[str], table: pd.DataFrame, value: str | None) -> list[int]:
    """One column of moments, or a date's and a time of day's, or none."""
    found = _columns_of(table, cells.is_moment)
    hours = _columns_of(table, lambda cell: re.match(r"\d\d?:\d\d", cell) is not None)
    dates = [column for column in found if column not in hours]
    if dates and hours and not table[dates[0]].str.contains(":").any():
        return [dates[0], hours[0]]
    named = [i for i, name in enumerate(names) if TIME_NAME.match(name) and name != value]
    if found or len(names) == 1:
        return ([column for column in found if column in named] or found)[:1]
    return named[:1] or ([0] if len(names) == 2 and not any(names) and not value else [])


def _value_column(names: list[str], table: pd.DataFrame, clock: list[int]) -> int:
    found = [column for column in _columns_of(table, cells.is_number) if column not in clock]
    # A table may also number its rows or their source, or flag some of them.
    measured = [column for column in found if not _is_bookkeeping(names[column], table[column])]
    for likely in (found, measured):
        if len(likely) == 1:
            return likely[0]
    if not found:
        raise ValueError("found no column of values beside the timestamps")
    choices = ", ".join(names[column] or str(column + 1) for column in found)
    raise ValueError(f"several columns hold numbers ({choices}): choose one with --value")


def _is_bookkeeping(name: str, column: pd.Series) -> bool:
    flag = _FLAG_NAME.search(name) and column.isin(["0", "1", "0.0", "1.0", ""]).all()
    return bool(flag or _INDEX_NAME.match(name) or _SOURCE_NAME.match(name))


def _named(wanted: str, names: list[str]) -> int:
    columns = [Channel(name, "") for name in names]
    if (found := names.index(wanted) if wanted in names else find(wanted, columns)) is None:
        raise ValueError(f"it has no column {wanted!r}; its columns are {listed(columns)}")
    return found


def _oldest_first(series: Series) -> Series:
    """Clocks do step back now and then, so rows keep their order unless all of it is reversed."""
    if series.timestamps is None:
        return series
    steps = np.diff(series.timestamps[~np.isnat(series.timestamps)]).astype(np.int64)
    back, forth = int((steps < 0).sum()), int((steps > 0).sum())
    if min(back, forth) > max(2, len(steps) // 10):
        raise ValueError("its rows are not in order of time: sort them")
    return series[::-1] if back > forth else series
