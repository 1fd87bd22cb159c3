"""Finding the timestamps and the values in a table."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs.files import StrPath
from htmrs.series import cells

MAX_FILE_BYTES = 256 << 20
# The layout is judged from this many rows.
_SAMPLE = 200
# Where two fit equally well, the earlier wins: a comma may be a decimal mark, a semicolon never is.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_TIME_NAME = re.compile(r"(?i)^(t|ts|ds|epoch.*|unix.*|(date|time)(stamp|time)?([\W_].*)?)$")
_COMMENT = re.compile(r"#(?!N/A|$)|```")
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
        separator = _separator(text)
        names, table = _table(text, separator)
        clock = [_named(time, names)] if time else _time_columns(names, table, value)
        column = _named(value, names) if value else _value_column(names, table, clock)
        values = cells.numbers(table[column], decimal, separator)
        timestamps = None
        if clock:
            joined = table[clock[0]] if len(clock) == 1 else table[clock[0]] + " " + table[clock[1]]
            timestamps = cells.moments(joined, day_first)
        return _oldest_first(Series(names[column] or "value", timestamps, values))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with its line number."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in reader:
        row = list(map(str.strip, row))
        if not any(row) or _COMMENT.match(row[0]):
            continue
        if len(row) == 1 or not cells.MISSING.issuperset(row):
            yield reader.line_num, row


def _is_data(row: list[str]) -> bool:
    return any(map(cells.is_number, row))


def _separator(text: str) -> str:
    fits = {separator: _fit(text, separator) for separator in _SEPARATORS}
    # Gaps and titles sway the counts a little, so any that is near the highest will do.
    enough = max(count for count, _ in fits.values()) / 2
    return max(fits, key=lambda separator: (fits[separator][0] >= enough, fits[separator][1]))


def _fit(text: str, separator: str) -> tuple[int, bool]:
    """How many rows have a number when cut at `separator`, and whether it cuts them cleanly."""
    rows = [row for _, row in islice(_rows(text[: 1 << 20], separator), _SAMPLE)]
    data = [row for row in rows if _is_data(row)]
    # A heading that the separator does not cut shows that those in the data are decimal marks.
    heading = rows[rows.index(data[0]) - 1] if data else []
    cuts = bool(data) and len(data[0]) > 1 and len(heading) > 1
    return len(data), cuts


def _table(text: str, separator: str) -> tuple[list[str], pd.DataFrame]:
    """The columns' names, and the rows of data indexed by line."""
    rows = dict(_rows(text, separator))
    sample = list(islice(rows.items(), _SAMPLE))
    data = [row for _, row in sample if _is_data(row)]
    if not data:
        raise ValueError("found no rows of numbers; expected a CSV file of timestamps and values")
    # A title may hold a date or a number too, but not in the pattern of the data.
    pattern = max(patterns := list(map(_pattern, data)), key=patterns.count)
    start = next(i for i, (_, row) in enumerate(sample) if _pattern(row) == pattern)
    while start and _continues(sample[start - 1][1], pattern):
        start -= 1
    header = max((row for _, row in sample[:start][:-3:-1]), key=_likeness_to_header, default=[])
    rows = {line: row for line, row in islice(rows.items(), start, None) if row != header}
    width = len(header) if len(header) > 1 else len(pattern)
    for line, row in rows.items():
        if any(row[width:]):
            raise ValueError(f"line {line} has {len(row)} cells, and the table has {width} columns")
        row[width:] = []
        row += [""] * (width - len(row))
    table = pd.DataFrame(list(rows.values()), index=list(rows), dtype=str)
    return header + [""] * (width - len(header)), table


def _likeness_to_header(row: list[str]) -> bool:
    """Tells the names from a row of units below them."""
    return len(row) > 1 and any(map(_TIME_NAME.match, row)) and set(_pattern(row)) <= set("t-")


def _pattern(row: list[str]) -> str:
    """A letter for each cell: a moment, a number, missing, or other text."""
    tests: dict[str, Callable[[str], bool]] = {
        "m": cells.is_moment,
        "n": cells.is_number,
        "-": lambda cell: cell.lower() in cells.MISSING,
    }
    return "".join(next((k for k, test in tests.items() if test(cell)), "t") for cell in row)


def _continues(row: list[str], pattern: str) -> bool:
    """Whether a row above the first typical one is data too, with a gap or a mistake in it."""
    own = _pattern(row)
    agrees = any(a == b != "t" and b != "-" for a, b in zip(own, pattern, strict=False))
    return len(own) >= len(pattern) and (agrees or set(own) == {"-"})


def _columns_of(table: pd.DataFrame, test: Callable[[str], bool]) -> list[int]:
    """The columns in which most of the first cells that are present pass the test."""
    samples = (table[column].head(50 * _SAMPLE) for column in table)
    present = (sample[~sample.str.lower().isin(cells.MISSING)].head(_SAMPLE) for sample in samples)
    return [i for i, sample in enumerate(present) if 2 * sum(map(test, sample)) > len(sample)]


def _time_columns(names: list[str], table: pd.DataFrame, value: str | None) -> list[int]:
    """One column of moments, or a date's and a time of day's, or none."""
    found = _columns_of(table, cells.is_moment)
    hours = _columns_of(table, lambda cell: re.match(r"\d\d?:\d\d", cell) is not None)
    dates = [column for column in found if column not in hours]
    if dates and hours and not table[dates[0]].str.contains(":").any():
        return [dates[0], hours[0]]
    named = [i for i, name in enumerate(names) if _TIME_NAME.match(name) and name != value]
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
