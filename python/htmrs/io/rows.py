"""The rows of data in delimited text of any length, a piece at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NoReturn, TextIO

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.io import cells
from htmrs.io.cells import Cells
from htmrs.io.layout import Layout

# Enough rows to judge their times, and few enough to stay in the cache.
_ROWS_AT_ONCE, _MOST_CHARACTERS = 1 << 17, 1 << 24
# This share of a piece at each end is there for the sake of the rest.
_OVERLAP = 1 / 32
_MOST_STRAY_CELLS = 64
# Up to this many empty rows, or last rows of text, are a matter of layout.
_MOST_PADDING_ROWS = 10


@dataclass(frozen=True)
class Column:
    """Some rows' cells. Each has a number, or is empty, or has one of a few different `texts`."""

    values: NDArray[np.float64]
    """NaN where empty. Where there is a text, what must be added to the value of that."""
    codes: NDArray[np.int32]
    """Each row's place in `texts`, or -1. It may be empty if they are."""
    texts: Cells

    def resolved(self, read: Callable[[Cells], NDArray[np.float64]]) -> NDArray[np.float64]:
        """Each row's value, given how to `read` the texts."""
        if not len(self.texts):
            return self.values
        # Adding minus zero changes no number, not even minus zero.
        return np.asarray(self.values + np.append(read(self.texts), -0.0).take(self.codes))

    def only(self, rows: NDArray[np.bool_]) -> "Column":
        if not len(self.texts):
            return Column(self.values[rows], self.codes, self.texts)
        codes = self.codes[rows]
        is_used = np.bincount(codes + 1, minlength=len(self.texts) + 1)[1:] > 0
        renumbered = np.append(is_used.cumsum() - 1, -1).astype(np.int32)
        return Column(self.values[rows], renumbered[codes], self.texts.at(np.flatnonzero(is_used)))


@dataclass(frozen=True)
class Piece:
    """`length` rows. Those before and after its `own` are also in the pieces beside it."""

    columns: Mapping[int, Column]
    length: int
    own: slice


def pieces(
    file: TextIO,
    layout: Layout,
    kinds: Mapping[int, str],
    decimal: str,
    plain: Callable[[str], str],
) -> Iterator[Piece]:
    """The columns that have `kinds`, without the rows that hold no sample.

    A kind is n for numbers, m for moments, s for a stopwatch or t for text. All text is first made
    `plain`.
    """
    first_filled = next(column for column, kind in enumerate(layout.pattern) if kind in "mn")
    first_number = layout.pattern.index("n")
    kinds = {first_filled: layout.pattern[first_filled], first_number: "n", **kinds}
    letters = "".join(kinds.get(column, "-") for column in range(len(layout.pattern)))
    for _ in range(layout.first_line - 1):
        file.readline()
    ahead = file.read(_ROWS_AT_ONCE // 8)
    size = min(_ROWS_AT_ONCE * len(ahead) // (ahead.count("\n") + 1) + 1, _MOST_CHARACTERS)
    text, line, start = b"", layout.first_line, 0
    while True:
        text += plain("".join([ahead, file.read(size), file.readline()])).encode()
        ahead = file.read(1)
        text += b"" if text.endswith(b"\n") else b"\n"
        found = _core.read_table(text, layout.separator, decimal, letters)
        starts, length = found["starts"], len(found["starts"]) - 1
        if found["is_cut"] and (not ahead or len(text) - starts[-1] > _MOST_CHARACTERS):
            raise ValueError("it is not a table: a quote is never closed")
        for offset, count, (first, *beyond) in found["wide"]:
            # Words there are remarks, and a row that starts with a word is a title.
            is_data = any(map(cells.is_number, beyond)) and cells.kind(first) != "t"
            if is_data or count > len(letters) + _MOST_STRAY_CELLS:
                refuse_row(line + offset, count, len(letters))
        columns = {
            column: Column(values, codes, Cells(texts, lines.astype(np.int64) + line))
            for column, (values, codes, texts, lines) in zip(
                sorted(kinds), found["columns"], strict=True
            )
        }
        margin = _OVERLAP * size * bool(ahead)
        edges = (len(text) - np.array([2 * margin, margin])).clip(0).astype(np.uint32)
        resume, stop = starts[:-1].searchsorted(edges).tolist()
        stop = max(stop, start)
        kept = np.ones(length, bool)
        kept[_stray(found["empty"])] = False
        kept[_headers(columns[first_number], layout.header)] = False
        kept[list(_footer(columns[first_filled], kept, stop if ahead else 0))] = False
        if kept.all():
            yield Piece(columns, length, slice(start, stop))
        else:
            columns = {place: column.only(kept) for place, column in columns.items()}
            yield Piece(columns, int(kept.sum()), among(kept, slice(start, stop)))
        if not ahead:
            return
        text, line, start = (
            text[starts[resume] :],
            line + int(found["lines"][resume]),
            stop - resume,
        )


def among(kept: NDArray[np.bool_], rows: slice) -> slice:
    """Where some `rows` lie among those that are `kept`."""
    return slice(int(kept[: rows.start].sum()), int(kept[: rows.stop].sum()))


def refuse_row(line: int, count: int, width: int) -> NoReturn:
    raise ValueError(f"line {line} has {count} cells, and the table {width} columns")


def _stray(empty: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Those of the `empty` rows that are too few in a row to be a gap."""
    streaks = empty - np.arange(len(empty))
    lengths = np.diff(np.flatnonzero(np.diff(streaks, prepend=-1, append=-1)))
    return empty[np.repeat(lengths <= _MOST_PADDING_ROWS, lengths)]


def _headers(column: Column, header: list[str]) -> NDArray[np.intp]:
    """The rows that have the header over again."""
    codes = [code for code, text in enumerate(column.texts) if text in header]
    return np.flatnonzero(np.isin(column.codes, codes) if codes else [])


def _footer(column: Column, kept: NDArray[np.bool_], first: int) -> Iterator[int]:
    """The last rows from `first` on, while they have no digit where the data start with one."""
    if not len(column.texts):
        return
    filled = first + np.flatnonzero(kept[first:] & ~np.isnan(column.values[first:]))
    for row in filled[::-1][:_MOST_PADDING_ROWS].tolist():
        text = column.texts.texts[code] if (code := column.codes[row]) >= 0 else "0"
        if any(map(str.isdigit, text)) or cells.is_missing(text):
            return
        yield row
