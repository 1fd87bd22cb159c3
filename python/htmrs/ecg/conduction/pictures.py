"""Beats drawn as pictures."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from htmrs.ecg.features.windows import RATE

# As the `pictures` protocol draws them.
HEIGHT, WIDTH = 96, 120
ZERO_ROW = 53
PIXELS_PER_MILLIVOLT = 21

# Pillow does not smooth lines, so they are drawn larger and then reduced.
_OVERSAMPLING = 4
_PAPER, _INK, _GRID = 255, 0, 150
# ECG paper has a thin line every 40 ms and 0.1 mV, and every fifth line is bold.
_SQUARE_SECONDS, _SQUARE_MILLIVOLTS, _BOLD_EVERY = 0.04, 0.1, 5


def draw_beats(
    windows: ArrayLike,
    *,
    grid: bool = False,
    line_width: float = 1.5,
    random_state: int | None = 0,
) -> NDArray[np.uint8]:
    """Draw beats, shaped (n, samples) in millivolts at 360 Hz, as (n, 96, 120) pictures.

    With `grid`, each beat falls at a random place on ECG paper, as it does on a printout.
    """
    beats = np.asarray(windows, dtype=np.float64)
    if beats.ndim != 2 or beats.shape[1] < 2:
        raise ValueError(f"expected beats of shape (n, samples), got {beats.shape}")
    if not np.isfinite(beats).all():
        raise ValueError("the beats hold NaN or infinity")
    if not 0 < line_width <= HEIGHT:
        raise ValueError(f"line_width must be above 0 and at most {HEIGHT}, got {line_width}")

    size = (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING)
    columns = np.linspace(0, size[0] - 1, beats.shape[1])
    square = (
        _SQUARE_SECONDS * RATE * columns[1],
        _SQUARE_MILLIVOLTS * PIXELS_PER_MILLIVOLT * _OVERSAMPLING,
    )
    offsets = np.random.default_rng(random_state).uniform(0, _BOLD_EVERY, (len(beats), 2))
    pictures = np.empty((len(beats), HEIGHT, WIDTH), np.uint8)
    for picture, beat, offset in zip(pictures, beats, offsets, strict=True):
        canvas = Image.new("L", size, _PAPER)
        pen = ImageDraw.Draw(canvas)
        if grid:
            _rule_paper(pen, size, square, offset)
        rows = np.clip(ZERO_ROW - PIXELS_PER_MILLIVOLT * beat, -HEIGHT, 2 * HEIGHT) * _OVERSAMPLING
        points = np.column_stack([columns, rows]).ravel().tolist()
        pen.line(points, fill=_INK, width=max(1, round(line_width * _OVERSAMPLING)))
        picture[:] = np.asarray(canvas.reduce(_OVERSAMPLING))
    return pictures


def _rule_paper(
    pen: ImageDraw.ImageDraw,
    size: tuple[int, int],
    square: tuple[float, float],
    offset: NDArray[np.float64],
) -> None:
    for axis in (0, 1):
        for line in range(int(size[axis] / square[axis]) + _BOLD_EVERY + 1):
            start, end = [0.0, 0.0], [float(size[0]), float(size[1])]
            start[axis] = end[axis] = (line - offset[axis]) * square[axis]
            pen.line(start + end, fill=_GRID, width=1 if line % _BOLD_EVERY else 3)
