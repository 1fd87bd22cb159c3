"""A picture or a PDF of a printout as a recording, and that recording as a WFDB record."""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from htmrs.ecg.io import wfdb_plain
from htmrs.ecg.io.leads import asked_for
from htmrs.ecg.paper.page import FS, Page
from htmrs.io.channels import Channel

NEEDS_EXTRA = 'pages need OpenCV and PDFium: pip install "htmrs[paper]"'
TRACED = {"header": ".hea", "signal": ".dat"}
"""The suffix of each file of the record that keeps a page's signal."""
_ENDING, _COMMENT = "_traced", "Traced from a printout by htmrs."


def can_read_pages() -> bool:
    return all(map(find_spec, ("cv2", "pypdfium2")))


def require_extra() -> None:
    if not can_read_pages():
        raise ValueError(NEEDS_EXTRA)


def read(path: Path, wanted: Sequence[str], layout: str | None, speed: float | None) -> Page:
    require_extra()
    from htmrs.ecg.paper.reading import read_page

    page = read_page(path, layout, speed)
    if not wanted:
        return page
    return page.only(asked_for([Channel(name, "mV", FS) for name in page.leads or ()], wanted))


def record_name(name: str) -> str:
    """For the page `name`: not that of a record beside it, and only in letters that WFDB allows."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    # Names that differ only in other letters must stay apart.
    mark = "" if plain == name else f"_{hashlib.sha256(os.fsencode(name)).hexdigest()[:6]}"
    return f"{plain}{mark}{_ENDING}"


def as_record(page: Page, name: str) -> dict[str, bytes]:
    """The content of each of the `TRACED` files. What is not printed is missing samples."""
    comments = [_COMMENT, *page.notes]
    files = wfdb_plain.encoded(record_name(name), page.signal, FS, page.leads or (), comments)
    return dict(zip(TRACED, files, strict=True))


def is_traced(file: Path) -> bool:
    """Whether the file is part of a record that `as_record` made."""
    header = file.with_suffix(TRACED["header"])
    with suppress(OSError):
        if file.stem.endswith(_ENDING) and file.suffix in TRACED.values() and header.is_file():
            return _COMMENT.encode() in header.read_bytes()
    return False
