"""Reading pictures from files and folders."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.io.class_folders import PICTURES

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP", "PPM")
# A folder's pictures are held at no more than this, which is ample for any retina.
KEPT_PIXELS = 1 << 17
# White in a 16-bit file.
_DEEP_WHITE = 65_535


@dataclass(frozen=True)
class PictureFolder:
    """The pictures of a folder with one subfolder a class, and the files that were passed over.

    `pictures`, each (height, width), `labels` (n,) and `files` are in the same order.
    """

    pictures: list[NDArray[Any]]
    labels: NDArray[np.str_]
    files: list[Path]
    skipped: list[Path]


def read_picture(path: StrPath, max_pixels: int | None = None) -> NDArray[Any]:
    """Grey levels (height, width) from 0 to 255: uint8, or float32 if the file has over 8 bits.

    It is turned as its EXIF data says. Transparent parts become white, or black if all that is
    opaque is light. A picture with more than `max_pixels` is reduced by a whole factor.
    """
    with Path(path).open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        try:
            grey = _grey(ImageOps.exif_transpose(Image.open(file, formats=_FORMATS)))
        except UnidentifiedImageError:
            raise ValueError(f"{path} is not a PNG, JPEG, BMP, TIFF, GIF or WebP picture") from None
        except (
            OSError,
            ValueError,
            SyntaxError,
            EOFError,
            Image.DecompressionBombError,
            Warning,
        ) as error:
            raise ValueError(f"cannot read the picture {path}: {error}") from None
    if max_pixels and (factor := int((grey.width * grey.height / max_pixels) ** 0.5)) > 1:
        grey = grey.reduce(factor)
    pixels = np.asarray(grey)
    if not np.isfinite(pixels).all():
        raise ValueError(f"the picture {path} holds NaN or infinity")
    return pixels


def read_picture_folder(folder: StrPath, progress: Progress = quietly) -> PictureFolder:
    """Read every picture under each subfolder of `folder`, labelled with that subfolder's name.

    Hidden files and files of other types are passed over. An unreadable picture is an error.
    """
    files, labels, skipped = PICTURES.labelled(folder)
    pictures = [read_picture(file, KEPT_PIXELS) for file in progress(files, "Reading pictures")]
    return PictureFolder(pictures, labels, files, skipped)


def _grey(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow would clip these at 255. Floats usually run to 1, and integers to 16 bits.
        deep = np.asarray(image, np.float32)
        white = max(float(deep.max()), 1 if image.mode == "F" else _DEEP_WHITE)
        return Image.fromarray(deep * np.float32(255 / white))
    if not image.has_transparency_data:
        return image.getchannel("L") if image.mode == "LAB" else image.convert("L")
    grey, alpha = image.convert("RGBA").convert("LA").split()
    opaque = np.asarray(grey)[np.asarray(alpha) > 127]
    light_ink = (
        opaque.size > 0 and opaque.min() > 191 and opaque.size < grey.width * grey.height / 2
    )
    return Image.composite(grey, Image.new("L", grey.size, 0 if light_ink else 255), alpha)
