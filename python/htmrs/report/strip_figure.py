"""A labelled strip on ECG paper, as a matplotlib figure that its user can add to."""

import math
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from htmrs.ecg.annotation import Annotation
from htmrs.report.drawing import INK
from htmrs.report.holter import colours, paper
from htmrs.report.page import literal

LONGEST_SECONDS, _MOST_LEADS = 600, 15
_DEFAULT_SECONDS, _MM_AN_INCH = 10, 25.4
# Longer strips are squeezed into the width of this many seconds, and have no small squares.
_WIDEST_SECONDS = 15
# In millimetres.
_LEFT, _RIGHT, _TOP, _BOTTOM, _BETWEEN, _HIGHEST_LEAD = 20, 5, 12, 13, 3, 60


def plot_strip(annotation: Annotation, start: float, stop: float | None) -> Figure:
    recording, beats = annotation.checked_recording(), annotation.in_order()
    stop = min(start + _DEFAULT_SECONDS if stop is None else stop, recording.duration)
    if not 0 <= start < stop:
        raise ValueError(
            f"expected a start before the stop, within the {recording.duration:g} s recorded; "
            f"got {start:g} s and {stop:g} s"
        )
    if stop - start > LONGEST_SECONDS:
        raise ValueError(f"a strip is at most {LONGEST_SECONDS} s long, got {stop - start:g} s")
    traces = paper.TimeScale(start, stop).traces(recording)
    leads = paper.rhythm_leads(recording, traces, _MOST_LEADS)
    # Whole large squares, which are half a millivolt high.
    extents = np.array([paper.extent(traces[:, lead]) for lead in leads])
    limits = (
        np.column_stack([np.floor(2 * extents[:, 0] - 0.3), np.ceil(2 * extents[:, 1] + 0.3)]) / 2
    )
    spans = np.diff(limits).ravel()
    heights = spans * paper.gain_for(spans.max(), _HIGHEST_LEAD)
    width = paper.SPEED * min(stop - start, _WIDEST_SECONDS)
    size = np.array([_LEFT + width + _RIGHT, _TOP + (heights + _BETWEEN).sum() + _BOTTOM])

    figure = plt.figure(figsize=tuple(size / _MM_AN_INCH))
    times = (round(start * recording.fs) + np.arange(len(traces))) / recording.fs
    bottoms = size[1] - _TOP - (heights + _BETWEEN).cumsum() + _BETWEEN
    for lead, limit, height, bottom in zip(leads, limits, heights, bottoms, strict=True):
        place = tuple(np.array([_LEFT, bottom, width, height]) / np.tile(size, 2))
        axes = figure.add_axes(place, sharex=figure.axes[0] if figure.axes else None)
        axes.plot(times, traces[:, lead], color=INK, linewidth=0.8)
        axes.set(xlim=(start, stop), ylim=limit, facecolor=colours.PAPER)
        axes.set_ylabel(f"{literal(paper.lead_name(recording, lead))}\nmV")
        axes.tick_params(labelbottom=lead == leads[-1])
        _rule(axes, stop - start, height / (limit[1] - limit[0]))
    figure.axes[-1].set_xlabel("Seconds from the start")
    _label(figure.axes[0], beats, start, stop)
    return figure


def _rule(axes: Axes, seconds: float, gain: float) -> None:
    """Squares of 1 mm and 5 mm, as far as they can be told apart."""
    (left, right), (low, high) = axes.get_xlim(), axes.get_ylim()
    for millimetres, colour in ((1, colours.THIN_RULE), (5, colours.BOLD_RULE)):
        if seconds > millimetres * _WIDEST_SECONDS:
            continue
        x, y = millimetres / paper.SPEED, millimetres / gain
        style: dict[str, Any] = {"colors": colour, "linewidth": 0.5, "zorder": 0}
        axes.vlines(x * np.arange(math.ceil(left / x), right / x), low, high, **style)
        axes.hlines(y * np.arange(math.ceil(low / y), high / y), left, right, **style)


def _label(axes: Axes, beats: Annotation, start: float, stop: float) -> None:
    """Above the `axes`: each beat's label, and over them the rhythms."""

    def write(text: str, time: float, points: int, colour: str, align: str) -> None:
        place: dict[str, Any] = {
            "xycoords": axes.get_xaxis_transform(),
            "textcoords": "offset points",
        }
        axes.annotate(text, (time, 1), (0, points), color=colour, ha=align, **place)

    for time, label in paper.beats_within(beats, start, stop):
        if label != "N" or stop - start <= 2 * _WIDEST_SECONDS:
            write(literal(label), time, 3, colours.BEATS.get(label, INK), "center")
    for episode in paper.rhythms_within(beats, start, stop):
        colour, begins = colours.RHYTHMS[episode.name], max(episode.start_s, start)
        ends = min(episode.stop_s, stop)
        if episode.name != "sinus":
            axes.axvspan(begins, ends, color=colour, alpha=0.12, linewidth=0)
        if ends - begins > (stop - start) / 20:
            write(colours.SHORT_NAMES[episode.name], begins, 17, colour, "left")
