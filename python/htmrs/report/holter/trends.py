"""The whole recording in one picture: its rhythms, over its heart rate, over its ectopy."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.rhythm.episodes import Episodes, Seconds
from htmrs.ecg.rhythm.findings import RATE_SECONDS
from htmrs.report.document import WIDTH, Block, Picture
from htmrs.report.drawing import GREY, INK, MUTED, Drawing
from htmrs.report.holter import colours
from htmrs.report.holter.statements import ECTOPY, tone_of
from htmrs.report.holter.study import Study
from htmrs.report.holter.wording import DAY, HOUR, length

# In millimetres.
_LEFT, _PLOT, _LANE, _RATE, _ECTOPY, _AXIS = 20, 158, 3.2, 36, 7, 7
_MOST_BINS, _MOST_TICKS = 400, 12
_TICK_SECONDS = (*(60 * m for m in (1, 2, 5, 10, 15, 30)), *(HOUR * h for h in (1, 2, 3, 6, 12)))


def trends(study: Study) -> Iterator[Block]:
    findings = study.findings
    bins = int(np.clip(findings.duration / RATE_SECONDS, 1, _MOST_BINS))
    edges, lanes = np.linspace(0, findings.duration, bins + 1), list(_lanes(study))
    labels = [label for label in ECTOPY if study.beats.counts.get(label)]
    rate_top = _LANE * len(lanes) + 2
    bottom = rate_top + _RATE + (_ECTOPY + 2) * len(labels)
    drawing = Drawing(WIDTH, bottom + _AXIS)
    _time_axis(drawing, study, bottom)
    fine = np.linspace(0, findings.duration, _MOST_BINS + 1)
    for row, (name, colour, found, is_event) in enumerate(lanes):
        share = np.diff(found.seconds_before(fine)) / fine[1]
        # A bar is as high as the rhythm's share of its time, but the briefest episode shows.
        heights = (_LANE - 0.6) * np.where(share > 1e-9, share.clip(1 if is_event else 0.3, 1), 0)
        _bars(drawing, _LANE * (row + 1), heights, colour)
        drawing.text(_LEFT - 1.5, _LANE * (row + 1) - 0.4, name, colour, anchor="end", size=2.3)
    _heart_rate(drawing, study, edges, rate_top)
    for row, label in enumerate(labels, 1):
        _ectopy(drawing, study, label, edges, rate_top + _RATE + (_ECTOPY + 2) * row)
    caption = f"The line is the mean rate of each {length(edges[1])}, and the shade is its range."
    yield Picture(drawing, "Rhythm and heart rate", caption)


def rate_ranges(windows: Episodes, edges: Seconds) -> tuple[Seconds, Seconds]:
    """The lowest and highest rate of the `windows` centred between each two `edges`, or NaN."""
    first = ((windows.start + windows.stop) / 2).searchsorted(edges)
    rates, empty = np.append(windows.rate[: first[-1]], np.nan), np.diff(first) == 0
    lowest, highest = (extreme.reduceat(rates, first[:-1]) for extreme in (np.fmin, np.fmax))
    return np.where(empty, np.nan, lowest), np.where(empty, np.nan, highest)


def _lanes(study: Study) -> Iterator[tuple[str, str, Episodes, bool]]:
    """Each rhythm's name, colour and episodes, and whether these are drawn at full height."""
    for name, found in study.findings.episodes.items():
        if len(found):
            is_event = tone_of(name) == "danger" or name == "svt"
            yield colours.SHORT_NAMES[name], colours.RHYTHMS[name], found, is_event
        if name == "vt" and len(study.findings.pauses):
            yield "Pause", GREY, study.findings.pauses, True


def _bars(drawing: Drawing, base: float, heights: NDArray[np.float64], colour: str) -> None:
    width = _PLOT / len(heights)
    drawing.rules(_LEFT, base, right=_PLOT)
    drawing.boxes(_LEFT + width * np.arange(len(heights)), base, width + 0.05, -heights, colour)


def _heart_rate(drawing: Drawing, study: Study, edges: Seconds, top: float) -> None:
    means = study.findings.rates(edges)
    lowest, highest = rate_ranges(study.findings.rate_windows(), edges)
    most = 50 * np.ceil(np.nanmax(np.concatenate([means, highest, [101]])) / 50)
    base, scale, width = top + _RATE, _RATE / most, _PLOT / len(means)
    for rate in range(0, int(most) + 1, 50 * int(np.ceil(most / 300))):
        drawing.rules(_LEFT, base - scale * rate, right=_PLOT)
        drawing.text(_LEFT - 1.5, base - scale * rate + 0.8, str(rate), anchor="end", size=2.1)
    drawing.text(0, top + _RATE / 2 - 0.5, "Beats a")
    drawing.text(0, top + _RATE / 2 + 2.5, "minute")
    left = _LEFT + width * np.arange(len(means))
    drawing.boxes(left, base - scale * highest, width + 0.05, scale * (highest - lowest), "#c5d3e2")
    drawing.line(left + width / 2, base - scale * means, INK, 0.25)


def _ectopy(drawing: Drawing, study: Study, label: str, edges: Seconds, base: float) -> None:
    times, colour = study.beats.times, colours.BEATS[label]
    total = np.diff(times.searchsorted(edges)).clip(1)
    shares = 100 * np.diff(times[study.beats.labels == label].searchsorted(edges)) / total
    most = 10 * max(np.ceil(shares.max() / 10), 1)
    _bars(drawing, base, _ECTOPY * shares / most, colour)
    drawing.text(0, base - 1.5, f"{label} beats", colour)
    drawing.text(_LEFT - 1.5, base - _ECTOPY + 2, f"{most:.0f}%", anchor="end", size=2.1)


def _time_axis(drawing: Drawing, study: Study, bottom: float) -> None:
    clock, duration = study.clock, study.findings.duration
    days = DAY * np.ceil(duration / DAY / _MOST_TICKS)
    step = next((step for step in _TICK_SECONDS if duration <= _MOST_TICKS * step), days)
    ticks = np.arange(-(clock.offset or 0) % step, duration + 1e-6, step)
    places = _LEFT + _PLOT * ticks / duration
    drawing.rules(places, 0, down=bottom, colour="#e9ecf0")
    drawing.rules(places, bottom, down=1, colour=MUTED)
    last_day = ""
    for tick, x in zip(ticks, places, strict=True):
        drawing.text(x, bottom + 3.4, clock.minute(tick), anchor="middle", size=2.1)
        if clock.several_days and last_day != (last_day := clock.day(tick)):
            drawing.text(x, bottom + 6.2, last_day, anchor="middle", size=2.1)
    drawing.text(0, bottom + 3.4, "+h:mm" if clock.offset is None else "Time")
