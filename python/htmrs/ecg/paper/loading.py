"""The pictures in a file of pages."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from htmrs.ecg.paper.page import MAX_PAGES, Scan
from htmrs.ecg.paper.pdf import pdf_pages

MAX_PIXELS = 100_000_000
"""Far more than a phone's camera gives, or a scanner at 600 dpi."""
# The longer side that a page is read at: an A4 page then has ten pixels in a millimetre.
_SIDE = 3000


def scans_in(path: Path) -> Iterator[Scan]:
    if path.suffix.lower() == ".pdf":
        yield from pdf_pages(path, _SIDE)
    else:
        yield (first := _picture(path, 1))
        yield from (_picture(path, number) for number in range(2, min(first.total, MAX_PAGES) + 1))


def _picture(path: Path, number: int) -> Scan:
    too_large = f"a page may have at most {MAX_PIXELS // 10**6} megapixels: scan it at 300 dpi"
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            image: Image.Image = Image.open(file, formats=("PNG", "JPEG", "TIFF", "BMP"))
            # The further frames of other formats are previews or an animation.
            total = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            image.seek(number - 1)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.thumbnail((_SIDE, _SIDE), Image.Resampling.BOX, reducing_gap=1)
            return Scan(_on_white(ImageOps.exif_transpose(image)), number=number, total=total)
        except Image.DecompressionBombError:
            raise ValueError(too_large) from None
        except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError) as error:
            raise ValueError(f"the picture is damaged or cut short ({error})") from None


def _on_white(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode == "F" or image.mode.startswith("I"):
        deep = np.asarray(image, np.float32)
        image = Image.fromarray(deep * np.float32(255 / max(deep.max(), 1e-9)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))
