"""The pages of a PDF: as pictures, and as the lines that they are drawn with."""

import ctypes
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from pypdfium2 import raw

from htmrs.ecg.paper.page import MAX_PAGES, Line, NoEcgError, Scan

# A trace has at least ten points a second, and no page needs more than 1,000 in each of 16 leads.
_FEWEST_POINTS, _MOST_POINTS = 25, 200_000


def pdf_pages(path: Path, side: int) -> Iterator[Scan]:
    """Each page, with `side` pixels along its longer side."""
    try:
        with path.open("rb") as file, pypdfium2.PdfDocument(file) as document:
            for number in range(min(len(document), MAX_PAGES)):
                page = document[number]
                if "Made by htmrs" in (text := page.get_textpage().get_text_range()):
                    raise NoEcgError("it is a report of htmrs: name the recording itself")
                bitmap = page.render(side / max(page.get_size()), rev_byteorder=True)
                to_page = bitmap.get_posconv(page).to_page
                corner, right, down = (
                    np.array(to_page(*at)) for at in ((0, 0), (side, 0), (0, side))
                )
                to_pixels = side * np.linalg.inv([right - corner, down - corner])
                lines = [(line - corner) @ to_pixels - 0.5 for line in _lines(page)]
                yield Scan(
                    np.array(bitmap.to_numpy()[..., :3]), lines, text, number + 1, len(document)
                )
    except pypdfium2.PdfiumError as error:
        raise ValueError(f"the PDF is damaged, or needs a password ({error})") from None


def _lines(page: pypdfium2.PdfPage) -> Iterator[Line]:
    """The long paths of straight segments, in the page's own coordinates."""
    left = _MOST_POINTS
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        if not _FEWEST_POINTS <= (count := raw.FPDFPath_CountSegments(path)) <= left:
            continue
        left -= count
        points, kinds = _segments(path.raw, count)
        if raw.FPDF_SEGMENT_BEZIERTO in kinds:
            continue
        holder = path
        while holder is not None:
            matrix = np.reshape(holder.get_matrix().get(), (3, 2))
            points, holder = points @ matrix[:2] + matrix[2], holder.container
        moved = np.diff(points, axis=0, prepend=np.nan).any(axis=1)
        lifts = np.flatnonzero((kinds == raw.FPDF_SEGMENT_MOVETO)[moved])
        yield from (line for line in np.split(points[moved], lifts) if len(line) >= _FEWEST_POINTS)


def _segments(path: object, count: int) -> tuple[Line, NDArray[np.int64]]:
    x, y, rows = ctypes.c_float(), ctypes.c_float(), []
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        rows.append((x.value, y.value, raw.FPDFPathSegment_GetType(segment)))
    table = np.array(rows)
    return table[:, :2], table[:, 2].astype(np.int64)
