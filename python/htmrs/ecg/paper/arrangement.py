"""Telling which way up a page is and which layout it has, from what its signals show.

The limb leads are bound together: II = I + III, and aVR + aVL + aVF = 0. Only in the right layout,
the right way up, do the traces obey. The laws serve to name the traces, never to alter them.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.paper.columns import Columns, find_columns
from htmrs.ecg.paper.flattening import PIXELS_PER_MM as MM
from htmrs.ecg.paper.layouts import LAYOUTS, SINGLE, TABLES, Layout
from htmrs.ecg.paper.page import NoEcgError
from htmrs.ecg.paper.rows import Row, usual_span

_MOST_STRIPS = 3
_LAWS = ({"I": 1, "II": -1, "III": 1}, {"aVR": 1, "aVL": 1, "aVF": 1})
# A law's misfit is 0 if it holds, and about 1 among unrelated traces.
_LAWFUL, _LEAD_OVER_RIVAL = 0.4, 0.12
# Rows that were recorded together have their QRS complexes at the same places, at least this much.
_TOGETHER = 0.5


class Arrangement(NamedTuple):
    """The `rows` of an upright page, for which the picture had to be `turned` over or not."""

    layout: Layout
    rows: list[Row]
    columns: Columns
    turned: bool


def arrange(rows: list[Row], height: int, layout: Layout | None) -> Arrangement:
    """Fit `layout`, or else the one that is clear, to the rows of a page that is `height` high."""
    ways = {False: rows, True: [row.turned(height) for row in rows[::-1]]}
    rising = sum(np.sign(pulse.height) for row in rows for pulse in row.pulses if pulse)
    if abs(rising) >= max(len(rows) / 2, 1):
        del ways[bool(rising > 0)]
    tables = [
        Arrangement(table, way, find_columns(way, table), turned)
        for table in TABLES
        if layout in (None, table) and 0 <= len(rows) - table.rows <= _MOST_STRIPS
        for turned, way in ways.items()
    ]
    misfits = [_misfit(table) for table in tables]
    if tables:
        best, rival = [*sorted(misfits), np.inf][:2]
        if best < _LAWFUL and rival > best + _LEAD_OVER_RIVAL:
            return tables[int(np.argmin(misfits))]
        if layout:
            return tables[0]
    if layout is SINGLE or (layout is None and _is_one_lead(rows)):
        turned = next(iter(ways)) if len(ways) == 1 else _runs_backwards(rows)
        return Arrangement(SINGLE, ways[turned], find_columns(ways[turned], SINGLE), turned)
    if layout:
        raise ValueError(
            f"it shows {len(rows)} rows of trace, which do not fit the layout {layout.name}"
        )
    if not any(_has_beats(row) for row in rows):
        raise NoEcgError("it shows no ECG: the lines on its grid have no heartbeats")
    raise ValueError(
        f"the layout of its {len(rows)} rows of trace is not clear: "
        f"name it with --layout ({', '.join(LAYOUTS)})"
    )


def waves(row: Row) -> NDArray[np.float64]:
    """A row's `rise` without its wander, and blurred so that a slight shift does not matter."""
    return np.asarray(
        ndimage.gaussian_filter1d(row.rise, 0.3 * MM) - ndimage.uniform_filter1d(row.rise, 15 * MM)
    )


def bursts(row: Row) -> NDArray[np.float64]:
    """How steep the trace is around each column, which peaks at each QRS complex."""
    slope = np.abs(ndimage.gaussian_filter1d(row.rise, 0.15 * MM, order=1))
    return np.asarray(ndimage.gaussian_filter1d(slope, 0.8 * MM))


def correlation(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    if len(first) < 2:
        return 0
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _misfit(table: Arrangement) -> float:
    layout, misfits = table.layout, []
    cells = {layout.lead(r, c): (r, c) for r in range(layout.rows) for c in range(layout.columns)}
    for law in _LAWS:
        spans = [table.columns.span(cells[lead][1], table.rows[cells[lead][0]]) for lead in law]
        span = slice(max(span.start for span in spans) + MM, min(span.stop for span in spans) - MM)
        terms = np.array(
            [sign * waves(table.rows[cells[lead][0]])[span] for lead, sign in law.items()]
        )
        # Sizes are summed, and not squares, so that one letter taken for trace does not decide.
        size = np.linalg.norm(terms, axis=0).sum()
        misfits.append(np.abs(terms.sum(axis=0)).sum() / size if size else 1)
    return float(np.mean(misfits))


def _has_beats(row: Row) -> bool:
    steepness = bursts(row)[row.span]
    return bool(np.quantile(steepness, 0.97) > max(3 * np.median(steepness), 0.08))


def _is_one_lead(rows: list[Row]) -> bool:
    """Whether all rows have beats of one shape, and each row has them at its own places."""
    if not all(_has_beats(row) for row in rows):
        return False
    start, stop = map(int, usual_span(rows))
    steepness = [bursts(row)[start:stop] for row in rows]
    together = [correlation(*pair) for pair in pairwise(steepness)]
    beats = np.concatenate([_beats(row) for row in rows])
    if len(beats) < 3 or (together and np.median(together) > _TOGETHER + 0.3):
        return False
    template = np.median(beats, axis=0)
    return bool(np.mean([correlation(beat, template) > 0.75 for beat in beats]) > 0.6)


def _beats(row: Row) -> NDArray[np.float64]:
    """The trace from 10 mm before each QRS complex to 10 mm after it."""
    steepness, trace, half = bursts(row), waves(row), 10 * MM
    peaks = steepness == ndimage.maximum_filter1d(steepness, 12 * MM)
    places = np.flatnonzero(peaks & (steepness > 0.5 * np.quantile(steepness[row.span], 0.98)))
    places = places[(places > row.span.start + half) & (places < row.span.stop - half)]
    return np.asarray(trace[places[:, None] + np.arange(-half, half)])


def _runs_backwards(rows: list[Row]) -> bool:
    """Whether the T wave, which is larger than the P wave and further off, comes first."""
    beats = np.concatenate([_beats(row) for row in rows])
    if len(beats) < 3:
        return False
    template = np.median(beats, axis=0)
    before, after = template[: 5 * MM], template[-5 * MM :]
    return bool(np.abs(before).sum() > 2 * np.abs(after).sum())
