"""Ways to damage dark-on-white pictures, shaped (n, height, width) and of dtype uint8."""

import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Grey = NDArray[np.uint8]
_WHITE = 255


def speckle(pictures: Grey, share: float, rng: np.random.Generator) -> Grey:
    """A copy of `pictures` (n, height, width) with `share`, 0 to 1, of the pixels a random grey."""
    hit = rng.random(pictures.shape, np.float32) < share
    return np.where(hit, rng.integers(0, 256, pictures.shape, np.uint8), pictures)


def hide(pictures: Grey, share: float, rng: np.random.Generator) -> Grey:
    """A copy of `pictures` (n, height, width), each with a white rectangle somewhere.

    It has the picture's proportions and `share`, from 0 to 1, of its area.
    """
    sides = np.array(pictures.shape[1:])
    size, hidden = np.rint(sides * share**0.5).astype(int), pictures.copy()
    for picture, (top, left) in zip(
        hidden, rng.integers(sides - size + 1, size=(len(hidden), 2)), strict=True
    ):
        picture[top : top + size[0], left : left + size[1]] = _WHITE
    return hidden


def grain(pictures: Grey, deviation: float, rng: np.random.Generator) -> Grey:
    """A copy of `pictures` (n, height, width) with Gaussian noise of `deviation` grey levels."""
    noisy = pictures + deviation * rng.standard_normal(pictures.shape, np.float32)
    return np.rint(noisy).clip(0, _WHITE).astype(np.uint8)


def compress(pictures: Grey, quality: int) -> Grey:
    """A copy of `pictures` (n, height, width) that went through JPEG at `quality`, 0 to 100."""

    def through_jpeg(image: Image.Image) -> Image.Image:
        image.save(file := io.BytesIO(), "JPEG", quality=quality)
        return Image.open(file)

    return _each(pictures, through_jpeg)


def tilt(pictures: Grey, degrees: float, rng: np.random.Generator) -> Grey:
    """A copy of `pictures` (n, height, width), each turned by `degrees` one way or the other."""
    return _each(
        pictures,
        lambda image: image.rotate(
            degrees * rng.choice([-1, 1]), Image.Resampling.BICUBIC, fillcolor=_WHITE
        ),
    )


def _each(pictures: Grey, change: Callable[[Image.Image], Image.Image]) -> Grey:
    return np.stack([np.asarray(change(Image.fromarray(picture))) for picture in pictures])
