"""Columns of text as numbers or as moments. A column is indexed by its lines in the file."""

import contextlib
import re
import warnings
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}

# 20240131, with or without a time.
_COMPACT = r"(?:19|20)\d{6}(?:\d{4}|\d{6})?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# The start of a date in figures, a date with a month's name, or a time, after any weekday.
_MOMENT = re.compile(
    rf"(?:[a-z]+,? )?(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}(?![\d.])|\d{{4}}-\d\d$|\d{{8}}T\d"
    rf"|(?:\d{{1,4}}[a-z.]*[- ])?{_MONTH},?[- ]\d|\d{{1,2}}:\d\d)",
    re.IGNORECASE,
)
# A time's end, and the zone after it.
_ZONE = re.compile(
    r"(:\d\d(?:\.\d+)?(?: ?[ap]m)?)(?: ?(?:z|utc|gmt|\(?[a-z]{1,3}[sde]t\)?|[+-][\d:]{1,5})){1,3}$",
    re.IGNORECASE | re.MULTILINE,
)
_BARE_TIME = re.compile(r"^(?=\d\d?:\d\d)", re.MULTILINE)
_DECORATION = re.compile(r"[\s'\u2019%$€£¥]")
_NUMBER = re.compile(r"[-+\u2212(]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?[-)]?", re.IGNORECASE)
# Numbers in a column of times, by their size: a spreadsheet's days, or Unix time.
_CLOCKS = [
    (2e4, 8e4, "1899-12-30", 86_400e6),
    *((1e8 * scale, 1e10 * scale, "1970-01-01", 1e6 / scale) for scale in (1, 1e3, 1e6, 1e9)),
]


def is_moment(cell: str) -> bool:
    return _MOMENT.match(cell) is not None


def is_number(cell: str) -> bool:
    return not is_moment(cell) and _NUMBER.fullmatch(_DECORATION.sub("", cell)) is not None


def _refuse(cells: pd.Series, reason: str) -> NoReturn:
    raise ValueError(f"line {cells.index[0]}: {cells.iloc[0][:60]!r} {reason}")


def _refuse_unread(cells: pd.Series, unread: Any, reason: str) -> None:
    given = cells[unread][~cells[unread].str.lower().isin(MISSING)]
    if len(given):
        _refuse(given, reason)


def numbers(cells: pd.Series, decimal: str | None, separator: str) -> NDArray[np.float64]:
    """The column's values, NaN where one is missing."""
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
        _refuse(grouped[stray], f"is not a number in a column whose decimal mark is {decimal!r}")
    text = text.str.replace(group, "").str.replace(decimal, ".")
    readable = np.isfinite(pd.to_numeric(text, errors="coerce").astype(float))
    _refuse_unread(cells, ~readable, "is not a number")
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
        _refuse(marked, "could have a decimal mark or a thousands mark: give --decimal . or ,")
    return "."


def moments(cells: pd.Series, day_first: bool | None) -> NDArray[np.datetime64] | None:
    """The column's moments on their own clock, or None if it only counts rows."""
    first = next((cell for cell in cells if cell.lower() not in MISSING), "")
    if is_number(first) and not re.fullmatch(_COMPACT, first):
        return _from_numbers(numbers(cells.str.replace(",", "."), ".", ","))
    # One pass over all the text is much quicker than one for each cell.
    lines = "\n".join(cells.str.replace("\n", " ").tolist())
    lines = _ZONE.sub(r"\1", lines)
    text = pd.Series(_BARE_TIME.sub("1970-01-01 ", lines).split("\n"), cells.index)
    parsed = _parsed(text, "ISO8601")
    if parsed.isna().any():
        parsed = parsed.fillna(_spelled(text[parsed.isna()], day_first))
    _refuse_unread(cells, parsed.isna(), "is not a date or a time")
    return np.asarray(parsed.to_numpy("datetime64[us]"))


def _spelled(text: pd.Series, day_first: bool | None) -> pd.Series:
    """Moments in any spelling but ISO's."""
    parts = text.str.extract(r"^(?:[A-Za-z]+,? )?(\d\d?)([-/.])(\d\d?)\2\d\d").dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if day_first is None:
        day_first = bool((first > 12).any() or (parts[1] == ".").any())
        if not day_first and (second <= 12).all() and (first != second).any():
            reason = "could have the day or the month first: give --day-first or --month-first"
            _refuse(text[parts.index[first != second]], reason)
    # pandas would swap day and month in just these rows.
    if (impossible := (second if day_first else first) > 12).any():
        order = "day" if day_first else "month"
        _refuse(text[parts.index[impossible]], f"does not have the {order} first")
    # The first row's spelling usually fits all, and is much quicker than guessing for each.
    parsed = _parsed(text, None, day_first)
    return parsed.fillna(_parsed(text[parsed.isna()], "mixed", day_first))


def _parsed(text: pd.Series, spelling: str | None, day_first: bool = False) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        try:
            parsed = pd.to_datetime(text, format=spelling, dayfirst=day_first, errors="coerce")
        except ValueError:
            _refuse(text, "and the times below it have zones that cannot be read")
    return parsed.dt.tz_localize(None).dt.as_unit("us")


def _from_numbers(counts: NDArray[np.float64]) -> NDArray[np.datetime64] | None:
    for low, high, epoch, microseconds in _CLOCKS:
        if low <= np.nanmin(counts) and np.nanmax(counts) < high:
            # A spreadsheet's fractions of a day are off by up to a few milliseconds.
            step = 1e6 if microseconds > 1e6 else 1
            elapsed = np.round(counts * microseconds / step) * step
            return np.asarray(np.datetime64(epoch, "us") + elapsed.astype("timedelta64[us]"))
    return None
