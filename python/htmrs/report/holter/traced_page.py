"""The signal that was traced from a printout, drawn over that printout."""

from collections.abc import Iterator

from htmrs.ecg.paper.page import PIXELS_PER_MM, Page, Tracing
from htmrs.report.document import Block, Picture
from htmrs.report.drawing import Drawing
from htmrs.report.holter.study import Study

# A colour that neither ink nor a grid has, once the page is grey.
_TRACED = "#e6007e"
# The most millimetres that fit under a title, on a page that lies on its side.
_WIDEST, _HIGHEST = 270, 165


def traced_page(study: Study) -> Iterator[Block]:
    if isinstance(page := study.recording, Page):
        for tracing in page.tracings:
            yield _picture(tracing, f"Page {tracing.number}" if page.tracings[1:] else "The page")


def _picture(page: Tracing, name: str) -> Picture:
    rows, columns = page.picture.shape
    scale = min(1 / PIXELS_PER_MM, _WIDEST / columns, _HIGHEST / rows)
    drawing = Drawing(columns * scale, rows * scale)
    # Paled, so that the lines show on it.
    drawing.image(page.picture // 2 + 128, 0, 0, drawing.width, drawing.height)
    for lead, points in page.traces:
        x, y = (points.T + 0.5) * scale
        drawing.line(x, y, _TRACED, 0.18)
        drawing.text(x[0] + 10, min(y.mean() + 5, drawing.height - 1), lead, _TRACED, size=2.8)
    return Picture(
        drawing,
        f"{name}, and what was traced from it",
        "The coloured lines and names are what was read: they should match the print. The page "
        "has been flattened, and its margins cut away.",
    )
