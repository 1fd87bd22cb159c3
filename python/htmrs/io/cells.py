"""What a table's cells hold, and their numbers. A column is indexed by its lines in the file."""

import contextlib
import re
from typing import NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MISSING = {"", "-", "--", "?", "!", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# The start of a date in figures, a date with a month's name, or a time, after any weekday.
_MOMENT = re.compile(
    rf"(?:[a-z]+,? )?(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}(?![\d.])|\d{{4}}-\d\d$|\d{{8}}T\d"
    rf"|(?:\d{{1,4}}[a-z.]*[- ])?{_MONTH},?[- ]\d|\d{{1,2}}:\d\d)",
    re.IGNORECASE,
)
_DECORATION = re.compile(r"[\s'\u2019%$€£¥]")
_NUMBER = re.compile(r"[-+\u2212(]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?[-)]?", re.IGNORECASE)


def is_moment(cell: str) -> bool:
    return _MOMENT.match(cell) is not None


def is_number(cell: str) -> bool:
    return not is_moment(cell) and _NUMBER.fullmatch(_DECORATION.sub("", cell)) is not None


def kind(cell: str) -> str:
    """m for a moment, n for a number, - for a missing value and t for other text."""
    if is_moment(cell):
        return "m"
    return "n" if is_number(cell) else "-" if cell.lower() in MISSING else "t"


def refuse(cells: pd.Series, reason: str) -> NoReturn:
    """Raise an error that names the first of `cells` and its line."""
    raise ValueError(f"line {cells.index[0]}: {cells.iloc[0][:60]!r} {reason}")


def refuse_unless_missing(unread: pd.Series, reason: str) -> None:
    if len(given := unread[~unread.str.lower().isin(MISSING)]):
        refuse(given, reason)


def numbers(cells: pd.Series, decimal: str | None, separator: str) -> NDArray[np.float64]:
    """The column's values, NaN where one is missing. With no `decimal` mark, the cells show it."""
    if decimal == "." or (decimal is None and separator != ";"):
        with contextlib.suppress(ValueError):
            plain = np.asarray(cells.replace("", "nan"), dtype=object).astype(np.float64)
            if not np.isinf(plain).any():
                return plain
    text = cells.str.replace(_DECORATION, "", regex=True).str.replace("\u2212", "-")
    text = text.str.replace(r"^\((.+)\)$|^(\d.*)-$", r"-\1\2", regex=True)
    decimal = decimal or _decimal_mark(text, separator)
    group = "," if decimal == "." else "."
    grouped = text[text.str.contains(group, regex=False)]
    in_groups = rf"[-+]?[1-9]\d{{0,2}}(\{group}\d\d)*(\{group}\d{{3}})+(\{decimal}\d*)?"
    stray = ~grouped.str.fullmatch(in_groups)
    if stray.any():
        refuse(grouped[stray], f"is not a number in a column whose decimal mark is {decimal!r}")
    text = text.str.replace(group, "").str.replace(decimal, ".")
    readable = np.isfinite(pd.to_numeric(text, errors="coerce").astype(float))
    refuse_unless_missing(cells[~readable], "is not a number")
    # Unlike `to_numeric`, this rounds the last digit correctly.
    return np.asarray(text.where(readable, "nan"), dtype=object).astype(np.float64)


def _decimal_mark(text: pd.Series, separator: str) -> str:
    marked = text[text.str.contains("[.,]")]
    # In "1,234" the mark could be either kind. Anywhere else, its place gives it away.
    telling = marked[~marked.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")]
    if len(telling):
        *earlier, last = re.findall("[.,]", telling.iloc[0])
        return {".": ",", ",": "."}[last] if last in earlier else str(last)
    if len(marked) and (separator == ";" or marked.str.contains(",").any()):
        refuse(marked, "could have a decimal mark or a thousands mark: give --decimal . or ,")
    return "."
