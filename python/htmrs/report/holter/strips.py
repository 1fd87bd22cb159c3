"""A strip for each finding, with its onset in view and its beats marked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from htmrs.ecg.annotation import MEANINGS
from htmrs.ecg.rhythm.episodes import Episodes
from htmrs.report.document import WIDTH, Block, Heading, Note, Picture
from htmrs.report.drawing import ACCENT, INK, Drawing, plain
from htmrs.report.holter import paper
from htmrs.report.holter.beats import commonest_labels
from htmrs.report.holter.paper import LABELS, SPEED, TimeScale
from htmrs.report.holter.statements import described, longest_of
from htmrs.report.holter.study import Study
from htmrs.report.holter.wording import length, per_minute, titled

# In millimetres: the trace's width, the least and most height of a lead, and the context's height.
_TRACE, _LEAST_LEAD, _MOST_LEAD, _CONTEXT = 175, 15, 35, 9
# Of a strip, this share at least comes before an onset.
_LEAD_IN = 0.25
# In seconds: the context's length, and the least time around a finding that is shown whole.
_CONTEXT_SECONDS, _LEAST_SPARE = 60, 0.4
_MARK = "#ffd84d"


@dataclass(frozen=True)
class Example:
    """The seconds from `start` to `stop` are marked. `slow` paper shows twice as many."""

    title: str
    detail: str
    start: float
    stop: float
    slow: bool = False


def strips(study: Study) -> Iterator[Block]:
    yield Heading("Strips")
    yield Note(
        "Yellow marks the finding. Above the trace are the rhythm, each beat's label, and the RR "
        "intervals in ms. The pulse on the left is 1 mV. Under each strip is the minute around it."
    )
    shown: dict[tuple[float, float], Example] = {}
    for example in _examples(study):
        place = example.start, example.stop
        # Two findings in one place share a strip.
        if first := shown.get(place):
            example = replace(first, title=f"{first.title}. {example.title}")
        shown[place] = example
    yield from (_strip(study, example) for example in shown.values())


def _examples(study: Study) -> Iterator[Example]:
    """In order of danger."""
    findings = study.findings
    yield from _of_rhythms(study, "vf", "vt")
    if len(pause := findings.pauses.longest()):
        yield _example("Longest pause", length(pause.seconds[0]), pause, whole=True)
    yield from _of_af(study)
    yield from _of_rhythms(study, "svt", "idioventricular")
    if len(slowest := findings.bradycardia.slowest()):
        yield _example("Bradycardia, slowest", described("bradycardia", slowest), slowest)
    if len(windows := findings.rate_windows()):
        for title, window in (("Lowest", windows.slowest()), ("Highest", windows.fastest())):
            yield _example(f"{title} heart rate", per_minute(window.rate[0]), window, whole=True)
    yield from _of_rhythms(study, "paced", "bigeminy", "trigeminy", "other")
    for label, couplets in reversed(findings.couplets.items()):
        if len(couplets):
            yield _example(f"A couplet of {label} beats", "", couplets[len(couplets) // 2 :])
    yield from _typical_beats(study)
    if len(lost := findings.unreadable.longest()):
        yield _example("Longest unreadable stretch", length(lost.seconds[0]), lost)


def _example(title: str, detail: str, found: Episodes, whole: bool = False) -> Example:
    """The first of `found`. To show it `whole`, the paper may run slowly."""
    slow = whole and bool(found.seconds[0] > _TRACE / SPEED - _LEAST_SPARE)
    return Example(title, detail, float(found.start[0]), float(found.stop[0]), slow)


def _of_rhythms(study: Study, *rhythms: str) -> Iterator[Example]:
    for rhythm in rhythms:
        if not len(found := study.findings.episodes[rhythm]):
            continue
        longest, fastest = longest_of(rhythm, found), found.fastest()
        chosen = {", longest" if len(found) > 1 else "": longest}
        if rhythm in ("vt", "svt") and len(found) > 1:
            both = longest.start[0] == fastest.start[0]
            chosen = {", longest and fastest": longest} if both else chosen | {", fastest": fastest}
        for which, episode in chosen.items():
            yield _example(titled(rhythm) + which, described(rhythm, episode), episode)


def _of_af(study: Study) -> Iterator[Example]:
    yield from _of_rhythms(study, "af")
    found = study.findings.episodes["af"]
    # The longest episode may have been under way from the start.
    if len(onset := found[1:].longest()) and found.longest().start[0] == 0:
        yield _example("An onset of AF", described("af", onset), onset)
    if len(fastest := study.findings.rate_windows("af").fastest()):
        yield _example("Highest rate in AF", per_minute(fastest.rate[0]), fastest, whole=True)


def _typical_beats(study: Study) -> Iterator[Example]:
    beats = study.beats
    normal = beats.labels == "N"
    amid_normal = np.logical_and.reduce([np.roll(normal, shift) for shift in (-2, -1, 1, 2)])
    for label in reversed(commonest_labels(beats)):
        of_class = np.flatnonzero(beats.labels == label)
        # Runs and couplets have strips of their own.
        if label != "Q" and amid_normal[of_class].any():
            of_class = of_class[amid_normal[of_class]]
        # The surest beat would flatter the model, so this one is of middling certainty.
        certainty = beats.probabilities[:, beats.classes.index(label)][of_class]
        middling = of_class[certainty.argpartition(len(of_class) // 2)[len(of_class) // 2]]
        time = beats.samples[middling] / beats.fs
        yield Example(f"A typical {plain(label, 24)} beat", MEANINGS.get(label, ""), time, time)


def _around(study: Study, start: float, seconds: float) -> TimeScale:
    """`seconds` across the page, from `start` or as near as the recording allows."""
    start = max(min(start, study.findings.duration - seconds), 0)
    return TimeScale(start, start + seconds, _TRACE / seconds)


def _strip(study: Study, example: Example) -> Picture:
    recording, seconds = study.recording, _TRACE / SPEED * (2 if example.slow else 1)
    spare = seconds - (example.stop - example.start)
    scale = _around(
        study, example.start - (spare / 2 if spare > _LEAST_SPARE else _LEAD_IN * seconds), seconds
    )
    traces = scale.traces(recording)
    leads = paper.rhythm_leads(recording, traces)
    extents = np.array([paper.extent(traces[:, lead]) for lead in leads])
    spans = np.diff(extents).ravel()
    gain = paper.gain_for(spans.max(), _MOST_LEAD)
    heights = (5 * np.ceil((gain * spans + 2) / 5)).clip(max(_LEAST_LEAD, gain + 5))
    bottom = LABELS + int(heights.sum())

    drawing = Drawing(WIDTH - 1, bottom + _CONTEXT + 1)
    paper.draw_grid(drawing, LABELS, bottom - LABELS)
    _mark(drawing, scale, example, 3.4, bottom - 3.4)
    paper.draw_labels(drawing, scale, study.beats, 0)
    for lead, middle, height, low in zip(
        leads, extents.mean(axis=1), heights, heights.cumsum() + LABELS, strict=True
    ):
        paper.draw_trace(
            drawing, scale, recording.fs, low - height / 2 - gain * (traces[:, lead] - middle)
        )
        drawing.text(0.8, low - height + 2.8, paper.lead_name(recording, lead), INK, bold=True)
    paper.draw_pulse(drawing, bottom - 1, gain)
    _context(drawing, study, example, scale, leads[0], bottom + 1)
    facts = [
        example.detail,
        f"at {study.clock(example.start)}",
        f"{scale.speed:g} mm/s, {gain:g} mm/mV",
    ]
    return Picture(drawing, example.title, " · ".join(filter(None, facts)))


def _mark(drawing: Drawing, scale: TimeScale, example: Example, top: float, height: float) -> None:
    # Enough on either side to take in a whole QRS complex.
    left, right = scale(np.array([example.start - 0.12, example.stop + 0.12]))
    drawing.boxes(left, top, right - left, height, _MARK, 0.2)


def _context(
    drawing: Drawing, study: Study, example: Example, strip: TimeScale, lead: int, top: float
) -> None:
    scale = _around(study, strip.start - _LEAD_IN * _CONTEXT_SECONDS, _CONTEXT_SECONDS)
    trace = scale.traces(study.recording)[:, lead]
    low, high = paper.extent(trace)
    heights = top + _CONTEXT * (0.9 - 0.8 * (trace - low) / max(high - low, 0.2)).clip(0, 1)
    _mark(drawing, scale, example, top, _CONTEXT)
    paper.draw_trace(drawing, scale, study.recording.fs, heights, 0.12)
    left, right = scale(np.array([strip.start, strip.stop]))
    drawing.rules([left, left, right], top + 0.2, [right - left, 0, 0], [0, 2, 2], ACCENT, 0.4)
    drawing.text(0.8, top + _CONTEXT / 2 + 1, "1 min", size=2.1)
