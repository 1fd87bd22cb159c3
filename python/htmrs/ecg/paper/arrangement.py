"""Telling which way up a page is and which layout it has, from what its signals show.

The limb leads are bound together: II = I + III, and aVR + aVL + aVF = 0. Only in the right layout,
the right way up, do the traces obey. The laws serve to name the traces, never to alter them.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper.columns import Columns, find_columns
from htmrs.ecg.paper.layouts import LAYOUTS, LEADS, SINGLE, TABLES, Layout
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.page import NoEcgError
from htmrs.ecg.paper.rows import Row, correlation, traced_share, usual_span

_MOST_STRIPS = 3
EINTHOVEN, GOLDBERGER = {"I": 1, "II": -1, "III": 1}, {"aVR": 1, "aVL": 1, "aVF": 1}
"""The signs with which these leads sum to zero."""
SKEWS = np.linspace(-0.018, 0.018, 73)
"""Paper may run through a printer up to a degree askew, so that the print leans on the grid."""
# A law's misfit is 0 if it holds, and about 1 among unrelated traces.
_LAWFUL, _LEAD_OVER_RIVAL = 0.45, 0.12
# Rows that were recorded together have their QRS complexes at the same places, at least this much.
_TOGETHER = 0.7
# Two rows have the same lead if their usual beats differ by less than this share.
_SAME = 0.08
# One lead has no laws to check it by, so its rows must account for this share of the ink.
_TRACED = 0.4
# A law is broken above the first misfit. Below the second, it cannot hold among chest leads.
_BROKEN, _EXACT = 0.65, 0.3
# The pages of one strip have the same form, within this share.
_SAME_FORM = 0.05


class Form(NamedTuple):
    """How a single lead lies on a page: its rows' `width` and `spacing`, and if it was `turned`."""

    width: float
    spacing: float
    turned: bool

    @classmethod
    def of(cls, rows: list[Row], turned: bool = False) -> "Form":
        spacings = np.diff([row.path.baseline for row in rows]) if rows[1:] else 0
        width = max(row.span.stop - row.span.start for row in rows)
        return cls(width, float(np.median(spacings)), turned)

    def fits(self, rows: list[Row]) -> bool:
        return np.allclose(Form.of(rows)[:2], self[:2], rtol=_SAME_FORM)


class Arrangement(NamedTuple):
    """The `rows` of an upright page, for which the picture had to be `turned` over or not.

    Only a layout that was asked for can fail to be `is_lawful`. A page `goes_on` with a strip
    whose form it has.
    """

    layout: Layout
    rows: list[Row]
    columns: Columns
    turned: bool
    is_lawful: bool = True
    goes_on: bool = False

    @property
    def steepness(self) -> NDArray[np.float64]:
        """That of the table's rows together, which peaks at each beat."""
        return np.asarray(np.sum([row.steepness for row in self.rows[: self.layout.rows]], axis=0))

    def cell(self, lead: str) -> tuple[Row, slice]:
        """The row of the table that holds a lead, and the lead's span in it."""
        column, number = divmod(LEADS.index(lead), self.layout.rows)
        return self.rows[number], self.columns.span(column, self.rows[number])

    def misfit(self, law: dict[str, int], skew: float = 0) -> float:
        """How far a law's leads are from summing to zero; see `misfit_of`."""
        cells = [self.cell(lead) for lead in law]
        span = slice(max(span.start for _, span in cells), min(span.stop for _, span in cells))
        return misfit_of([row for row, _ in cells], list(law.values()), span, skew)


def misfit_of(rows: list[Row], signs: list[int], span: slice, skew: float) -> float:
    """0 if the rows, with these signs, cancel within `span`, and about 1 if they are unrelated.

    With `skew`, a moment lies that much further right for each pixel down the page.
    """
    x = np.arange(span.start + MM, span.stop - MM)
    columns, top = np.arange(len(rows[0].waves)), rows[0].path.baseline
    terms = [
        sign * np.interp(x + skew * (row.path.baseline - top), columns, row.waves)
        for row, sign in zip(rows, signs, strict=True)
    ]
    # Sizes are summed, and not squares, so that one letter taken for trace does not decide.
    size = np.linalg.norm(terms, axis=0).sum()
    return float(np.abs(np.sum(terms, axis=0)).sum() / size) if size else 1


