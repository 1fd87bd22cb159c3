"""Self-contained HTML pages: templates with autoescape, and figures as embedded images."""

import base64
import io
import warnings
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

import htmrs

INK, ACCENT, MUTED = "#1d2733", "#1f6fb2", "#9aa5b1"


def new_figure(width: float, height: float) -> Figure:
    """A figure, in inches, that pyplot does not know of: it needs no display and no closing."""
    return Figure((width, height), layout="constrained")


def literal(text: object) -> str:
    """`text` as a short label that matplotlib will not read as mathematics."""
    shown = "".join(c if c.isprintable() else " " for c in str(text))
    return (shown if len(shown) <= 24 else shown[:23] + "…").replace("$", r"\$")


def render(template: str, **values: Any) -> str:
    """A page from `templates/`. The filter `image` makes a figure or a picture an img source."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("htmrs.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["image"] = _data_url
    return environment.get_template(template).render(version=htmrs.__version__, **values)


def _data_url(picture: Figure | NDArray[Any]) -> str:
    png = io.BytesIO()
    if isinstance(picture, Figure):
        with warnings.catch_warnings():
            # The page repeats each label as text, so a glyph that the font lacks loses nothing.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            # Cropping draws the figure twice, and one laid out by hand has nothing to crop.
            crop = "tight" if picture.get_layout_engine() else None
            picture.savefig(png, format="png", dpi=130, bbox_inches=crop)
    else:
        Image.fromarray(np.clip(picture, 0, 255).astype(np.uint8)).save(png, format="png")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
