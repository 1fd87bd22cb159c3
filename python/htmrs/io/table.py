"""The one reader of delimited text: a table's cells, or the numbers in millions of its rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice, pairwise, repeat
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs.io import cells, moments
from htmrs.io.layout import SAMPLE, TIME_NAME, Layout, filled_rows

# Limits above real use: a day of three leads at 1,000 Hz is about 3 GiB of text.
MAX_FILE_BYTES, MAX_COLUMNS = 4 << 30, 1000
LARGEST = 1e30
"""Larger numbers are no samples or times, and are read as missing. It leaves room in float32."""
# Limits on memory: what is decoded to judge a long file, and what is parsed at a time.
_HEAD_BYTES, _CELLS_AT_ONCE = 1 << 17, 1 << 20
# Short rows are filled up, which must not take far more room than the file.
_MOST_CELLS_A_BYTE, _MOST_STRAY_CELLS = 4, 64
# Up to this many empty rows, or last rows of text, are a matter of layout.
_MOST_PADDING_ROWS = 10
# A zero among this many first characters shows a binary file. Loggers leave some further on.
_TEXT_WITHOUT_NUL = 1024
# Latin-1 stands for every other code page: their digits and separators are the same.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# What loggers write in place of a sample while an electrode is off: a whole row, or its last cell.
_OFF = r"[*(<\[ ]*(?:leads?|electrodes?)[ _-]?(?:off|disconnected)[*)>\]!. ]*"
_LEADS_OFF = re.compile(rf"(?im)^((?:[-+\d][^\n]{{0,200}}?[,;|\t ])?)(?:!+|{_OFF})[ \t]*(?=\r?$)")


class Table:
    """A file of delimited text, with its `layout` judged from the first `head_bytes`.

    `text_columns` gives the cells in those bytes, and `read` the numbers in the whole file.
    `is_short` tells whether the two are the same rows, and `marks_gaps` whether any row that has
    been read says that the leads are off.
    """

    def __init__(self, path: Path, head_bytes: int = _HEAD_BYTES) -> None:
        with path.open("rb") as file:
            head = file.read(head_bytes)
            # Half a character at the end would rule out UTF-8.
            while head[-1:] >= b"\x80" and len(head) < 2 * head_bytes and (more := file.read(4)):
                head += more
            self.is_short = not file.read(1)
        matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=np.inf)
        # Other text is hardly ever valid UTF-8, but for UTF-16, which has zeros.
        utf_8 = (m for m in matches if "utf_8" in m.could_be_from_charset and b"\0" not in head[:9])
        decoded = next(utf_8, None) or matches.best()
        if decoded is None or "\0" in str(decoded)[:_TEXT_WITHOUT_NUL]:
            raise ValueError("it is not text, nor in another format that htmrs reads")
        self.marks_gaps = False
        self._path, self._encoding, self._text = path, decoded.encoding, self._plain(str(decoded))
        with _parser_errors():
            self.layout = Layout.of(self._text)

    def _plain(self, text: str) -> str:
        """With the ASCII minus, and with NaN for what marks the leads as off."""
        text = text.replace("\u2212", "-").replace("\u2013", "-")
        # A search for single letters is many times quicker, and rows of numbers have none of these.
        lower = text.lower() if any(letter in text for letter in "fFdD") else ""
        if "!" in text or "off" in lower or "disconnected" in lower:
            text, marks = _LEADS_OFF.subn(r"\1nan", text)
            self.marks_gaps |= marks > 0
        return text

    def text_columns(self, width: int, *, strict: bool, rows: int | None = None) -> pd.DataFrame:
        """The cells of the first `rows` of data, in `width` columns and indexed by line.

        Cells beyond the last column are dropped or, if `strict`, an error.
        """
        layout = self.layout
        filled = filled_rows(self._text, layout.separator)
        below = (item for item in filled if item[0] >= layout.first_line)
        with _parser_errors():
            data = dict(islice((item for item in below if item[1] != layout.header), rows))
        if data and not self.is_short:
            # The head may end within a row.
            data.popitem()
        if strict and len(data) * width > _MOST_CELLS_A_BYTE * len(self._text):
            raise ValueError(f"it has {width} columns, and its rows fill few of them")
        for line, row in data.items():
            if strict and any(row[width:]):
                raise ValueError(f"line {line} has {len(row)} cells, and the table {width} columns")
            row[width:] = []
            row += [""] * (width - len(row))
        return pd.DataFrame(list(data.values()), list(data), range(width), dtype=str)

    @cached_property
    def head(self) -> pd.DataFrame:
        """The first cells of a table that has a row for each sample."""
        if (width := len(self.layout.pattern)) > MAX_COLUMNS:
            raise ValueError(f"it has {width} columns; expected a row for each sample")
        # Later rows of a lone column could show only its decimal mark.
        is_plain = self.layout.pattern == "n" and "," not in self._text
        return self.text_columns(width, strict=False, rows=SAMPLE if is_plain else None)

    @cached_property
    def pattern(self) -> str:
        """The `cells.kind` of each column. A stopwatch shows moments, and times may be sparse."""

        def kind_of(column: int, typical: str) -> str:
            if column in self._stopwatches:
                return "m"
            if typical == "-" and len(filled := self.head[column][self.head[column] != ""]):
                first, heading = filled.iloc[0], self.layout.headings[column]
                # As many digits as Unix time has.
                is_time = TIME_NAME.match(heading) or "time" in heading.lower() or len(first) > 9
                if (kind := cells.kind(first)) == "m" or (kind == "n" and is_time):
                    return kind
            return typical

        return "".join(kind_of(column, kind) for column, kind in enumerate(self.layout.pattern))

    @cached_property
    def _stopwatches(self) -> set[int]:
        filled = {i: self.head[i][self.head[i] != ""].head(SAMPLE) for i in self.head}
        return {i for i in filled if filled[i].str.match(moments.STOPWATCH).mean() > 0.5}

    @cached_property
    def _decimal(self) -> str:
        """Exports do not group digits, so a comma in a number is its decimal mark."""
        numeric = self.head[[i for i, kind in enumerate(self.pattern) if kind == "n"]]
        text = "".join(numeric.to_numpy().ravel())
        return "," if "," in text and "." not in text else "."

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

    def read(
        self, clocks: Sequence[int], signals: Sequence[int] = ()
    ) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
        """Columns of the whole file, shaped (rows, clocks) and (rows, signals), NaN where empty.

        Moments become seconds, of which only the differences have a meaning.
        """
        spelled = [i for i in clocks if self.pattern[i] == "m" and i not in self._stopwatches]
        dated = {column: moments.Moments(count_zones=True) for column in spelled}
        times, values = [], []
        for rows in self._rows():
            for column in dated:
                dated[column].add(_stripped(rows[column]))
            times.append(self._numbers(rows, [i for i in clocks if i not in dated]))
            values.append(self._numbers(rows, signals).astype(np.float32))
        seconds = np.concatenate(times)
        for column in spelled:
            elapsed = dated.pop(column).resolve(relative=True) - np.datetime64(0, "us")
            seconds = np.insert(seconds, clocks.index(column), elapsed / np.timedelta64(1, "s"), 1)
        return seconds, np.concatenate(values)

    def categories(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """For each row that `read` gives, its cell's place among the column's different cells."""
        codes, names = [], dict[str, int]()
        for rows in self._rows():
            local, found = pd.factorize(rows[column])
            spelled = (f"{x:g}" if isinstance(x, float) else str(x).strip() for x in found)
            codes.append(np.array([*(names.setdefault(x, len(names)) for x in spelled), -1])[local])
        return np.concatenate(codes), list(names)

    def _rows(self) -> Iterator[pd.DataFrame]:
        """The rows of data in pieces, indexed by their lines in the file."""
        if self._path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("it is over 4 GiB of text: save it as EDF or WFDB")
        end = pd.DataFrame()
        for piece, following in pairwise(chain(self._pieces(), [end])):
            rows = piece[~self._is_padding(piece)]
            yield rows.drop(list(self._footer(rows))) if following is end else rows

    def _pieces(self) -> Iterator[pd.DataFrame]:
        layout, width = self.layout, len(self.pattern)
        with self._path.open(encoding=self._encoding, errors="replace") as file, _parser_errors():
            for _ in range(layout.first_line - 1):
                file.readline()
            for piece in pd.read_csv(
                _Narrow(file, layout, self._plain),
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
            padding |= numbers.isin(self.layout.header).to_numpy()
        return padding

    def _footer(self, rows: pd.DataFrame) -> Iterator[int]:
        """The last lines, while they have no digit where the data start with one."""
        first = rows[next(column for column, kind in enumerate(self.pattern) if kind in "mn")]
        for line, cell in first.dropna().tail(_MOST_PADDING_ROWS).astype(str)[::-1].items():
            if any(map(str.isdigit, cell)) or cell.strip().lower() in cells.MISSING:
                return
            yield line

    def _numbers(self, rows: pd.DataFrame, columns: Sequence[int]) -> NDArray[np.float64]:
        values = np.empty((len(rows), len(columns)))
        for place, column in enumerate(columns):
            if pd.api.types.is_numeric_dtype(rows[column]):
                values[:, place] = rows[column]
            elif column in self._stopwatches:
                values[:, place] = moments.stopwatch_seconds(_stripped(rows[column]))
            else:
                text = _stripped(rows[column])
                values[:, place] = cells.numbers(text, self._decimal, self.layout.separator)
        values[np.abs(values) >= LARGEST] = np.nan
        return values


def _stripped(column: pd.Series) -> pd.Series:
    return column.astype(object).fillna("").astype(str).str.strip()


class _Narrow(io.TextIOBase):
    """Gives pandas the `plain` text, and stops at a row that is wider than the table.

    pandas would drop its last numbers, and fill all later rows up to its width.
    """

    def __init__(self, file: io.TextIOBase, layout: Layout, plain: Callable[[str], str]) -> None:
        self._file, self._plain, self._line = file, plain, layout.first_line
        self._separator, self._width = layout.separator, len(layout.pattern)

    def read(self, size: int | None = -1, /) -> str:
        text = self._plain(self._file.read(size) + self._file.readline(_HEAD_BYTES))
        if self._may_be_wide(text):
            self._check(text.split("\n"))
        self._line += text.count("\n")
        return text

    def _may_be_wide(self, text: str) -> bool:
        kept = b"\n \t" if self._separator == " " else b"\n" + self._separator.encode()
        skeleton = text.encode().translate(None, bytes(set(range(256)) - set(kept)))
        if self._separator == " ":
            skeleton = skeleton.replace(b"\t", b" ")
        return self._separator.encode() * self._width in skeleton

    def _check(self, lines: list[str]) -> None:
        if self._separator == " ":
            cuts = np.fromiter(map(len, map(str.split, lines)), int, len(lines)) - 1
        else:
            cuts = np.fromiter(map(str.count, lines, repeat(self._separator)), int, len(lines))
        wide = np.flatnonzero(cuts >= self._width).tolist()
        rows = (lines[i].partition("#")[0] for i in wide)
        if self._separator == " ":
            rows = (" ".join(row.split()) for row in rows)
        for index, row in zip(wide, map(self._cells, rows), strict=True):
            # Words there are remarks, and a row that starts with a word is a title.
            has_more = any(cells.is_number(cell.strip()) for cell in row[self._width :])
            is_data = has_more and cells.kind(row[0].strip()) != "t"
            if is_data or len(row) > self._width + _MOST_STRAY_CELLS:
                raise ValueError(
                    f"line {self._line + index} has {len(row)} cells, "
                    f"and the table {self._width} columns"
                )

    def _cells(self, row: str) -> list[str]:
        if '"' not in row:
            return row.split(self._separator)
        return next(csv.reader([row], delimiter=self._separator, skipinitialspace=True))


@contextmanager
def _parser_errors() -> Iterator[None]:
    try:
        yield
    except (csv.Error, pd.errors.ParserError) as error:
        cause = "a quote is never closed" if "EOF inside" in str(error) else str(error).strip()
        raise ValueError(f"it is not a table: {cause}") from None
