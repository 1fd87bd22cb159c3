"""Finding the timestamps and the values in a table."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.io import cells
from htmrs.io.layout import SAMPLE, TIME_NAME, Layout, filled_rows

MAX_FILE_BYTES = 256 << 20
# Short rows are filled up, which must not take far more room than the file.
_MOST_CELLS_A_CHARACTER = 4
_INDEX_NAME = re.compile(r"(?i)^(|#|id|index|row|no\.?|unnamed: 0)$")


@dataclass(frozen=True)
class Series:
    """A stream, oldest row first. Missing values are NaN."""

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
    day_first: bool | None = None,
    decimal: str | None = None,
) -> Series:
    """Read a table of delimited text. The options settle what the file leaves open.

    `time` and `value` are columns, by name or by number from 1.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', got {decimal!r}")
    with Path(path).open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    try:
        if len(content) > MAX_FILE_BYTES:
            raise ValueError("it is over 256 MiB: split it, and resume from saved state")
        text = str(charset_normalizer.from_bytes(content).best() or "")
        shape = Layout.of(text)
        names, table = _table(text, shape)
        clock = [_named(time, names)] if time else _time_columns(names, table, value)
        column = _named(value, names) if value else _value_column(names, table, clock)
        values = cells.numbers(table[column], decimal, shape.separator)
        timestamps = None
        if clock:
            joined = table[clock[0]] if len(clock) == 1 else table[clock[0]] + " " + table[clock[1]]
            timestamps = cells.moments(joined, day_first)
        return _oldest_first(Series(names[column] or "value", timestamps, values))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _table(text: str, shape: Layout) -> tuple[list[str], pd.DataFrame]:
    """The columns' names, and the rows of data indexed by line."""
    header = shape.header
    below = (item for item in filled_rows(text, shape.separator) if item[0] >= shape.first_line)
    rows = {line: row for line, row in below if row != header}
    width = len(header) if len(header) > 1 else len(shape.pattern)
    if len(rows) * width > _MOST_CELLS_A_CHARACTER * len(text):
        raise ValueError(f"it has {width} columns, and its rows fill few of them")
    for line, row in rows.items():
        if any(row[width:]):
            raise ValueError(f"line {line} has {len(row)} cells, and the table has {width} columns")
        row[width:] = []
        row += [""] * (width - len(row))
    table = pd.DataFrame(list(rows.values()), index=list(rows), dtype=str)
    return header + [""] * (width - len(header)), table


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
    for likely in (
        found,
        [column for column in found if names[column].lower() == "value"],
        [column for column in found if not _INDEX_NAME.match(names[column])],
    ):
        if len(likely) == 1:
            return likely[0]
    if not found:
        raise ValueError("found no column of values beside the timestamps")
    choices = ", ".join(names[column] or str(column + 1) for column in found)
    raise ValueError(f"several columns hold numbers ({choices}): choose one with --value")


def _named(wanted: str, names: list[str]) -> int:
    for spellings in (names, [name.lower() for name in names]):
        if matches := [i for i, name in enumerate(spellings) if name in (wanted, wanted.lower())]:
            return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    choices = ", ".join(name or str(i) for i, name in enumerate(names, 1))
    raise ValueError(f"it has no column {wanted!r}; its columns are {choices}")


def _oldest_first(series: Series) -> Series:
    """Clocks do step back now and then, so rows keep their order unless all of it is reversed."""
    if series.timestamps is None:
        return series
    steps = np.diff(series.timestamps[~np.isnat(series.timestamps)]).astype(np.int64)
    back, forth = int((steps < 0).sum()), int((steps > 0).sum())
    if min(back, forth) > max(2, len(steps) // 10):
        raise ValueError("its rows are not in order of time: sort them")
    return series[::-1] if back > forth else series
