"""The columns of a delimited text file with millions of rows."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs.io import cells
from htmrs.io.dates import DATE, Calendar
from htmrs.io.layout import SAMPLE, Layout, filled_rows

MAX_FILE_BYTES = 4 << 30
MAX_COLUMNS = 1000
LARGEST = 1e30
"""Larger numbers are no samples or times, and are read as missing."""
_HEAD_BYTES = 1 << 17
_CELLS_AT_ONCE = 1 << 20
# Up to this many empty rows are a matter of layout; more stand for missing samples.
_MOST_PADDING_ROWS = 10
_LONGEST_FOOTER = 10
_LONGEST_HEADING = 200
_MOST_STRAY_CELLS = 64
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ABSENT = re.compile(r"(?i)\b(nan|na|null)\b")
_STOPWATCH = re.compile(r"^['\[]*(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)['\]]*$")
_DATE_AND_TIME = re.compile(rf"^{DATE}(?:[ ,T]+(\d\d?:.*))?$")
_LEADING_ZERO = re.compile(r"^\s*-0,|,0\d+\s*$", re.MULTILINE)


class Table:
    """A file's layout and first rows. `read` goes through all of it."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("it is over 4 GiB of text: save it as EDF or WFDB")
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        decoded = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1).best()
        if decoded is None:
            raise ValueError("it is neither a WFDB header, EDF, BDF nor text")
        self._path, self._encoding, text = path, decoded.encoding, str(decoded)
        try:
            # A recording may start with a long gap, whose rows are data all the same.
            self._layout = layout = _with_decimal_commas(Layout.of(_ABSENT.sub("0", text)), text)
            # Later rows of a lone column could show only its decimal mark.
            is_plain = layout.pattern == "n" and "," not in text
            enough = layout.first_line + SAMPLE if is_plain else None
            rows = dict(islice(filled_rows(text, layout.separator), enough))
        except csv.Error as error:
            raise ValueError(f"it is not a table ({error})") from None
        width = len(layout.pattern)
        if width > MAX_COLUMNS:
            raise ValueError(f"it has {width} columns; expected a row for each sample")
        self.is_short = path.stat().st_size <= _HEAD_BYTES
        # The head may end within a row.
        whole = list(rows.items())[: None if self.is_short else -1]
        data = {line: row for line, row in whole if line >= layout.first_line}
        padded = [(row + [""] * width)[:width] for row in data.values() if row != layout.header]
        self.head = pd.DataFrame(padded, dtype=str)
        self._stopwatches = {
            i for i in self.head if self.head[i].str.match(_STOPWATCH).mean() > 0.5
        }
        self.pattern = "".join(
            "m" if i in self._stopwatches else layout.pattern[i] for i in range(width)
        )
        self.preamble = "\n".join(text.splitlines()[: layout.first_line - 1])
        self.headings = _headings(layout, text)
        numeric = self.head[[i for i, kind in enumerate(self.pattern) if kind == "n"]].stack()
        # Exports do not group digits, so a comma in a number is its decimal mark.
        has_comma, has_point = (numeric.str.contains(mark, regex=False).any() for mark in ",.")
        self._decimal = "," if has_comma and not has_point else "."
        self._calendars: dict[int, Calendar] = defaultdict(Calendar)

    def has_only_times(self, column: int) -> bool:
        """Whether a column has times of day, with no date."""
        return self.pattern[column] == "m" and bool(self.head[column].str.match(r"\d\d?:").any())

    def has_only_dates(self, column: int) -> bool:
        return self.pattern[column] == "m" and not self.head[column].str.contains(":").any()

    def first_values(self, column: int) -> NDArray[np.float64]:
        """The numbers among a column's first cells."""
        text = self.head[column].str.replace(self._decimal, ".")
        values = np.asarray(pd.to_numeric(text, errors="coerce"), dtype=np.float64)
        return values[np.abs(values) < LARGEST]

    def read(self, columns: Sequence[int]) -> Iterator[NDArray[np.float64]]:
        """The `columns` in pieces shaped (rows, columns), with moments as seconds."""
        end = pd.DataFrame()
        for piece, following in pairwise(chain(self._pieces(), [end])):
            rows = piece[~self._is_padding(piece)]
            if following is end:
                rows = rows.drop(list(self._footer(rows)))
            values = np.column_stack([self._values(rows[column]) for column in columns])
            values[np.abs(values) >= LARGEST] = np.nan
            yield values

    def _pieces(self) -> Iterator[pd.DataFrame]:
        """The rows of data, indexed by their lines in the file."""
        layout, width = self._layout, len(self.pattern)
        with self._path.open(encoding=self._encoding, errors="replace") as file, _open_quotes():
            for _ in range(layout.first_line - 1):
                file.readline()
            for piece in pd.read_csv(
                _Narrow(file, layout.separator, width),
                sep=r"\s+" if layout.separator == " " else layout.separator,
                names=range(width),
                usecols=range(width),
                index_col=False,
                decimal=self._decimal,
                comment="#",
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
                chunksize=_CELLS_AT_ONCE // width,
            ):
                piece.index += layout.first_line
                yield piece

    def _is_padding(self, piece: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows hold no sample: stray empty ones, and the header over again."""
        empty = piece.isna().all(axis=1).to_numpy()
        streaks = np.cumsum(~empty)
        padding: NDArray[np.bool_] = empty & (np.bincount(streaks)[streaks] <= _MOST_PADDING_ROWS)
        numbers = piece[self.pattern.index("n")]
        if not pd.api.types.is_numeric_dtype(numbers):
            padding |= numbers.isin(self._layout.header).to_numpy()
        return padding

    def _footer(self, rows: pd.DataFrame) -> Iterator[int]:
        """The last lines, while they have no digit where the data start with one."""
        first = rows[next(column for column, kind in enumerate(self.pattern) if kind in "mn")]
        for line, cell in first.dropna().tail(_LONGEST_FOOTER).astype(str)[::-1].items():
            if any(map(str.isdigit, cell)) or cell.strip().lower() in cells.MISSING:
                return
            yield line

    def _values(self, column: pd.Series) -> NDArray[np.float64]:
        if pd.api.types.is_numeric_dtype(column):
            return np.asarray(column, dtype=np.float64)
        text = column.fillna("").astype(str).str.strip()
        if column.name in self._stopwatches:
            parts = text.str.replace(",", ".").str.extract(_STOPWATCH).astype(float).fillna({0: 0})
            return np.asarray(parts.to_numpy() @ [3600, 60, 1])
        if self.pattern[column.name] != "m":
            return cells.numbers(text, self._decimal, self._layout.separator)
        dates, times = (part for _, part in text.str.extract(_DATE_AND_TIME).items())
        days = {date: self._calendars[column.name].day(date) for date in dates.dropna().unique()}
        moments = cells.moments(text.where(dates.isna(), times.fillna("00:00")), day_first=None)
        if moments is None:
            raise ValueError(f"line {text.index[0]}: expected a date or a time, got a number")
        seconds = (moments - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        return np.asarray(seconds + 86_400 * dates.map(days).astype(float).fillna(0).to_numpy())


class _Narrow(io.TextIOBase):
    """Stops at a row that is far too wide, since pandas would fill all later ones up to it."""

    def __init__(self, file: io.TextIOBase, separator: str, width: int) -> None:
        self._file, self._width = file, width
        self._separator = None if separator == " " else separator

    def read(self, size: int | None = -1, /) -> str:
        text = self._file.read(size) + self._file.readline(_HEAD_BYTES)
        lines, most = text.split("\n"), self._width + _MOST_STRAY_CELLS
        if max(map(len, lines)) > most:
            rows = (line.partition("#")[0].split(self._separator) for line in lines)
            if (widest := max(map(len, rows))) > most:
                raise ValueError(f"a row has {widest} cells, and the table {self._width} columns")
        return text


@contextmanager
def _open_quotes() -> Iterator[None]:
    try:
        yield
    except pd.errors.ParserError as error:
        cause = "a quote is never closed" if "EOF inside" in str(error) else str(error).strip()
        raise ValueError(f"it is not a table: {cause}") from None


def _with_decimal_commas(layout: Layout, text: str) -> Layout:
    """One column such as `-85,057` looks like two, but for zeros that no whole number has."""
    if layout.separator == "," and layout.pattern == "nn":
        data = "\n".join(text.splitlines()[layout.first_line - 1 :])
        if "." not in data and ",-" not in data and _LEADING_ZERO.search(data):
            return replace(layout, separator=";", pattern="n")
    return layout


def _headings(layout: Layout, text: str) -> list[str]:
    """Each column's name, followed by its cell in any row of units; empty where there is none."""
    width = len(layout.pattern)
    # NumPy writes the header as a comment.
    last_line = text.splitlines()[: layout.first_line - 1][-1:]
    commented = [line.lstrip("# ") for line in last_line if line.startswith("# ")]
    rows = [row for line in commented for _, row in filled_rows(line, layout.separator)]
    if layout.header and not rows:
        rows = layout.above[layout.above.index(layout.header) :]
    fitting = [row for row in rows if len(row) >= width and not any(row[width:])]
    headings = (" ".join(row[column].strip("'") for row in fitting) for column in range(width))
    return [heading.strip()[:_LONGEST_HEADING] for heading in headings]
