"""The one reader of delimited text: a table's cells, or the numbers in millions of its rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
from numpy.typing import NDArray

from htmrs.io import cells, moments
from htmrs.io.layout import SAMPLE, TIME_NAME, Layout, filled_rows, plain_cells
from htmrs.io.rows import Column, Piece, among, pieces, refuse_row

# Limits above real use: a day of three leads at 1,000 Hz is about 3 GiB of text.
MAX_FILE_BYTES, MAX_COLUMNS = 4 << 30, 1000
LARGEST = 1e30
"""Larger numbers are no samples or times, and are read as missing. It leaves room in float32."""
# What is decoded to judge a long file.
_HEAD_BYTES = 1 << 17
# Short rows are filled up, which must not take far more room than the file.
_MOST_CELLS_A_BYTE = 4
# A zero among this many first characters shows a binary file. Loggers leave some further on.
_TEXT_WITHOUT_NUL = 1024
# Latin-1 stands for every other code page: their digits and separators are the same.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# What loggers write in place of a sample while an electrode is off: a whole row, or its last cell.
_OFF = r"[*(<\[ ]*(?:leads?|electrodes?)[ _-]?(?:off|disconnected)[*)>\]!. ]*"
_LEADS_OFF = re.compile(rf"(?im)^((?:[-+\d][^\n]{{0,200}}?[,;|\t ])?)(?:!+|{_OFF})[ \t]*(?=\r?$)")
_PARAGRAPH = re.compile(r"(?s).{1,4096}[^\n]*\n?")
_TIME_OF_DAY, _NO_FRACTION = re.compile(r"\d\d?:"), re.compile(r"^(\d+)[.,]0*$")
_EPOCH, _MICROSECOND = np.datetime64(0, "us"), np.timedelta64(1, "us")


@dataclass(frozen=True)
class Block:
    """The numbers in some rows. Those before and after its `own` are in other blocks too."""

    times: NDArray[np.float64]
    """Shaped (rows, clocks). Moments are seconds, of which only the differences have a meaning."""
    values: NDArray[np.float32]
    """Shaped (rows, signals)."""
    own: slice

    @staticmethod
    def joined(blocks: Iterable["Block"]) -> "Block":
        times, values = zip(*((b.times[b.own], b.values[b.own]) for b in blocks), strict=True)
        return Block(np.concatenate(times), np.concatenate(values), slice(0, sum(map(len, times))))

    def after(self, earlier: "Block") -> "Block":
        """With the own rows of the block before."""
        count, own = earlier.own.stop - earlier.own.start, self.own
        both = Block.joined([earlier, replace(self, own=slice(None))])
        return replace(both, own=slice(count + own.start, count + own.stop))

    def only(self, rows: NDArray[np.bool_]) -> "Block":
        return Block(self.times[rows], self.values[rows], among(rows, self.own))


class Table:
    """A file of delimited text, with its `layout` judged from the first `head_bytes`.

    `text_columns` gives the cells in those bytes, and `blocks` the numbers in the whole file.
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
        self.marks_gaps, self._first_values = False, dict[int, NDArray[np.float64]]()
        self._path, self._encoding, self._text = path, decoded.encoding, self._plain(str(decoded))
        with _parser_errors():
            self.layout = Layout.of(self._text)

    def _plain(self, text: str) -> str:
        """With no byte order mark, the ASCII minus, and NaN for what marks the leads as off."""
        text = text.replace("\ufeff", "").replace("\u2212", "-").replace("\u2013", "-")
        if not _may_mark_leads_off(text):
            return text
        # The pattern is slow, and marks come in runs, so that most paragraphs can be spared it.
        paragraphs = _PARAGRAPH.findall(text)
        for place, paragraph in enumerate(paragraphs):
            if _may_mark_leads_off(paragraph):
                paragraphs[place], marks = _LEADS_OFF.subn(lambda mark: mark[1] + "nan", paragraph)
                self.marks_gaps |= marks > 0
        return "".join(paragraphs)

    def text_columns(
        self, width: int, *, strict: bool, rows: int | None = None
    ) -> tuple[list[int], list[list[str]]]:
        """The lines of the first `rows` of data, and their cells in `width` columns.

        Cells beyond the last column are dropped or, if `strict`, an error.
        """
        layout = self.layout
        done, found, rest = (0, [], self._text) if rows else self._plain_rows(width)
        lines = list(range(layout.first_line, done + 1))
        with _parser_errors():
            for count, row in filled_rows(rest, layout.separator):
                if (line := done + count) < layout.first_line or row == layout.header:
                    continue
                if len(row) != width:
                    if strict and len(found) > _MOST_CELLS_A_BYTE * len(self._text):
                        raise ValueError(f"it has {width} columns, and its rows fill few of them")
                    if strict and any(row[width:]):
                        refuse_row(line, len(row), width)
                    row = row[:width] + [""] * (width - len(row))
                found += row
                lines.append(line)
                if len(lines) == rows:
                    break
        if not self.is_short:
            # The head may end within a row.
            del lines[-1:], found[-width:]
        return lines, [found[column::width] for column in range(width)]

    def _plain_rows(self, width: int) -> tuple[int, list[str], str]:
        """How many lines can be read quickly, their cells, and the text that is left."""
        text, above = self._text, self.layout.first_line - 1
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        data = text.split("\n", above)[-1]
        end = data.rstrip("\n").rfind("\n") + 1
        if found := plain_cells(data[:end], self.layout, width):
            return above + len(found) // width, found, data[end:]
        return 0, [], text

    @cached_property
    def head(self) -> list[list[str]]:
        """The first cells of each column, in a table that has a row for each sample."""
        if (width := len(self.layout.pattern)) > MAX_COLUMNS:
            raise ValueError(f"it has {width} columns; expected a row for each sample")
        # Later rows of a lone column could show only its decimal mark.
        is_plain = self.layout.pattern == "n" and "," not in self._text
        return self.text_columns(width, strict=False, rows=SAMPLE if is_plain else None)[1]

    @cached_property
    def pattern(self) -> str:
        """The `cells.kind` of each column. A stopwatch shows moments, and times may be sparse."""

        def kind_of(column: int, typical: str) -> str:
            if column in self._stopwatches:
                return "m"
            if typical == "-" and (first := next(filter(None, self.head[column]), "")):
                heading = self.layout.headings[column]
                # As many digits as Unix time has.
                is_time = TIME_NAME.match(heading) or "time" in heading.lower() or len(first) > 9
                if (kind := cells.kind(first)) == "m" or (kind == "n" and is_time):
                    return kind
            return typical

        return "".join(kind_of(column, kind) for column, kind in enumerate(self.layout.pattern))

    @cached_property
    def _stopwatches(self) -> set[int]:
        filled = (list(islice(filter(None, column), SAMPLE)) for column in self.head)
        shown = ([bool(moments.STOPWATCH.match(cell)) for cell in column] for column in filled)
        return {column for column, found in enumerate(shown) if 2 * sum(found) > len(found)}

    @cached_property
    def _decimal(self) -> str:
        """Few exports group digits, so a comma in a number is its decimal mark as a rule."""
        columns = [self.head[i] for i, kind in enumerate(self.pattern) if kind == "n"]
        if group := next(filter(None, map(cells.group_mark, columns)), ""):
            return "," if group == "." else "."
        text = "".join(map("".join, columns))
        return "," if "," in text and "." not in text else "."

    @cached_property
    def _has_fractions(self) -> list[bool]:
        return [self._decimal in "".join(column) for column in self.head]

    def has_only_times(self, column: int) -> bool:
        """Whether a column has times of day, with no date."""
        return self.pattern[column] == "m" and any(map(_TIME_OF_DAY.match, self.head[column]))

    def has_only_dates(self, column: int) -> bool:
        return self.pattern[column] == "m" and ":" not in "".join(self.head[column])

    def first_values(self, column: int) -> NDArray[np.float64]:
        """The numbers among a column's first cells."""
        if column not in self._first_values:
            filled: Iterator[str] = filter(None, self.head[column])
            if self._decimal == ",":
                filled = (cell.replace(".", "").replace(",", ".") for cell in filled)
            values = cells.floats(list(filled))
            self._first_values[column] = values[np.abs(values) < LARGEST]
        return self._first_values[column]

    def blocks(self, clocks: Sequence[int], signals: Sequence[int] = ()) -> Iterator[Block]:
        """Columns of the whole file, in blocks of a bounded size, with NaN where they are empty."""
        kinds = {column: "m" if self.pattern[column] == "m" else "n" for column in clocks}
        kinds |= dict.fromkeys(signals, "n") | dict.fromkeys(self._stopwatches & {*clocks}, "s")
        dated = {column: moments.Moments(relative=True) for column in kinds}

        def numbers(piece: Piece, column: int) -> NDArray[np.float64]:
            found = piece.columns[column]
            if kinds[column] == "n":
                return self._numbers(column, found)
            if kinds[column] == "s":
                return found.resolved(lambda c: np.rint(1e6 * moments.stopwatch_seconds(c))) / 1e6
            return found.resolved(lambda c: (dated[column].read(c) - _EPOCH) / _MICROSECOND) / 1e6

        for piece in self._pieces(kinds):
            times = np.empty((piece.length, len(clocks)), order="F")
            values = np.empty((piece.length, len(signals)), np.float32)
            for array, columns in ((times, clocks), (values, signals)):
                for place, column in enumerate(columns):
                    array[:, place] = numbers(piece, column)
            yield Block(times, values, piece.own)

    def categories(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """For each row of the `blocks`, its cell's place among the column's different cells."""
        codes, names = [], dict[str, int]()

        def code_of(texts: cells.Cells) -> NDArray[np.float64]:
            spelled = (_NO_FRACTION.sub(r"\1", text) for text in texts)
            return np.array([names.setdefault(name, len(names)) for name in spelled], float)

        for piece in self._pieces({column: "t"}):
            found = piece.columns[column].resolved(code_of)[piece.own]
            codes.append(np.fmax(found, -1).astype(np.intp))
        return np.concatenate(codes), list(names)

    def _pieces(self, kinds: Mapping[int, str]) -> Iterator[Piece]:
        if self._path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("it is over 4 GiB of text: save it as EDF or WFDB")
        layout = replace(self.layout, pattern=self.pattern)
        kinds = {**dict.fromkeys(self._stopwatches, "s"), **kinds}
        with self._path.open(encoding=self._encoding, errors="replace") as file:
            yield from pieces(file, layout, kinds, self._decimal, self._plain)

    def _numbers(self, place: int, column: Column) -> NDArray[np.float64]:
        read = partial(cells.numbers, decimal=self._decimal, separator=self.layout.separator)
        values = column.resolved(read)
        if not -LARGEST < values.min(initial=0) <= values.max(initial=0) < LARGEST:
            return np.where(np.abs(values) < LARGEST, values, np.nan)
        # Whole numbers have no minus zero, which would change a recording's fingerprint.
        return values if self._has_fractions[place] else values + 0.0


def _may_mark_leads_off(text: str) -> bool:
    # A search for single letters is many times quicker, and rows of numbers have none of these.
    lower = text.lower() if "d" in text or "D" in text else ""
    is_off = ("lead" in lower or "electrode" in lower) and ("off" in lower or "disc" in lower)
    return is_off or "!" in text


@contextmanager
def _parser_errors() -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise ValueError(f"it is not a table: {error}") from None
