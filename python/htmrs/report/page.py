"""Self-contained HTML pages: templates with autoescape, and figures as embedded images."""

import base64
import io
import warnings
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
from numpy.typing import NDArray

import htmrs
from htmrs.report.drawing import plain

# matplotlib is slow to import, and the report on an ECG does without it.
if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> "Figure":
    """A figure, in inches, that pyplot does not know of: it needs no display and no closing."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def literal(text: object) -> str:
    """`text` as a short label that matplotlib will not read as mathematics."""
    return plain(text, 24).replace("$", r"\$")


def render(template: str, **values: Any) -> str:
    """A page from `templates/`. The filter `image` makes a figure or a picture an img source."""
    return _environment().get_template(template).render(version=htmrs.__version__, **values)


@cache
def _environment() -> jinja2.Environment:
    """It keeps the templates, which take longer to compile than a strip takes to label."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("htmrs.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["image"] = _data_url
    return environment


def _data_url(picture: "Figure | NDArray[Any]") -> str:
    from PIL import Image

    png = io.BytesIO()
    if not isinstance(picture, np.ndarray):
        with warnings.catch_warnings():
            # The page repeats each label as text, so a glyph that the font lacks loses nothing.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            picture.savefig(png, format="png", dpi=130, bbox_inches="tight")
    else:
        Image.fromarray(np.clip(picture, 0, 255).astype(np.uint8)).save(png, format="png")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
