"""The pictures in a file of pages."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from PIL import Image, ImageOps

from htmrs.ecg.paper.page import NoEcgError

MAX_PIXELS = 100_000_000
"""Far more than a phone's camera gives, or a scanner at 600 dpi."""
MAX_PAGES = 20
"""How many pages of a PDF are searched for an ECG."""
# The longer side that a page is read at: an A4 page then has ten pixels in a millimetre.
_SIDE = 3000


def pictures_in(path: Path) -> Iterator[NDArray[np.uint8]]:
    """Each page as an RGB array, shaped (height, width, 3)."""
    if path.suffix.lower() == ".pdf":
        yield from _pdf_pages(path)
    else:
        yield _picture(path)


def _pdf_pages(path: Path) -> Iterator[NDArray[np.uint8]]:
    try:
        with path.open("rb") as file, pypdfium2.PdfDocument(file) as document:
            for number in range(min(len(document), MAX_PAGES)):
                page = document[number]
                if "Made by htmrs" in page.get_textpage().get_text_range():
                    raise NoEcgError("it is a report of htmrs: name the recording itself")
                yield np.array(
                    page.render(_SIDE / max(page.get_size()), rev_byteorder=True).to_numpy()[
                        ..., :3
                    ]
                )
    except pypdfium2.PdfiumError as error:
        raise ValueError(f"the PDF is damaged, or needs a password ({error})") from None


def _picture(path: Path) -> NDArray[np.uint8]:
    too_large = f"a page may have at most {MAX_PIXELS // 10**6} megapixels: scan it at 300 dpi"
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            image: Image.Image = Image.open(file, formats=("PNG", "JPEG", "TIFF", "BMP"))
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.thumbnail((_SIDE, _SIDE), Image.Resampling.BOX, reducing_gap=1)
            return _on_white(ImageOps.exif_transpose(image))
        except Image.DecompressionBombError:
            raise ValueError(too_large) from None
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise ValueError(f"the picture is damaged or cut short ({error})") from None


def _on_white(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode == "F" or image.mode.startswith("I"):
        deep = np.asarray(image, np.float32)
        image = Image.fromarray(deep * np.float32(255 / max(deep.max(), 1e-9)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))
