"""What a phone's camera, or a poor scanner, does to a page."""

import io

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

# The width of an A4 page on its side, in inches, by which a resolution is reckoned.
_PAGE_INCHES = 11.7


def photograph(
    page: NDArray[np.uint8],
    rng: np.random.Generator,
    *,
    dpi: float = 150,
    tilt: float = 5,
    grey: bool = False,
) -> NDArray[np.uint8]:
    """An RGB `page` lying on a table: in perspective, shadowed, blurred, noisy and saved as JPEG.

    It is turned by up to `tilt` degrees, and its width becomes that of an A4 page at `dpi`.

    Returns:
        An RGB picture shaped (height, width, 3), a little larger than the page.
    """
    factor = dpi * _PAGE_INCHES / page.shape[1]
    small = cv2.resize(page, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    sides = np.array(small.shape[1::-1])
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * sides
    angle = np.radians(rng.uniform(-tilt, tilt))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    seen = (corners + rng.uniform(-0.03, 0.03, (4, 2)) * sides) @ turn
    border = 0.03 * sides.max()
    seen += border - seen.min(axis=0)
    width, height = (seen.max(axis=0) + border).astype(int).tolist()
    view = cv2.getPerspectiveTransform(corners.astype(np.float32), seen.astype(np.float32))
    table = (rng.uniform(50, 190) * np.array([1, 0.85, 0.7])).tolist()
    photo = cv2.warpPerspective(
        small, view, (width, height), flags=cv2.INTER_CUBIC, borderValue=table
    )
    lit = (
        cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.5, 0.9))
        * _light(width, height, rng)[..., None]
    )
    lit += 3 * rng.standard_normal((height, width, 1), np.float32)
    file = io.BytesIO()
    picture = Image.fromarray(lit.clip(0, 255).astype(np.uint8)).convert("L" if grey else "RGB")
    picture.save(file, "JPEG", quality=int(rng.integers(60, 86)))
    return np.asarray(Image.open(file).convert("RGB"))


def _light(width: int, height: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """Uneven light, and the soft edge of a shadow across the page."""
    y, x = np.mgrid[-1:1:96j, -1:1:96j]
    angle = rng.uniform(0, 2 * np.pi)
    beyond = x * np.cos(angle) + y * np.sin(angle) - rng.uniform(-0.5, 0.5)
    shadow = 1 - rng.uniform(0.15, 0.4) * (1 + np.tanh(beyond / 0.06)) / 2
    uneven = 0.9 + 0.05 * (rng.uniform(-1, 1) * x + rng.uniform(-1, 1) * y)
    return np.asarray(cv2.resize((shadow * uneven).astype(np.float32), (width, height)), np.float32)
