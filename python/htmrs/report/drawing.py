"""Drawing in millimetres, as SVG. Importing matplotlib would take longer than a whole report."""

import base64
import io
from html import escape
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs import _core

INK, ACCENT, MUTED = "#1d2733", "#1f6fb2", "#9aa5b1"
GREY, RULE = "#55616e", "#d9dee4"

# Paths are whole steps of 0.05 mm, about a dot of a laser printer.
_STEPS_A_MM = 20
# A line keeps its highest and lowest point in each such width.
_COLUMN_MM = 0.2


def plain(text: object, most: int | None = None) -> str:
    """`text` on one line, without control characters, and cut to at `most` so many."""
    shown = str(text)
    if not shown.isprintable():
        # Some scripts are spelled with the two joiners.
        shown = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in shown)
    return shown if most is None or len(shown) <= most else shown[: most - 1] + "…"


class Drawing:
    """A picture of `width` by `height` millimetres. As on a page, y grows downwards."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._parts: list[str] = []

    def svg(self) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:g} {self.height:g}" '
            f'font-family="DejaVu Sans" stroke-linejoin="round">{"".join(self._parts)}</svg>'
        )

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str = INK, width: float = 0.2, opacity: float = 1
    ) -> None:
        """A line through points from left to right, broken where `y` is NaN."""
        points = _thinned(np.asarray(x, float), np.asarray(y, float).clip(-1, self.height + 1))
        known = np.flatnonzero(~np.isnan(points[:, 1]))
        pieces = np.split(_steps(points[known]), np.flatnonzero(np.diff(known) > 1) + 1)
        path = "".join(
            _filled("M{} {}l0 0 ", piece[:1]) + _filled("{} {} ", np.diff(piece, axis=0))[:-1]
            for piece in pieces
        )
        self._stroke(path.replace(" -", "-"), colour, width, opacity)

    def rules(
        self,
        x: ArrayLike,
        y: ArrayLike,
        right: ArrayLike = 0,
        down: ArrayLike = 0,
        colour: str = RULE,
        width: float = 0.15,
    ) -> None:
        """Straight lines from (`x`, `y`) that go so far `right` and `down`."""
        self._stroke(_filled("M{} {}l{} {}", _rows(x, y, right, down)), colour, width)

    def boxes(
        self,
        x: ArrayLike,
        y: ArrayLike,
        width: ArrayLike,
        height: ArrayLike,
        colour: str,
        opacity: float = 1,
    ) -> None:
        """Filled rectangles, whose top left corners are (`x`, `y`)."""
        rows = _rows(x, y, width, height)
        rows = rows[rows[:, 2:].all(axis=1)]
        path = _filled("M{} {}h{}v{}h{}z", np.column_stack([rows, -rows[:, 2]]))
        self._path(path, f'fill="{colour}" fill-opacity="{opacity:g}"')

    def text(
        self,
        x: float,
        y: float,
        text: str,
        colour: str = GREY,
        *,
        size: float = 2.4,
        anchor: Literal["start", "middle", "end"] = "start",
        bold: bool = False,
    ) -> None:
        """One line of `text`, whose baseline is at `y`."""
        style = f'font-size="{size:g}" fill="{colour}" text-anchor="{anchor}"'
        style += ' font-weight="bold"' * bold
        self._parts.append(f'<text x="{x:.2f}" y="{y:.2f}" {style}>{escape(plain(text))}</text>')

    def image(
        self, pixels: NDArray[np.uint8], x: float, y: float, width: float, height: float
    ) -> None:
        """Grey or RGB `pixels`, shaped (rows, columns) or (rows, columns, 3), fitted to a box."""
        from PIL import Image

        Image.fromarray(pixels).save(file := io.BytesIO(), format="jpeg", quality=85)
        source = "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
        place = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}"'
        self._parts.append(f'<image {place} href="{source}"/>')

    def _stroke(self, path: str, colour: str, width: float, opacity: float = 1) -> None:
        style = f'stroke-width="{width * _STEPS_A_MM:g}" stroke-opacity="{opacity:g}"'
        self._path(path, f'fill="none" stroke="{colour}" {style}')

    def _path(self, path: str, style: str) -> None:
        if path:
            self._parts.append(f'<path transform="scale({1 / _STEPS_A_MM})" {style} d="{path}"/>')


def _steps(millimetres: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.rint(millimetres * _STEPS_A_MM).astype(np.int64)


def _rows(*columns: ArrayLike) -> NDArray[np.int64]:
    rows = np.column_stack(np.broadcast_arrays(*columns)).astype(float)
    return _steps(rows[~np.isnan(rows).any(axis=1)])


def _filled(template: str, rows: NDArray[np.int64]) -> str:
    """The `template` for each of the `rows`, with its numbers in place of the braces."""
    first, *rest = template.split("{}")
    columns = ((column, 0) for column in np.ascontiguousarray(rows.T, np.float64))
    fields = [first, *(field for pair in zip(columns, rest, strict=True) for field in pair)]
    return _core.format_rows(len(rows), fields).decode()


def _thinned(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    """The points that show, in order. No peak is lost, however narrow."""
    each = int(_COLUMN_MM * (len(x) - 1) / (x[-1] - x[0])) if len(x) > 2 else 0
    if each > 2:
        columns = np.append(y, np.full(-len(y) % each, y[-1])).reshape(-1, each)
        shown, starts = np.zeros(len(y), bool), each * np.arange(len(columns))
        shown[starts + columns.argmin(axis=1)] = shown[starts + columns.argmax(axis=1)] = True
        kept = np.flatnonzero(shown)
        x, y = x[kept], y[kept]
    return np.column_stack([x, y])
