"""The QRS width, the template in the leads that tell its conduction, and what decided."""

from collections.abc import Iterator

import numpy as np

from htmrs.ecg.annotation import CONDUCTIONS, Conduction
from htmrs.report.document import Block, Picture
from htmrs.report.drawing import INK, Drawing, plain
from htmrs.report.holter.study import Study

# In millimetres: a pixel, the gap between two leads, and the room for their names.
_PIXEL, _GAP, _NAME = 0.5, 4, 3.5
# What a region that counts in full takes from white paper, which leaves amber.
_TINT = np.array([0, 70, 200])
# Pixels are repeated so many times, which keeps JPEG's blocks from showing.
_ENLARGED = 8


def sentence(found: Conduction) -> str:
    width = f"QRS {found.qrs_ms:.0f} ms"
    if found.name == "unknown":
        return f"{width}. These leads cannot tell whether there is a bundle branch block."
    return f"{width}: {CONDUCTIONS[found.name]}."


def is_shown(study: Study) -> bool:
    """One lead that names no block has nothing to show beyond the trace."""
    return len(study.beats.conduction.leads) > 1 or study.beats.conduction.name in ("lbbb", "rbbb")


def conduction(study: Study) -> Iterator[Block]:
    if not is_shown(study):
        return
    found = study.beats.conduction
    height, width = (_PIXEL * side for side in found.pictures.shape[1:])
    drawing = Drawing(len(found.leads) * (width + _GAP), height + _NAME)
    weights = found.regions.clip(0) / max(found.regions.max(), 1e-9)
    for place, (lead, picture) in enumerate(zip(found.leads, found.pictures, strict=True)):
        pixels = picture[..., None] / 255 * (255 - weights[place, ..., None] * _TINT)
        pixels = pixels.astype(np.uint8).repeat(_ENLARGED, axis=0).repeat(_ENLARGED, axis=1)
        drawing.image(pixels, place * (width + _GAP), _NAME, width, height)
        drawing.text(place * (width + _GAP), _NAME - 1, plain(lead, 16), INK, size=2.8, bold=True)
    caption = "A quarter second of the usual beat, each lead scaled to its frame."
    if found.name != "unknown":
        chance = "over 99%" if found.probability > 0.99 else f"{found.probability:.0%}"
        caption += f" Probability {chance}."
    if weights.any():
        caption += " Amber marks the regions that spoke for it."
    yield Picture(drawing, f"Conduction. {sentence(found)}", caption)
