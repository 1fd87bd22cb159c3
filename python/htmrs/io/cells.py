"""What a table's cells hold, and their numbers."""

import contextlib
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NoReturn

import numpy as np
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
_BARE_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_NEGATIVE = re.compile(r"^\((.+)\)$|^(\d.*)-$")
# In "1,234" the mark could be either kind. Anywhere else, its place gives it away.
_UNTELLING = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Cells:
    """The `texts` of some of a column's cells, and their `lines` in the file."""

    texts: Sequence[str]
    lines: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    def at(self, places: NDArray[np.intp]) -> "Cells":
        return Cells([self.texts[place] for place in places.tolist()], self.lines[places])

    def refuse(self, place: int, reason: str) -> NoReturn:
        """Raise an error that names one cell and its line."""
        raise ValueError(f"line {self.lines[place]}: {self.texts[place][:60]!r} {reason}")

    def refuse_unless_missing(self, unread: Iterable[int], reason: str) -> None:
        for place in unread:
            if not is_missing(self.texts[place]):
                self.refuse(place, reason)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_moment(cell: str) -> bool:
    return _MOMENT.match(cell) is not None


def is_number(cell: str) -> bool:
    return not is_moment(cell) and _NUMBER.fullmatch(_DECORATION.sub("", cell)) is not None


@lru_cache(1024)
def kind(cell: str) -> str:
    """m for a moment, n for a number, - for a missing value and t for other text."""
    if _BARE_NUMBER.fullmatch(cell):
        return "n"
    if is_moment(cell):
        return "m"
    return "n" if is_number(cell) else "-" if is_missing(cell) else "t"


def numbers(cells: Cells, decimal: str | None, separator: str) -> NDArray[np.float64]:
    """The column's values, NaN where one is missing. With no `decimal` mark, the cells show it."""
    if decimal == "." or (decimal is None and separator != ";"):
        with contextlib.suppress(ValueError):
            plain = np.array([float(cell or "nan") for cell in cells])
            if not np.isinf(plain).any():
                return plain
    bare = (_DECORATION.sub("", cell).replace("\u2212", "-") for cell in cells)
    signed = Cells([_NEGATIVE.sub(_with_minus, cell) for cell in bare], cells.lines)
    decimal = decimal or _decimal_mark(signed, separator)
    group = "," if decimal == "." else "."
    in_groups = re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{group}\d\d)*(\{group}\d{{3}})+(\{decimal}\d*)?")
    for place, cell in enumerate(signed):
        if group in cell and not in_groups.fullmatch(cell):
            signed.refuse(place, f"is not a number in a column whose decimal mark is {decimal!r}")
    values = floats([cell.replace(group, "").replace(decimal, ".") for cell in signed])
    cells.refuse_unless_missing(np.flatnonzero(~np.isfinite(values)).tolist(), "is not a number")
    return values


def floats(cells: Sequence[str]) -> NDArray[np.float64]:
    """NaN for each cell that is not a plain number."""
    with contextlib.suppress(ValueError):
        return np.array(list(map(float, cells)))
    return np.array(list(map(_float, cells)))


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _with_minus(found: re.Match[str]) -> str:
    return f"-{found[1] or found[2]}"


def _decimal_mark(cells: Cells, separator: str) -> str:
    marked = [place for place, cell in enumerate(cells) if "." in cell or "," in cell]
    for cell in (cells.texts[place] for place in marked):
        if not _UNTELLING.fullmatch(cell):
            *earlier, last = re.findall("[.,]", cell)
            return {".": ",", ",": "."}[last] if last in earlier else str(last)
    if marked and (separator == ";" or any("," in cell for cell in cells)):
        advice = "give --decimal . or ,"
        cells.refuse(marked[0], f"could have a decimal mark or a thousands mark: {advice}")
    return "."


def group_mark(cells: Sequence[str]) -> str:
    """The mark of thousands in a column that goes from numbers like 987 to 1,023; else empty."""
    if not all(_UNTELLING.fullmatch(cell) for cell in cells if "." in cell or "," in cell):
        return ""
    # Numbers like 512.333 beside 513 are fractions, unless some lie just past 999.
    marks = set(".,").intersection(cell.lstrip("-+")[1:2] for cell in cells)
    wholes = {cell for cell in cells if cell.lstrip("-+").isdecimal()} if len(marks) == 1 else ()
    lengths = [len(cell.lstrip("-+")) for cell in wholes]
    return marks.pop() if lengths.count(3) > 2 and max(lengths) == 3 else ""


def factorized(cells: Iterable[str]) -> tuple[NDArray[np.intp], list[str]]:
    """Each cell's place among the different cells, and those in their order of appearance."""
    places = dict[str, int]()
    return np.array([places.setdefault(c, len(places)) for c in cells], np.intp), list(places)
