"""The count of each label, and the shapes of its beats."""

from collections.abc import Iterator

import numpy as np

from htmrs.ecg.annotation import MEANINGS, Annotation
from htmrs.report import families
from htmrs.report.document import WIDTH, Block, Heading, Note, Picture, Table
from htmrs.report.drawing import INK, Drawing, plain
from htmrs.report.holter import colours, paper
from htmrs.report.holter.study import Study
from htmrs.report.holter.wording import HOUR, column_percent, number

_MOST_LABELS, _MOST_MEMBERS, _A_ROW = 8, 8, 8
# In millimetres.
_WIDTH, _LEAD, _TITLE = 20, 12, 4


def commonest_labels(beats: Annotation) -> list[str]:
    """Those that occur, in the model's order. Of very many, only the commonest."""
    counts = beats.counts
    commonest = sorted(filter(counts.__getitem__, counts), key=lambda label: -counts[label])
    return [label for label in beats.classes if label in commonest[:_MOST_LABELS]]


def beat_shapes(study: Study) -> Iterator[Block]:
    beats, hours = study.beats, study.findings.readable / HOUR
    if not len(beats):
        return
    meanings = MEANINGS if set(beats.classes) <= set(MEANINGS) else {}
    rows = [
        (
            f"{label}: {meanings[label]}" if meanings else plain(label, 60),
            number(count),
            column_percent(count / len(beats)),
            number(count / hours if hours else None),
        )
        for label, count in beats.counts.items()
    ]
    yield Heading("Beats")
    yield Table(["Label", "Beats", "Share", "An hour"], rows)
    yield Note(
        f"Families of like shape, among up to {families.MOST_BEATS} beats of each label spread "
        "over the recording, with their share of that label. Each picture has its own scale."
    )
    found = [
        family
        for label in commonest_labels(beats)
        for family in families.find_families(study.recording, beats, label)
    ]
    leads = paper.rhythm_leads(study.recording, np.concatenate(found[0].shapes))
    for first in range(0, len(found), _A_ROW):
        drawing = Drawing(WIDTH, _TITLE + _LEAD * len(leads))
        for place, family in enumerate(found[first : first + _A_ROW]):
            _draw_family(drawing, family, leads, place * WIDTH / _A_ROW)
        yield Picture(drawing)


def _draw_family(drawing: Drawing, family: families.Family, leads: list[int], left: float) -> None:
    """Some members over each other, with their median in bold, a row for each lead."""
    colour = colours.BEATS.get(family.label, INK)
    drawing.text(
        left, _TITLE - 1.2, f"{plain(family.label, 8)} {family.share:.0%}", colour, bold=True
    )
    drawing.boxes(left, _TITLE, _WIDTH + 1, _LEAD * len(leads), "#f6f7f9")
    x = left + 0.5 + np.linspace(0, _WIDTH, family.shapes.shape[1])
    for row, lead in enumerate(leads):
        shapes = family.shapes[:, :, lead]
        median = np.median(np.nan_to_num(shapes), axis=0)
        middle, span = (median.min() + median.max()) / 2, max(float(np.ptp(median)), 0.1)
        lines = np.vstack([shapes[:: -(-len(shapes) // _MOST_MEMBERS)], median])
        *members, bold = _TITLE + _LEAD * (
            row + 0.5 - ((lines - middle) / (1.3 * span)).clip(-0.5, 0.5)
        )
        for member in members:
            drawing.line(x, member, colour, 0.1, 0.25)
        drawing.line(x, bold, colour, 0.3)
