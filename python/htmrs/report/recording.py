"""The report on an annotated recording: its sections, in order.

A section is a function that takes a `Study` and yields the blocks of `htmrs.report.document`.
"""

from collections.abc import Callable, Iterable, Iterator

from htmrs.ecg.recording import ARBITRARY_UNIT
from htmrs.ecg.rhythm.findings import Findings
from htmrs.report.document import Block, Columns, Document, Note, Statement
from htmrs.report.drawing import plain
from htmrs.report.holter import whole_trace
from htmrs.report.holter.beats import beat_shapes
from htmrs.report.holter.conduction import conduction
from htmrs.report.holter.overview import overview
from htmrs.report.holter.statements import NOT_LOOKED_FOR, headline, statements
from htmrs.report.holter.strips import strips
from htmrs.report.holter.study import Study
from htmrs.report.holter.tables import by_period, episode_lists
from htmrs.report.holter.traced_page import traced_page
from htmrs.report.holter.trends import trends
from htmrs.report.holter.variability import variability
from htmrs.report.holter.wording import Clock, percent

Section = Callable[[Study], Iterable[Block]]

HOLTER: list[Section] = [
    overview,
    trends,
    strips,
    by_period,
    variability,
    beat_shapes,
    conduction,
    episode_lists,
    traced_page,
]
"""What follows the sentences of findings."""
ONE_PAGE: list[Section] = [whole_trace.whole_trace, conduction, traced_page]
"""The same for a recording of up to a minute, on a page that lies on its side."""
_LONGEST_TITLE, _LONGEST_LIST = 120, 200


def recording_report(
    findings: Findings, title: str, *, date: bool = False, credit: str = "", given: int = 0
) -> Document:
    """Of the file's header it shows the rate, the leads, the time of day and, if asked, the `date`.

    `given` is the number of beats that were labelled in a review.
    """
    recording = findings.annotation.checked_recording()
    study = Study(recording, findings, Clock.of(recording, dated=date))
    short = recording.duration <= whole_trace.LONGEST
    said = statements(findings, study.clock)
    said += [Statement(note, "notable") for note in recording.notes]
    half = -(-len(said) // 2)
    blocks: list[Block] = [Columns([said[:half], said[half:]])] if short else [*said]
    blocks.append(Note(" ".join(_caveats(study, given))))
    blocks += [block for section in (ONE_PAGE if short else HOLTER) for block in section(study)]
    blocks += [Note(credit)] if credit else []
    heading = f"{'ECG' if short else 'Holter'} report" + f": {plain(title, _LONGEST_TITLE)}" * bool(
        title
    )
    return Document(heading, " ".join(_origin(study, date)), blocks, landscape=short)


def _origin(study: Study, dated: bool) -> Iterator[str]:
    recording, findings, clock = study.recording, study.findings, study.clock
    readable = percent(findings.readable / findings.duration)
    yield f"{headline(findings)}, {readable} readable."
    used = recording.channels_used or recording.leads or [f"{recording.n_leads}, unnamed"]
    yield f"Leads used: {plain(', '.join(used), _LONGEST_LIST)}, at {recording.fs:g} Hz."
    if left_out := [f"{name} {why}" for name, why in recording.channels_left_out.items()]:
        yield f"Left out: {plain('; '.join(left_out), _LONGEST_LIST)}."
    if study.beats.model:
        yield f"Model: {study.beats.model}."
    if dated:
        yield f"Recorded on {clock.first_day}." if clock.first_day else "Its date is not known."
    if clock.offset is None or recording.start_time is None:
        yield "Times are elapsed from the start, as +h:mm:ss."
    else:
        zone = f" in {name}" if (name := recording.start_time.tzname()) else ""
        yield f"Times are clock times{zone}, from {clock(0)}."


def _caveats(study: Study, given: int) -> Iterator[str]:
    if given:
        yield f"{given:,} of the marks were labelled in a review, singly, by family or by rhythm."
    yield f"A program gave {'the other' if given else 'these'} labels, and some will be wrong:"
    yield "check each finding against the trace. They are for research, not for diagnosis."
    yield NOT_LOOKED_FOR
    if (unit := study.recording.estimated_unit) == ARBITRARY_UNIT:
        yield "The scale of the voltage is unknown: heights in the pictures are in no true unit."
    elif unit:
        yield f"No unit of voltage was given, so {unit} was assumed from the size of the values:"
        yield "the heights in the pictures may be off by any factor."
