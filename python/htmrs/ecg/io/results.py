"""The names of the files that htmrs writes about a recording, and telling them from recordings."""

import re
from contextlib import suppress
from pathlib import Path

from htmrs.io.kinds import TEXT_SUFFIXES

RESULTS = {
    "annotations": ".beats",
    "table": ".beats.csv",
    "rhythms": ".rhythms",
    "report": ".report.html",
    "pdf": ".report.pdf",
}
"""The ending of each kind of file that labelling a recording may write."""
ENDINGS = tuple(RESULTS.values())
JOURNAL, EXPORT = ".review", ".reviewed"
EXPORTS = {
    "annotations": EXPORT,
    "table": f"{EXPORT}.csv",
    "model": f"{EXPORT}.htmrs",
    "rhythms": f"{EXPORT}.rhythms",
    "report": f"{EXPORT}.html",
}
COLUMNS = ("sample", "time_s", "label", "rr_s")
"""The first of a table of beats."""

# SQLite keeps the second beside the journal while it writes.
_OF_A_REVIEW = (JOURNAL, f"{JOURNAL}-journal", *EXPORTS.values())


def is_result(file: Path) -> bool:
    """Whether htmrs wrote this, perhaps under another name or before a spreadsheet saved it."""
    # A recording may be a CSV of any name, so a table goes by its header.
    if file.suffix.lower() not in TEXT_SUFFIXES:
        return file.name.endswith((*ENDINGS, *_OF_A_REVIEW))
    with suppress(OSError):
        if file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as table:
                return tuple(re.findall(r"\w+", table.readline(100))[: len(COLUMNS)]) == COLUMNS
    return False


def export_of(file: Path) -> Path:
    """The exported annotations, if `file` is any of a review's files; else `file`."""
    endings = filter(file.name.endswith, _OF_A_REVIEW)
    return next((file.with_name(file.name.removesuffix(end) + EXPORT) for end in endings), file)