def arrange(
    rows: list[Row], ink: NDArray[np.uint8], layout: Layout | None, strip: Form | None = None
) -> Arrangement:
    """Fit `layout`, or else the one that is clear, to the rows in a page's `ink`.

    A page with the form of a `strip` on another page goes on with it, even through a tachycardia
    or an arrest.
    """
    ways = {False: rows, True: [row.turned(len(ink)) for row in rows[::-1]]}
    rising = sum(np.sign(pulse.heights[0]) for row in rows for pulse in row.pulses.found)
    by_pulses = bool(rising < 0) if abs(rising) >= max(len(rows) / 2, 1) else None
    # The edge of the paper, or a line of text, may have passed for the first row.
    tables = [
        Arrangement(table, way[first:], find_columns(way[first:], table), turned)
        for first in (0, 1)
        for table in TABLES
        if layout in (None, table) and 0 <= len(rows) - first - table.rows <= _MOST_STRIPS + 1
        for turned, way in ways.items()
    ]
    doubts = [(by_pulses is (not table.turned)) + (len(table.rows) < len(rows)) for table in tables]
    misfits = np.array(list(map(_lawlessness, tables))) + _LEAD_OVER_RIVAL * np.array(doubts)
    if tables:
        best, rival = [*sorted(misfits), np.inf][:2]
        if best < _LAWFUL and rival > best + _LEAD_OVER_RIVAL:
            if not (fault := _fault(table := tables[int(np.argmin(misfits))], by_pulses)):
                return table
            if not layout:
                raise ValueError(fault)
        if layout:
            return tables[bool(by_pulses)]._replace(is_lawful=False)
    goes_on = strip is not None and strip.fits(rows) and not _beat_together(rows)
    if layout is SINGLE or (
        not layout and (goes_on or _is_one_lead(rows)) and traced_share(rows, ink) > _TRACED
    ):
        turned = _is_upside_down(ways, strip) if by_pulses is None else by_pulses
        columns = find_columns(ways[turned], SINGLE)
        return Arrangement(SINGLE, ways[turned], columns, turned, goes_on=goes_on)
    if layout:
        raise ValueError(
            f"it shows {len(rows)} rows of trace, which do not fit the layout {layout.name}"
        )
    if not goes_on and not any(row.has_beats for row in rows):
        raise NoEcgError("it shows no ECG: the lines on its grid have no heartbeats")
    raise ValueError(_not_clear(rows))


def _lawlessness(table: Arrangement) -> float:
    laws = (EINTHOVEN, GOLDBERGER)
    return min(float(np.mean([table.misfit(law, skew) for law in laws])) for skew in SKEWS[::12])


def _fault(table: Arrangement, by_pulses: bool | None) -> str | None:
    """Why a table that fits best is still not the page's layout."""

    def misfit(law: dict[str, int], later: int = 0) -> float:
        moved = {LEADS[LEADS.index(lead) + later]: sign for lead, sign in law.items()}
        return min(table.misfit(moved, skew) for skew in SKEWS[::12])

    if by_pulses is (not table.turned):
        return "its calibration pulses hang down: it may be a mirror image"
    if max(misfit(EINTHOVEN), misfit(GOLDBERGER)) > _BROKEN:
        return _not_clear(table.rows)
    if table.layout.rows == 3 < len(table.rows):
        # V1 is much like aVR, so four rows of three leads nearly obey the second law.
        first, second, _, fourth = table.rows[:4]
        as_avr = misfit_of([first, second, fourth], [1, 1, 2], table.cell("I")[1], 0)
        if as_avr < min(_EXACT, misfit(GOLDBERGER)) / 2:
            return _not_clear(table.rows)
    if max(misfit(EINTHOVEN, 6), misfit(GOLDBERGER, 6)) < _EXACT:
        return f"it shows the limb leads alone, which is none of the layouts {', '.join(LAYOUTS)}"
    return None


def _not_clear(rows: list[Row]) -> str:
    return (
        f"the layout of its {len(rows)} rows of trace is not clear: "
        f"name it with --layout ({', '.join(LAYOUTS)})"
    )


def _beat_together(rows: list[Row]) -> bool:
    span = slice(*map(int, usual_span(rows)))
    together = [correlation(a.steepness[span], b.steepness[span]) for a, b in pairwise(rows)]
    return bool(together and np.median(together) > _TOGETHER)


def _is_one_lead(rows: list[Row]) -> bool:
    """Whether all rows have beats of one shape, and each row has them at its own places."""
    if not all(row.has_beats for row in rows):
        return False
    by_row = [_beats([row], 3 * MM) for row in rows]
    if len(complexes := np.concatenate(by_row)) < 3:
        return False
    template = np.median(complexes, axis=0)
    usual = np.array([np.median(beats, axis=0) for beats in by_row if len(beats)])
    unlike = np.linalg.norm(usual - template, axis=1).max() / np.linalg.norm(template)
    # In a steady rhythm the beats may line up by chance, but no three leads look the same.
    if _beat_together(rows) and (len(rows) < 3 or unlike > _SAME):
        return False
    return bool(np.mean([correlation(beat, template) > 0.8 for beat in complexes]) > 0.6)


def _is_upside_down(ways: dict[bool, list[Row]], strip: Form | None) -> bool:
    """By its own beats, or else like the `strip` that it goes on with."""
    if not strip:
        return _runs_backwards(ways[False])
    rows = ways[strip.turned]
    return strip.turned != (_is_one_lead(rows) and _runs_backwards(rows))


def _runs_backwards(rows: list[Row]) -> bool:
    """Whether the T wave, which is larger than the P wave and further off, comes first."""
    beats = _beats(rows, 10 * MM)
    if len(beats) < 3:
        return False
    template = np.median(beats, axis=0)
    return bool(np.ptp(template[: 5 * MM]) > 2 * np.ptp(template[-5 * MM :]))


def _beats(rows: list[Row], reach: int) -> NDArray[np.float64]:
    """The trace within `reach` of each QRS complex."""
    around = np.arange(-reach, reach)
    return np.concatenate(
        [np.take(row.waves, row.beats[:, None] + around, mode="clip") for row in rows]
    )
