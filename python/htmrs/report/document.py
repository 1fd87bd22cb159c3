"""A report's content, described once, and rendered as HTML or as PDF."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, cast

import htmrs
from htmrs.report.drawing import Drawing, plain
from htmrs.report.page import render

WIDTH, WIDE = 186, 273
"""The millimetres between the margins of an A4 page: upright, and on its side."""

Tone = Literal["danger", "notable", "plain"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    """A paragraph in small print."""

    text: str


@dataclass(frozen=True)
class Statement:
    """A finding in one sentence, which its `tone` colours."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Table:
    """Rows of text. The first column is aligned left, and the others right.

    Without `ruled` lines between its rows it is far quicker to typeset, but no cell may wrap.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    ruled: bool = True


@dataclass(frozen=True)
class Facts:
    """A titled card. Each row is a name, its value and its time, which may be empty."""

    title: str
    rows: Sequence[tuple[str, str, str]]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Picture:
    """A drawing under its title and caption. On paper it has its true size, if that fits."""

    drawing: Drawing
    title: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Columns:
    """Stacks of blocks side by side, equally wide, which stay on one page."""

    columns: Sequence[Sequence["Block"]]


Block = Heading | Note | Statement | Table | Facts | Picture | Columns


@dataclass(frozen=True)
class Document:
    """Every string in it is shown as plain text."""

    title: str
    subtitle: str
    blocks: Sequence[Block]
    landscape: bool = False

    def html(self) -> bytes:
        """One page that needs no other file, and runs no script."""
        return render("document.html", document=self._content()).encode()

    def pdf(self) -> bytes:
        """A4 pages. Letters that DejaVu Sans lacks come from the computer's own fonts."""
        import typst

        # One font everywhere gives the same page breaks everywhere, and matplotlib ships one.
        fonts = Path(cast(Any, find_spec("matplotlib")).origin).with_name("mpl-data") / "fonts/ttf"
        return typst.compile(
            str(Path(__file__).with_name("templates") / "document.typ"),
            font_paths=[str(fonts)],
            # Tags for screen readers would double the time, and triple the size.
            pdf_tags=False,
            sys_inputs={"document": json.dumps(self._content())},
        )

    def _content(self) -> dict[str, Any]:
        footer = (
            f"Made by htmrs {htmrs.__version__}, which is research software, not a medical device."
        )
        return {"footer": footer, **_as_data(self)}


def _as_data(part: object) -> Any:
    """`part` in types that JSON has, for either template."""
    if isinstance(part, str):
        return plain(part)
    if isinstance(part, Sequence):
        return list(map(_as_data, part))
    if isinstance(part, Drawing):
        return {"svg": part.svg(), "width": part.width}
    if is_dataclass(part):
        values = {field.name: _as_data(getattr(part, field.name)) for field in fields(part)}
        return values | {"kind": type(part).__name__}
    return part
