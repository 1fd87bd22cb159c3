"""How a table of delimited text is laid out: its separator, its header and where its data start."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from htmrs.io import cells

# The layout is judged from this many rows.
SAMPLE = 200
# Limits that keep a file of endless lines quick to judge.
_MOST_CHARACTERS, _LONGEST_HEADING = 1 << 20, 200
_MOST_LEFT_OUT = 64
# Where two fit equally well, the earlier wins: a comma may be a decimal mark, a semicolon never is.
_SEPARATORS = ("\t", ";", "|", ",", " ")
TIME_NAME = re.compile(r"(?i)^(t|ts|ds|epoch.*|unix.*|(date|time)(stamp|time)?([\W_].*)?)$")
_GROUPED = re.compile(r"\D*[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:,\d\d)*(?:,\d{3})+\.\d*)\D*")
_COMMENT = re.compile(r"#(?!N/A|$)|```")
_SETTING = re.compile(r"[:=] ?\d")
# NaN, NA or null. A pattern that starts with a letter is searched for many times faster.
_ABSENT = re.compile(r"[Nn](?<!\w.)(?i:an?|ull)\b")
# Printable ASCII, but for what starts a quotation or a comment.
_PLAIN_CHARACTERS = bytes(range(32, 127)).translate(None, b'"#`')
_LEADING_ZERO = re.compile(r"(?m)^ *-0,|^ *-?\d{1,6},0\d+ *$")


@dataclass(frozen=True)
class Layout:
    separator: str
    preamble: str
    """The text above the data: titles, the header and any row of units."""
    header: list[str]
    headings: list[str]
    """Each column's name, followed by its cell in any row of units; empty where there is none."""
    first_line: int
    pattern: str
    """What a typical row holds: the `cells.kind` of each cell."""

    @staticmethod
    def of(text: str) -> "Layout":
        """Judge the layout from the first rows of `text`."""
        lines = io.StringIO(text[:_MOST_CHARACTERS], newline=None).readlines()
        text = "".join(lines)
        text = "".join(map(_gaps_as_zeros, lines)) if _ABSENT.search(text) else text
        separator = _separator(text)
        sample = list(islice(filled_rows(text, separator), SAMPLE))
        data = [row for _, row in sample if _is_data(row)]
        if not data:
            raise ValueError("found no rows of numbers; expected a table such as a CSV file")
        # A title may hold a date or a number too, but not in the pattern of the data.
        pattern = Counter(map(_pattern, data)).most_common(1)[0][0]
        start = next(i for i, (_, row) in enumerate(sample) if _pattern(row) == pattern)
        while start and _continues(sample[start - 1][1], pattern):
            start -= 1
        above = [row for _, row in sample[:start]]
        header = max(above[:-3:-1], key=_likeness_to_header, default=[])
        first_line = sample[start][0]
        preamble = "".join(lines[: first_line - 1]).removesuffix("\n")
        is_two = separator == "," and pattern == "nn" and not _likeness_to_header(header)
        if is_two and _has_decimal_commas("".join(lines[first_line - 1 :])):
            separator, pattern = ";", "n"
        titles = above[above.index(header) :] if header else []
        # NumPy writes the header as a comment.
        if (last_line := preamble.rpartition("\n")[2]).startswith("# "):
            titles = [row for _, row in filled_rows(last_line.lstrip("# "), separator)] or titles
        # A setting such as `Rate: 250` names no column, though it may have as many words as a row.
        if separator == " " or len(pattern) == 1:
            titles = [row for row in titles if not _SETTING.search(" ".join(row))]
        # Rows may leave out the last columns, as long as those are empty.
        if titles and separator != " " and set(_pattern(titles[0])) == {"t"} and len(pattern) > 1:
            pattern = pattern.ljust(min(len(titles[0]), len(pattern) + _MOST_LEFT_OUT), "-")
        headings = _headings(titles, len(pattern))
        return Layout(separator, preamble, header, headings, first_line, pattern)


def filled_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with its line number."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in reader:
        row = list(map(str.strip, row))
        if separator == " " and row and not row[-1]:
            row.pop()
        # Most rows start with a number or a time, which settles it.
        if (row and row[0][-1:].isdigit() and row[0][0] not in "#`") or _is_filled(row):
            yield reader.line_num, row


