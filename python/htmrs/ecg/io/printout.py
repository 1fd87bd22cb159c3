"""A picture or a PDF of a printout as a recording."""

from collections.abc import Sequence
from pathlib import Path

from htmrs.ecg.io.leads import asked_for
from htmrs.ecg.paper.page import FS, Page
from htmrs.io.channels import Channel


def read(path: Path, wanted: Sequence[str], layout: str | None, speed: float | None) -> Page:
    try:
        from htmrs.ecg.paper.reading import read_page
    except ModuleNotFoundError as error:
        if error.name not in ("cv2", "pypdfium2"):
            raise
        raise ValueError('pages need OpenCV and PDFium: pip install "htmrs[paper]"') from None
    page = read_page(path, layout, speed)
    if not wanted:
        return page
    return page.only(asked_for([Channel(name, "mV", FS) for name in page.leads or ()], wanted))
