"""Printing a recording on ECG paper, in the styles of different electrocardiographs."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from htmrs.ecg.paper.layouts import GAIN, SECONDS, SINGLE, SPEED, layout_named
from htmrs.ecg.recording import Recording

Colour = tuple[int, int, int]
_GRIDS = (
    (235, 70, 70),
    (245, 150, 160),
    (240, 150, 90),
    (130, 130, 130),
    (190, 190, 190),
    (250, 205, 205),
    (120, 190, 140),
)
# OpenCV's lines are a whole number of pixels wide, so they are drawn this many times as large.
_FINER = 3
# In mm: the blank paper around the grid, the room for a pulse, and that above and below the rows.
_MARGIN, _PULSE_ROOM, _HEADROOM = 8.0, 13.0, 22.0


@dataclass(frozen=True)
class Style:
    """How a page looks. Lengths are in mm.

    Attributes:
        layout: "3x4", "6x2", "12x1", or "single" for the first lead, wrapped from row to row.
        strips: The leads that are printed in full below the others.
        pulse: Where the calibration pulses are: "left", "right" or "none".
        separator: What parts the leads in a row: "bar", "ticks", "dashes", "gap" or "none".
        label_height: How far above its baseline a lead's name stands; below, if negative.
        dotted: Whether the small squares are marked by dots, and not by lines.
    """

    layout: str = "3x4"
    strips: tuple[str, ...] = ("II",)
    dpi: float = 200
    speed: float = SPEED
    gain: float = GAIN
    row_height: float = 35
    grid: Colour = _GRIDS[1]
    dotted: bool = False
    ink: Colour = (20, 20, 20)
    line_width: float = 0.3
    pulse: str = "left"
    pulse_width: float = 5
    separator: str = "ticks"
    label_height: float = 8
    header: str = "Name: Jane Doe     ID: 0123456     Born: 1 May 1960"

    @classmethod
    def random(cls, rng: np.random.Generator, layout: str = "3x4") -> "Style":
        """Any of the usual looks of a page in `layout`."""

        def any_of(*options: object) -> object:
            return options[rng.integers(len(options))]

        strips = {"3x4": [(), ("II",), ("II",), ("V1",), ("V1", "II", "V5")], "6x2": [(), ("II",)]}
        heights = {"3x4": (27, 42), "6x2": (22, 30), "12x1": (16, 22), "single": (25, 40)}
        choices = {
            "strips": any_of(*strips.get(layout, [()])),
            "dpi": any_of(110, 150, 200, 200, 250),
            "row_height": rng.uniform(*heights[layout]),
            "grid": any_of(*_GRIDS),
            "dotted": rng.random() < 0.3,
            "ink": any_of((0, 0, 0), (20, 20, 20), (60, 60, 60), (20, 30, 110)),
            "line_width": rng.uniform(0.18, 0.4),
            "pulse": any_of("left", "left", "left", "right", "none"),
            "pulse_width": any_of(2.5, 5, 5),
            "separator": any_of("bar", "ticks", "dashes", "gap", "none"),
            "label_height": any_of(-7, -5, 2, 5, 8),
        }
        return cls(layout, **choices)  # type: ignore[arg-type]


def print_page(recording: Recording, style: Style | None = None) -> NDArray[np.uint8]:
    """The first 10 s of the twelve standard leads, or all of one lead, as a printout.

    Returns:
        An RGB picture shaped (height, width, 3).
    """
    style = style or Style()
    rows = _rows(recording, style)
    length = max(sum(len(signal) for _, signal in row) for row in rows) / recording.fs * style.speed
    width = length + 2 * (_MARGIN + _PULSE_ROOM)
    height = (len(rows) - 1) * style.row_height + 2 * (2 * _MARGIN + _HEADROOM)
    pen = _Pen(width, height, style)
    for number, row in enumerate(rows):
        left, baseline = _MARGIN + _PULSE_ROOM, 2 * _MARGIN + _HEADROOM + number * style.row_height
        if style.pulse != "none":
            pen.pulse(
                left - style.pulse_width - 3 if style.pulse == "left" else left + length + 2,
                baseline,
            )
        for column, (name, signal) in enumerate(row):
            x = left + np.arange(len(signal)) / recording.fs * style.speed
            y = (
                baseline
                - (signal - np.nanmedian(signal) * (abs(np.nanmedian(signal)) > 0.5)) * style.gain
            )
            drawn = np.isfinite(y) & (x >= left + 0.8 * (column > 0 and style.separator == "gap"))
            pen.line(x[drawn], y[drawn])
            pen.text(left + 1, baseline - style.label_height, name)
            if column:
                pen.separator(left, baseline)
            left += len(signal) / recording.fs * style.speed
    pen.text(_MARGIN, 1.5 * _MARGIN, style.header)
    pen.text(_MARGIN, height - _MARGIN, f"{style.speed:g} mm/s     {style.gain:g} mm/mV     150 Hz")
    return pen.on_paper()


def _rows(recording: Recording, style: Style) -> list[list[tuple[str, NDArray[np.float32]]]]:
    """The name and the millivolts of each lead in each row."""
    layout, length = layout_named(style.layout), round(SECONDS * recording.fs)
    if layout is SINGLE:
        whole = recording.window(0, len(recording))[:, 0]
        return [[("", whole[at : at + length])] for at in range(0, len(whole), length)]
    names = (name.upper() for name in recording.leads or ())
    signals = dict(zip(names, recording.window(0, length).T, strict=False))

    def cell(name: str, column: int, columns: int) -> tuple[str, NDArray[np.float32]]:
        if name.upper() not in signals:
            raise ValueError(f"a page in the layout {layout.name} needs the lead {name}")
        return name, np.array_split(signals[name.upper()], columns)[column]

    columns = range(layout.columns)
    table = [
        [cell(layout.lead(r, c), c, len(columns)) for c in columns] for r in range(layout.rows)
    ]
    return table + [[cell(name, 0, 1)] for name in style.strips]


class _Pen:
    """Draws on a page whose places are in mm from its top left corner."""

    def __init__(self, width: float, height: float, style: Style) -> None:
        self.style, self.scale = style, style.dpi / 25.4
        size = round(width * self.scale), round(height * self.scale)
        self.lines = np.zeros((size[1] * _FINER, size[0] * _FINER), np.uint8)
        self.letters = Image.new("L", size)
        self.font = ImageFont.load_default(3.6 * self.scale)

    def line(self, x: ArrayLike, y: ArrayLike, width: float | None = None) -> None:
        fine = self.scale * _FINER
        points = np.rint(
            (np.column_stack([np.asarray(x), np.asarray(y)]) * fine - 0.5) * 16
        ).astype(np.int32)
        thickness = max(round((width or self.style.line_width) * fine) - 1, 1)
        cv2.polylines(self.lines, [points], False, 255, thickness, cv2.LINE_8, 4)

    def text(self, x: float, y: float, words: str) -> None:
        place = x * self.scale, y * self.scale
        ImageDraw.Draw(self.letters).text(place, words, 255, self.font, "ls")

    def pulse(self, x: float, y: float) -> None:
        stop, top = x + 1 + self.style.pulse_width, y - self.style.gain
        self.line([x, x + 1, x + 1, stop, stop, stop + 1], [y, y, top, top, y, y])

    def separator(self, x: float, y: float) -> None:
        kind = self.style.separator
        dashes = [(at, at + 1.5) for at in np.arange(-9, 9, 2.5).tolist()]
        strokes = {"bar": [(-3.5, 3.5)], "ticks": [(-6.0, -2.0), (2.0, 6.0)], "dashes": dashes}
        for start, stop in strokes.get(kind, []):
            self.line([x, x], [y + start, y + stop], 0.7 if kind == "bar" else None)

    def on_paper(self) -> NDArray[np.uint8]:
        lines = cv2.resize(self.lines, self.letters.size, interpolation=cv2.INTER_AREA)
        (small_y, large_y, on_y), (small_x, large_x, on_x) = map(self._rules, lines.shape)
        small = (
            np.minimum.outer(small_y, small_x)
            if self.style.dotted
            else np.maximum.outer(small_y, small_x) // 2
        )
        grid = np.maximum(small, np.maximum.outer(large_y, large_x)) * np.outer(on_y, on_x)
        page = Image.new("RGB", self.letters.size, "white")
        page.paste(self.style.grid, mask=Image.fromarray(grid))
        page.paste(
            self.style.ink, mask=Image.fromarray(np.maximum(lines, np.asarray(self.letters)))
        )
        return np.asarray(page)

    def _rules(self, pixels: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.bool_]]:
        """Along one side: the small squares' lines, the large squares', and the grid's span."""
        mm = (np.arange(pixels * 8) + 0.5) / (8 * self.scale) - _MARGIN

        def cover(period: float, width: float) -> NDArray[np.uint8]:
            inked = (mm + width / 2) % period < width
            return np.asarray(inked.reshape(-1, 8).mean(axis=1) * 255, np.uint8)

        on = (mm[::8] > -0.3) & (mm[::8] < pixels / self.scale - 2 * _MARGIN)
        return cover(1, 0.25 if self.style.dotted else 0.14), cover(5, 0.22), on
