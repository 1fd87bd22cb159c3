"""Reading a printout."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper.arrangement import Arrangement, Form, arrange
from htmrs.ecg.paper.calibration import FASTEST, NO_GRID, SLOWEST, Calibration, calibrate
from htmrs.ecg.paper.drawn_lines import exactly, rightward
from htmrs.ecg.paper.joining import Traced, joined
from htmrs.ecg.paper.layouts import LEADS, SINGLE, Layout, layout_named
from htmrs.ecg.paper.leads import Piece, cut_leads
from htmrs.ecg.paper.lettering import past_names
from htmrs.ecg.paper.loading import scans_in
from htmrs.ecg.paper.missed_peaks import checked
from htmrs.ecg.paper.page import FS, MAX_PAGES, NoEcgError, Page, Scan, Trace, Tracing
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.rows import find_rows
from htmrs.ecg.paper.sheet import Sheet, flat_sheets

# So much of the page is kept beyond its outer baselines, and around peaks that reach further.
_HEADROOM, _SHOWN = 7 * MM, 1 * MM


def read_page(path: Path, layout: str | None = None, speed: float | None = None) -> Page:
    """The ECG in a picture or a PDF. Each further page is joined, named in a note, or refused."""
    first, total = _first_ecg(path, layout, speed)
    if total == 1:
        return first.page
    if total > MAX_PAGES:
        raise ValueError(f"it has {total} pages, and htmrs reads up to {MAX_PAGES}: split it")
    strip = first if first.page.layout == SINGLE.name else None
    layout = layout if strip else None
    parts, notes = list[Traced](), list[str]()
    # The earlier pages are tried again, since only a strip's other pages show an arrest to be ECG.
    for scan in scans_in(path):
        number = scan.number
        try:
            part = first if number == first.number else _trace(scan, layout, speed, strip)
        except NoEcgError:
            notes.append(f"No ECG was found on page {number} of {total}.")
            continue
        except ValueError as fault:
            # Twelve leads are whole by themselves, and often come with a page of median beats.
            if strip:
                raise _not_joined(number, first, fault) from None
            notes.append(f"Page {number} of {total} could not be traced, and was not analysed.")
            continue
        if original := next((earlier for earlier in parts if part.repeats(earlier)), None):
            notes.append(f"Page {number} repeats page {original.number}, and was left out.")
        elif part is first or (strip and part.page.layout == SINGLE.name):
            parts.append(part)
        else:
            raise _not_joined(number, first, "only a single lead goes on from page to page")
    return joined(parts, notes)


def _not_joined(number: int, first: Traced, cause: object) -> ValueError:
    return ValueError(
        f"its page {number} cannot be joined to page {first.number} ({cause}): "
        "save each ECG as a file of its own"
    )


def _first_ecg(path: Path, layout: str | None, speed: float | None) -> tuple[Traced, int]:
    """The first page that can be read by itself, and how many pages the file has."""
    faults: list[ValueError] = []
    for scan in scans_in(path):
        try:
            return _trace(scan, layout, speed), scan.total
        except ValueError as fault:
            faults.append(fault.with_traceback(None))
    raise _most_telling([*faults, NoEcgError("it has no pages")])


def trace_page(
    picture: NDArray[np.uint8], layout: str | None = None, speed: float | None = None
) -> Page:
    """The ECG in an RGB `picture` shaped (height, width, 3); see `ecg.read`."""
    return _trace(Scan(picture), layout, speed).page


def _trace(
    scan: Scan, name: str | None, speed: float | None, strip: Traced | None = None
) -> Traced:
    """The page, which may be another of the same `strip`."""
    if speed is not None and not SLOWEST <= speed <= FASTEST:
        raise ValueError(f"the speed must be {SLOWEST} to {FASTEST} mm/s, got {speed:g}")
    layout = None if name is None else layout_named(name)
    faults: list[ValueError] = []
    for sheet in flat_sheets(scan):
        try:
            return _read_sheet(sheet, scan, layout, speed, strip)
        except ValueError as fault:
            faults.append(fault.with_traceback(None))
    raise _most_telling([*faults, NoEcgError(NO_GRID)])


def _most_telling(faults: list[ValueError]) -> ValueError:
    """What is wrong with an ECG says more than that another attempt found none."""
    return min(faults, key=lambda fault: isinstance(fault, NoEcgError))


def _read_sheet(
    sheet: Sheet, scan: Scan, layout: Layout | None, speed: float | None, strip: Traced | None
) -> Traced:
    sheet, arranged = _upright(sheet, layout, strip.form if strip else None)
    like = strip.scale if strip else None
    scale = calibrate(arranged, sheet.gridded, scan.text, speed, like)
    step, lines = scale.speed * scale.pixels / FS, list(rightward(sheet.lines))
    pieces = [exactly(piece, lines, step) for piece in checked(cut_leads(arranged), sheet.ink)]
    if not (trusted := [piece for piece in pieces if piece.trusted]):
        raise ValueError("none of its leads is clear enough to trace")
    # A strip's unclear last row is a gap, so that the next page keeps its place in time.
    end = max(p.stop - p.origin for p in (pieces if arranged.layout is SINGLE else trusted))
    signals = _signals(trusted, round(end / step), step, scale)
    page = Page(np.column_stack(list(signals.values())), FS, list(signals))
    page.layout, page.speed, page.gain = arranged.layout.name, scale.speed, scale.gain
    page.left_out = tuple(dict.fromkeys(p.lead for p in pieces if p.lead not in signals))
    page.tracings = [Tracing(scan.number, *_near_traces(sheet.darkness, pieces))]
    page.notes = tuple(_notes(page, scale, arranged.is_lawful, pieces))
    form = Form.of(arranged.rows, arranged.turned)
    return Traced(page, scale, form, [(p.stop - p.start) / step / FS for p in pieces])


def _notes(page: Page, scale: Calibration, is_lawful: bool, pieces: list[Piece]) -> Iterator[str]:
    chest = f" ({scale.chest_gain:g} in the chest leads)" * (scale.chest_gain != scale.gain)
    settings = f"{scale.speed:g} mm/s and {scale.gain:g} mm/mV{chest}"
    yield f"The page was read in the layout {page.layout}, at {settings}."
    yield from scale.doubts
    if not is_lawful:
        yield "Its limb leads do not add up as they should in that layout: check their names."
    if page.left_out:
        yield f"Left out, as too unclear to trace: {', '.join(page.left_out)}."
    if partly := {piece.lead for piece in pieces if not piece.trusted}.difference(page.left_out):
        yield f"Left out in part, as too unclear to trace: {', '.join(sorted(partly))}."


def _upright(sheet: Sheet, layout: Layout | None, strip: Form | None) -> tuple[Sheet, Arrangement]:
    """Try the page as it lies and on its side, first the way in which its ink forms rows."""
    ink = cv2.resize(sheet.ink, None, fx=1 / MM, fy=1 / MM, interpolation=cv2.INTER_AREA)
    level, upright = (np.quantile(np.median(ink, axis=axis), 0.97) for axis in (1, 0))
    faults: list[ValueError] = []
    for quarters in (0, 1) if level >= upright else (1, 0):
        turned = sheet.turned(quarters)
        try:
            if not (rows := find_rows(turned.ink)):
                raise NoEcgError("it shows no ECG: there is no trace on its grid")
            arranged = arrange(rows, turned.ink, layout, strip)
            upright = turned.turned(2 * arranged.turned)
            return upright, past_names(arranged, upright.ink)
        except ValueError as fault:
            faults.append(fault)
    if not sheet.gridded:
        raise NoEcgError(NO_GRID)
    raise _most_telling(faults)


def _signals(
    pieces: list[Piece], length: int, step: float, scale: Calibration
) -> dict[str, NDArray[np.float32]]:
    """Each lead in the standard order, given the pixels of a sample's `step`."""
    names = dict.fromkeys(piece.lead for piece in pieces)
    order = sorted(names, key=lambda name: LEADS.index(name) if name in LEADS else len(LEADS))
    signals = {name: np.full(length, np.nan, np.float32) for name in order}
    for piece in pieces:
        first, last = (max(round((x - piece.origin) / step), 0) for x in (piece.start, piece.stop))
        y = np.interp(piece.origin + np.arange(first, last) * step, piece.x, piece.y)
        signals[piece.lead][first:last] = (piece.baseline - y) / scale.millivolt(piece.lead)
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
