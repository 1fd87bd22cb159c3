"""Traces on ECG paper, with their beats and rhythms."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import Annotation, Episode
from htmrs.ecg.recording import Recording
from htmrs.report.drawing import INK, Drawing, plain
from htmrs.report.families import without_baseline
from htmrs.report.holter import colours
from htmrs.report.holter.statements import tone_of

SPEED, GAIN = 25, 10
"""The standard millimetres to a second, and to a millivolt."""
MARGIN, LABELS = 10, 7
"""The millimetres for the calibration pulse on the left, and for the labels above."""
_RHYTHM_LEADS = ("ii", "mlii", "v1")
# A trace whose span is under this many millivolts is drawn at twice the gain.
_FAINT = 0.4


@dataclass(frozen=True)
class TimeScale:
    """Places the seconds from `start` to `stop` on paper, at `speed` millimetres to a second."""

    start: float
    stop: float
    speed: float = SPEED

    def __call__(self, seconds: NDArray[np.float64] | float) -> NDArray[np.float64]:
        return np.asarray(
            MARGIN + self.speed * (np.clip(seconds, self.start, self.stop) - self.start)
        )

    def traces(self, recording: Recording) -> NDArray[np.float32]:
        """The millivolts from the baseline, shaped (samples, leads)."""
        first, last = (round(seconds * recording.fs) for seconds in (self.start, self.stop))
        return without_baseline(recording.window(first, max(last, first + 1)))


def lead_name(recording: Recording, lead: int) -> str:
    return plain((recording.leads and recording.leads[lead]) or f"Lead {lead + 1}", 24)


def rhythm_leads(recording: Recording, traces: NDArray[np.float32], most: int = 2) -> list[int]:
    """The leads with the fewest gaps in `traces`. Lead II and V1 show rhythm best."""
    present = (np.isfinite(traces).mean(axis=0) * 4).round()
    names = [lead_name(recording, lead).casefold() for lead in range(recording.n_leads)]
    order = sorted(range(len(names)), key=lambda i: (-present[i], names[i] not in _RHYTHM_LEADS))
    return sorted(order[:most])


def extent(trace: NDArray[np.float32]) -> tuple[float, float]:
    """The lowest and highest millivolts, but for a few stray samples."""
    known = trace[np.isfinite(trace)]
    low, high = np.quantile(known, [0.001, 0.999]).tolist() if len(known) else (0, 0)
    return low, high


def gain_for(span: float, room: float) -> float:
    """The standard gain, halved until `span` millivolts fit in `room` millimetres."""
    if 0 < span < _FAINT:
        return 2 * GAIN
    return float(GAIN / 2 ** np.ceil(np.log2(max(GAIN * span / room, 1))))


def draw_grid(drawing: Drawing, top: float, height: int) -> None:
    """Squares of 1 mm and 5 mm, across the drawing."""
    width = int(drawing.width)
    drawing.boxes(0, top, width, height, colours.PAPER)
    for step, colour, weight in ((1, colours.THIN_RULE, 0.1), (5, colours.BOLD_RULE, 0.15)):
        drawing.rules(np.arange(0, width + 1, step), top, 0, height, colour, weight)
        drawing.rules(0, top + np.arange(0, height + 1, step), width, 0, colour, weight)


def draw_pulse(drawing: Drawing, baseline: float, gain: float) -> None:
    """The calibration pulse of 1 mV."""
    heights = [0, 0, gain, gain, 0, 0]
    drawing.line([1, 2.5, 2.5, 7.5, 7.5, 9], baseline - np.array(heights), INK)


def draw_trace(
    drawing: Drawing, scale: TimeScale, fs: float, heights: NDArray[np.floating], width: float = 0.2
) -> None:
    drawing.line(MARGIN + np.arange(len(heights)) * scale.speed / fs, heights, INK, width)


def beats_within(beats: Annotation, start: float, stop: float) -> list[tuple[float, str]]:
    """The time and label of each of `beats`, which are in order, between two moments."""
    shown = slice(
        *beats.samples.searchsorted(np.ceil([start * beats.fs, stop * beats.fs]).astype(int))
    )
    return list(
        zip((beats.samples[shown] / beats.fs).tolist(), beats.labels[shown].tolist(), strict=True)
    )


def rhythms_within(beats: Annotation, start: float, stop: float) -> Sequence[Episode]:
    first = bisect_right(beats.rhythms, start, key=lambda episode: episode.stop_s)
    return beats.rhythms[first : bisect_left(beats.rhythms, stop, key=lambda e: e.start_s)]


def draw_labels(drawing: Drawing, scale: TimeScale, beats: Annotation, top: float) -> None:
    """The rhythms as a named band, solid where dangerous, over each beat's label and interval."""
    for episode in rhythms_within(beats, scale.start, scale.stop):
        left, right = scale(np.array([episode.start_s, episode.stop_s]))
        colour, name = colours.RHYTHMS[episode.name], colours.SHORT_NAMES[episode.name]
        solid = tone_of(episode.name) == "danger"
        drawing.boxes(left, top + 0.3, right - left, 2.9, colour, 1 if solid else 0.2)
        if right - left > 1.6 * len(name) + 1:
            drawing.text(
                left + 0.8, top + 2.55, name, "#fff" if solid else INK, size=2.2, bold=solid
            )
    shown = beats_within(beats, scale.start, scale.stop)
    for time, label in shown:
        colour = colours.BEATS.get(label, INK)
        drawing.text(
            float(scale(time)),
            top + LABELS - 0.8,
            plain(label, 6),
            colour,
            anchor="middle",
            size=2.8,
            bold=label != "N",
        )
    for (before, _), (after, _) in pairwise(shown):
        between = rhythms_within(beats, before, after)
        broken = any(episode.name in ("vf", "unreadable") for episode in between)
        if (after - before) * scale.speed > 8.5 and not broken:
            middle = float(scale((before + after) / 2))
            drawing.text(
                middle,
                top + LABELS - 1,
                f"{1000 * (after - before):.0f}",
                anchor="middle",
                size=1.9,
            )