def plain_cells(text: str, layout: Layout, width: int) -> list[str] | None:
    """The cells of some whole lines, if each is a row of data that only needs cutting.

    That is many times quicker than `filled_rows`, which must read any others.
    """
    separator, count = layout.separator, text.count("\n")
    inner = _PLAIN_CHARACTERS.replace(separator.encode(), b"")
    if text.encode().translate(None, inner) != f"{separator * (width - 1)}\n".encode() * count:
        return None
    joined = separator + text.replace("\n", separator)
    if " " in text and (f"{separator} " in joined or f" {separator}" in joined):
        return None
    found = joined.split(separator)[1:-1]
    if len(text) > (most := csv.field_size_limit()) and max(map(len, found)) > most:
        return None
    return found if {*cells.MISSING, *layout.header[:1]}.isdisjoint(found[::width]) else None


def _is_filled(row: list[str]) -> bool:
    is_blank = not any(row) or _COMMENT.match(row[0])
    return not is_blank and (len(row) == 1 or not cells.MISSING.issuperset(row))


def _gaps_as_zeros(line: str) -> str:
    """A table may start with a long gap, whose rows are data all the same. A header has words."""
    filled = _ABSENT.sub("0", line)
    return filled if re.search(r"\b\d", line) or not re.search(r"[^\W\d]", filled) else line


def _has_decimal_commas(data: str) -> bool:
    """One column such as `-85,057` looks like two, but for zeros that no whole number has."""
    return "." not in data and ",-" not in data and _LEADING_ZERO.search(data) is not None


def _headings(titles: list[list[str]], width: int) -> list[str]:
    fitting = [row for row in titles if len(row) >= width and not any(row[width:])]
    headings = (" ".join(row[column].strip("'") for row in fitting) for column in range(width))
    return [heading.strip()[:_LONGEST_HEADING] for heading in headings]


def _is_data(row: list[str]) -> bool:
    return "n" in map(cells.kind, row)


def _separator(text: str) -> str:
    # Of those that cut nothing, only the first can win.
    unused = [separator for separator in _SEPARATORS if separator not in text][1:]
    if len(rivals := [each for each in _SEPARATORS if each not in unused]) == 1:
        return rivals[0]
    fits = {each: _fit(text, each) for each in rivals}
    # Gaps and titles sway the counts a little, so any that is near the highest will do.
    enough = max(count for count, _ in fits.values()) / 2
    return max(fits, key=lambda separator: (fits[separator][0] >= enough, fits[separator][1]))


def _fit(text: str, separator: str) -> tuple[int, bool]:
    """How many rows have a number when cut at `separator`, and whether it cuts them cleanly."""
    rows = [row for _, row in islice(filled_rows(text, separator), SAMPLE)]
    data = [row for row in rows if _is_data(row)]
    # A heading that the separator does not cut shows that those in the data are decimal marks.
    heading = rows[rows.index(data[0]) - 1] if data else []
    titled = len(heading) <= 1 and not (separator == "," and any(map(_is_several_numbers, data)))
    return len(data), bool(data) and len(data[0]) > 1 and not titled


def _is_several_numbers(row: list[str]) -> bool:
    """Whether the cells have decimal points, and cannot be one number that commas have cut."""
    whole = ",".join(row)
    return all(map(cells.is_number, row)) and "." in whole and not _GROUPED.fullmatch(whole)


def _likeness_to_header(row: list[str]) -> bool:
    """Tells the names from a row of units below them."""
    return len(row) > 1 and any(map(TIME_NAME.match, row)) and set(_pattern(row)) <= set("t-")


def _pattern(row: list[str]) -> str:
    return "".join(map(cells.kind, row))


def _continues(row: list[str], pattern: str) -> bool:
    """Whether a row above the first typical one is data too, with a gap or a mistake in it."""
    kinds = _pattern(row)
    agrees = any(a == b != "t" and b != "-" for a, b in zip(kinds, pattern, strict=False))
    return len(kinds) >= len(pattern) and (agrees or set(kinds) == {"-"})
