"""A short recording on one sheet of ECG paper, ten seconds to a row."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from htmrs.report.document import Block, Picture
from htmrs.report.drawing import INK, MUTED, Drawing
from htmrs.report.holter import conduction, paper
from htmrs.report.holter.paper import LABELS, MARGIN, SPEED, TimeScale
from htmrs.report.holter.study import Study

ROW_SECONDS, MOST_ROWS = 10, 6
LONGEST = ROW_SECONDS * MOST_ROWS + 1
"""The seconds that fit on the sheet, with the little by which a minute's strip may run over."""
# In millimetres: the sheet's height, the most that a row needs, and what the pictures of the
# conduction take of that height.
_HEIGHT, _HIGHEST_ROW, _CONDUCTION = 135, 40, 12
_TWELVE = ("i", "ii", "iii", "avr", "avl", "avf", "v1", "v2", "v3", "v4", "v5", "v6")


@dataclass
class _Row:
    """The leads of a row, each NaN outside its own stretch of the row."""

    scale: TimeScale
    labelled: bool = False
    leads: dict[int, NDArray[np.float32]] = field(default_factory=dict)


def whole_trace(study: Study) -> Iterator[Block]:
    recording, rows = study.recording, list(_rows(study))
    labels = LABELS * sum(row.labelled for row in rows)
    room = _HEIGHT - _CONDUCTION * conduction.is_shown(study)
    height = min((room - labels) // len(rows) // 5 * 5, _HIGHEST_ROW)
    spans = [np.diff(paper.extent(trace))[0] for row in rows for trace in row.leads.values()]
    # As on any printout of twelve leads, a tall complex may reach into the next row. In other
    # layouts it would cover the beats' labels.
    reach = 1.5 if any(len(row.leads) > 1 for row in rows) else 1
    gain = paper.gain_for(max(spans, default=0), reach * height)
    widest = max(float(row.scale(row.scale.stop)) for row in rows)
    drawing = Drawing(5 * math.ceil(widest / 5), height * len(rows) + labels)
    tops = (np.cumsum([height + LABELS * row.labelled for row in rows]) - height).tolist()
    for top in tops:
        paper.draw_grid(drawing, top, height)
    for row, top in zip(rows, tops, strict=True):
        if row.labelled:
            paper.draw_labels(drawing, row.scale, study.beats, top - LABELS)
            drawing.text(0, top - LABELS + 2.55, f"{row.scale.start:.0f} s", size=2.2)
        _draw_row(drawing, study, row, top, height, gain)
    shown = len({lead for row in rows for lead in row.leads})
    caption = f"{SPEED} mm/s, {gain:g} mm/mV. RR intervals are in ms."
    if (speed := rows[-1].scale.speed) != SPEED:
        caption += f" The rhythm strip runs at {speed:g} mm/s."
    if shown < recording.n_leads:
        caption += f" Leads shown: {shown} of {recording.n_leads}."
    yield Picture(drawing, caption=caption)


def _draw_row(
    drawing: Drawing, study: Study, row: _Row, top: int, height: int, gain: float
) -> None:
    recording = study.recording
    middle = np.mean(paper.extent(np.concatenate(list(row.leads.values()))))
    baseline = top + height / 2 + float(np.clip(gain * middle, -height / 4, height / 4))
    paper.draw_pulse(drawing, max(baseline, top + gain + 1), gain)
    for lead, trace in row.leads.items():
        paper.draw_trace(drawing, row.scale, recording.fs, baseline - gain * trace)
        left = MARGIN + np.isfinite(trace).argmax() * SPEED / recording.fs
        drawing.text(
            left + 1, top + 3.5, paper.lead_name(recording, lead), INK, size=2.8, bold=True
        )
        if len(row.leads) > 1:
            drawing.rules(left, baseline - 3, down=6, colour=MUTED, width=0.3)


def _rows(study: Study) -> Iterator[_Row]:
    """Any twelve leads in their usual places, and then the whole time in the best leads."""
    recording = study.recording
    overview = list(_twelve_leads(study, TimeScale(0, ROW_SECONDS)))
    yield from overview
    # A last half second joins the row before. Under twelve leads, a long strip runs slowly.
    needed = min(max(math.ceil((recording.duration - 0.5) / ROW_SECONDS), 1), MOST_ROWS)
    squeeze = 2 if overview and needed > MOST_ROWS // 2 else 1
    count, seconds = math.ceil(needed / squeeze), ROW_SECONDS * squeeze
    ends = [*range(0, seconds * count, seconds), max(recording.duration, seconds * count)]
    scales = [TimeScale(start, stop, SPEED / squeeze) for start, stop in pairwise(ends)]
    traces = TimeScale(0, recording.duration).traces(recording)
    leads = paper.rhythm_leads(recording, traces, 1 if overview else MOST_ROWS // count)
    for scale in scales:
        traces = scale.traces(recording)
        for lead in leads:
            yield _Row(scale, lead == leads[0], {lead: traces[:, lead]})


def _twelve_leads(study: Study, scale: TimeScale) -> Iterator[_Row]:
    """Three rows of four. Leads that were traced from a printout keep their times."""
    recording = study.recording
    names = [name.strip().casefold() for name in recording.leads or ()]
    leads = [names.index(name) for name in _TWELVE if name in names]
    if len(leads) <= MOST_ROWS:
        return
    traces = scale.traces(recording)
    recorded = np.isfinite(traces[:, leads])
    # Leads that were printed for half of the time stood in two columns.
    share = np.median(recorded[: len(recording)].mean(axis=0))
    columns = 2 if 0.35 < share < 0.7 else 4
    count = len(_TWELVE) // columns
    column_of = np.arange(len(traces)) * columns // min(len(traces), len(recording))
    rows = [_Row(scale) for _ in range(count)]
    for lead in leads:
        column, row = divmod(_TWELVE.index(names[lead]), count)
        trace, own = traces[:, lead], column_of == column
        # A lead that was printed elsewhere stays where it was.
        whole = np.isfinite(trace[own]).mean() > 0.5 if own.any() else False
        rows[row].leads[lead] = np.where(own, trace, np.nan) if whole else trace
    yield from (row for row in rows if row.leads)
