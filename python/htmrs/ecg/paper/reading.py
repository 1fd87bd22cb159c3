"""Reading a printout."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper.arrangement import Arrangement, arrange
from htmrs.ecg.paper.layouts import GAIN, LEADS, SPEED, layout_named
from htmrs.ecg.paper.leads import Piece, cut_leads
from htmrs.ecg.paper.loading import pictures_in
from htmrs.ecg.paper.page import FS, NoEcgError, Page, Trace
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.rows import Row, find_rows
from htmrs.ecg.paper.sheet import Sheet, flat_sheet

# In mm a second: the settings of electrocardiographs lie within these.
_SLOWEST, _FASTEST = 5, 100
# A pulse lasts 200 ms at most, so one that is wider than this was printed at twice the speed.
_WIDE_PULSE = 8 * MM
# So much of the page is kept beyond its outer baselines, and around peaks that reach further.
_HEADROOM, _SHOWN = 7 * MM, 1 * MM


def read_page(path: Path, layout: str | None = None, speed: float | None = None) -> Page:
    """The ECG in a picture, or on the first page of a PDF that has one."""
    fault: ValueError = NoEcgError("it has no pages")
    for picture in pictures_in(path):
        try:
            return trace_page(picture, layout, speed)
        except NoEcgError as error:
            fault = error
    raise fault


def trace_page(
    picture: NDArray[np.uint8], layout: str | None = None, speed: float | None = None
) -> Page:
    """The ECG in an RGB `picture` shaped (height, width, 3); see `ecg.read`."""
    if speed is not None and not _SLOWEST <= speed <= _FASTEST:
        raise ValueError(f"the speed must be {_SLOWEST} to {_FASTEST} mm/s, got {speed:g}")
    sheet, arranged = _upright(flat_sheet(picture), layout)
    shown_gain, shown_speed = _calibration(arranged.rows)
    gain, speed = shown_gain or GAIN, speed or shown_speed
    pieces = cut_leads(arranged)
    trusted = [piece for piece in pieces if piece.trusted]
    if not trusted:
        raise ValueError("none of its leads is clear enough to trace")
    signals = _signals(trusted, speed, gain)
    page = Page(np.column_stack(list(signals.values())), FS, list(signals))
    page.layout, page.speed, page.gain = arranged.layout.name, speed, gain
    page.left_out = tuple(
        dict.fromkeys(piece.lead for piece in pieces if piece.lead not in signals)
    )
    page.picture, page.traces = _near_traces(sheet.darkness, pieces)
    page.notes = (
        f"The page was read in the layout {page.layout}, at {speed:g} mm/s and {gain:g} mm/mV"
        + ("." if shown_gain else ", which no calibration pulse confirms."),
    )
    if page.left_out:
        page.notes += (f"Left out, as too unclear to trace: {', '.join(page.left_out)}.",)
    return page


def _upright(sheet: Sheet, name: str | None) -> tuple[Sheet, Arrangement]:
    """Try the page as it lies and on its side, first the way in which its ink forms rows."""
    layout = None if name is None else layout_named(name)
    ink = cv2.resize(sheet.ink, None, fx=1 / MM, fy=1 / MM, interpolation=cv2.INTER_AREA)
    level, upright = (np.quantile(np.median(ink, axis=axis), 0.97) for axis in (1, 0))
    faults: list[ValueError] = []
    for quarters in (0, 1) if level >= upright else (1, 0):
        turned = sheet.turned(quarters)
        try:
            if not (rows := find_rows(turned.ink)):
                raise NoEcgError("it shows no ECG: there is no trace on its grid")
            arranged = arrange(rows, len(turned.ink), layout)
            return turned.turned(2 * arranged.turned), arranged
        except ValueError as fault:
            faults.append(fault)
    raise min(faults, key=lambda fault: isinstance(fault, NoEcgError))


def _calibration(rows: list[Row]) -> tuple[float | None, float]:
    """The gain that the pulses show, if there are any, and the speed."""
    pulses = [pulse for row in rows for pulse in row.pulses if pulse and pulse.height > 0]
    if not pulses:
        return None, SPEED
    doublings = np.log2(np.median([pulse.height for pulse in pulses]) / MM / GAIN)
    wide = np.median([pulse.stop - pulse.start for pulse in pulses]) > _WIDE_PULSE
    return GAIN * 2.0 ** round(doublings), 2 * SPEED if wide else SPEED


def _signals(pieces: list[Piece], speed: float, gain: float) -> dict[str, NDArray[np.float32]]:
    """The millivolts of each lead, in the standard order."""
    step = speed * MM / FS
    length = round(max(piece.stop - piece.origin for piece in pieces) / step)
    names = dict.fromkeys(piece.lead for piece in pieces)
    order = sorted(names, key=lambda name: LEADS.index(name) if name in LEADS else len(LEADS))
    signals = {name: np.full(length, np.nan, np.float32) for name in order}
    for piece in pieces:
        first, last = (max(round((x - piece.origin) / step), 0) for x in (piece.start, piece.stop))
        y = np.interp(piece.origin + np.arange(first, last) * step, piece.x, piece.y)
        signals[piece.lead][first:last] = (piece.baseline - y) / (gain * MM)
    return signals


def _near_traces(
    darkness: NDArray[np.uint8], pieces: list[Piece]
) -> tuple[NDArray[np.uint8], list[Trace]]:
    """The page between its rows and close to its traces, and the trusted traces on it."""
    lines = [np.column_stack([piece.x, piece.y])[::2].astype(np.float32) for piece in pieces]
    near = np.zeros(darkness.shape, np.uint8)
    cv2.polylines(near, [line[::2].astype(np.int32) for line in lines], False, 255)
    near = cv2.dilate(near, np.ones((2 * _SHOWN + 1, 2 * _SHOWN + 1), np.uint8))
    left, _, width, _ = cv2.boundingRect(near)
    baselines = [int(piece.baseline) for piece in pieces if len(piece.x)]
    near[max(min(baselines) - _HEADROOM, 0) : max(baselines) + _HEADROOM] = 255
    _, top, _, height = cv2.boundingRect(near)
    picture = 255 - (darkness & near)[top : top + height, left : left + width]
    corner = np.array([left, top], np.float32)
    traces = [
        Trace(p.lead, line - corner) for p, line in zip(pieces, lines, strict=True) if p.trusted
    ]
    return picture, traces
