"""Plots of a labelled recording."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from htmrs.ecg.annotation import Annotation
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.episodes import Episodes
from htmrs.ecg.rhythm.findings import ECTOPIC, Findings
from htmrs.report.families import Family, without_baseline
from htmrs.report.page import ACCENT, INK, MUTED, literal

STRIP_SECONDS = 10
_WIDTH_INCHES = 10
_COLOURS = {"S": ACCENT, "V": "#c0272d", "F": "#8e44ad", "Q": "#6b7480"}
_PAPER, _THIN_RULE, _BOLD_RULE = "#fffafa", "#f8dcdc", "#eba9a9"
_MOST_BINS, _MOST_MEMBERS = 720, 30
# The paper has 25 mm to a second, and each lead has a band of this height on it.
_MM_A_SECOND, _BAND_MM, _LABEL_MM = 25, 35, 5

# Margins are set by hand: a layout engine would take longer than labelling a day of beats.


def plot_trends(findings: Findings) -> Figure:
    """The heart rate through the recording, and below it the share of ectopic beats."""
    duration, beats = findings.duration, findings.annotation
    unit, seconds = ("hours", 3600) if duration > 7200 else ("minutes", 60)
    unit, seconds = (unit, seconds) if duration > 180 else ("seconds", 1)
    figure = Figure((_WIDTH_INCHES, 3.8))
    margins = {"left": 0.07, "right": 0.99, "bottom": 0.13, "top": 0.93, "hspace": 0.1}
    rate, burden = figure.subplots(2, sharex=True, height_ratios=[2, 1], gridspec_kw=margins)

    edges = np.linspace(0, duration, int(np.clip(duration / 5, 1, _MOST_BINS)) + 1)
    rates = findings.rates(edges)
    rate.stairs(rates, edges / seconds, baseline=None, color=INK)
    for name, episodes, colour in (
        ("unreadable", findings.unreadable, MUTED),
        ("irregular", findings.irregular, "#f0c36d"),
        ("pause", findings.pauses, "#2e8555"),
    ):
        if len(episodes):
            spans = np.column_stack([episodes.start, episodes.seconds]) / seconds
            style = {"color": colour, "alpha": 0.45, "linewidth": 0.5, "label": name}
            rate.broken_barh(spans.tolist(), (0, 1), transform=rate.get_xaxis_transform(), **style)
    highest = np.nanmax(np.append(rates, 100))
    rate.set(ylabel="beats a minute", xlim=(0, duration / seconds), ylim=(0, 1.1 * highest))

    edges = np.linspace(0, duration, int(np.clip(duration / 10, 1, _MOST_BINS // 5)) + 1)
    total = np.histogram(beats.times, edges)[0].clip(min=1)
    for label in (label for label in ECTOPIC if label in beats.classes):
        share = 100 * np.histogram(beats.times[beats.labels == label], edges)[0] / total
        burden.stairs(share, edges / seconds, color=_COLOURS[label], label=f"{label} beats")
    burden.set(ylabel="% of beats", xlabel=f"{unit} from the start")
    burden.set_ylim(0, max(burden.get_ylim()[1], 5))
    for axes in (rate, burden):
        axes.spines[["top", "right"]].set_visible(False)
    if any(axes.get_legend_handles_labels()[0] for axes in figure.axes):
        figure.legend(loc="upper right", ncols=5, frameon=False, borderaxespad=0)
    return figure


def plot_family(family: Family, leads: Sequence[int]) -> Figure:
    """The members' shapes over each other, with their median in bold, a row for each lead."""
    figure = Figure((1.35, 0.8 * len(leads)))
    colour = _COLOURS.get(family.label, INK)
    for row, lead in enumerate(reversed(leads)):
        shapes = family.shapes[:, :, lead]
        median = np.median(np.nan_to_num(shapes), axis=0)
        middle, span = (median.min() + median.max()) / 2, max(float(np.ptp(median)), 0.1)
        for lines, width, alpha in ((shapes[:_MOST_MEMBERS], 0.5, 0.25), (median[None], 1.4, 1)):
            heights = (row + 0.5 + ((lines - middle) / (1.5 * span)).clip(-0.5, 0.5)) / len(leads)
            points = np.stack(np.broadcast_arrays(np.linspace(0, 1, len(median)), heights), axis=-1)
            # Axes take far longer to make than these lines take to draw.
            figure.add_artist(
                LineCollection(list(points), color=colour, linewidth=width, alpha=alpha)
            )
    return figure


def plot_strip(
    recording: Recording, findings: Findings, start: float, leads: Sequence[int]
) -> Figure:
    """Ten seconds from `start` on ECG paper, with each beat's label above it."""
    first = round(start * recording.fs)
    traces = without_baseline(recording.window(first, first + round(STRIP_SECONDS * recording.fs)))
    width, height = STRIP_SECONDS * _MM_A_SECOND, _BAND_MM * len(leads) + _LABEL_MM
    figure = Figure((_WIDTH_INCHES, _WIDTH_INCHES * height / width), facecolor=_PAPER)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    for step, colour in ((1, _THIN_RULE), (5, _BOLD_RULE)):
        axes.vlines(range(0, width + 1, step), 0, height, colour, linewidth=0.5)
        axes.hlines(range(0, height + 1, step), 0, width, colour, linewidth=0.5)

    for row, lead in enumerate(leads):
        trace, bottom = traces[:, lead], _BAND_MM * (len(leads) - 1 - row)
        low, high = np.nanmin(np.append(trace, 0)), np.nanmax(np.append(trace, 0))
        gain = _gain(high - low)
        millimetres = bottom + _BAND_MM / 2 + gain * (trace - (low + high) / 2)
        axes.plot(np.arange(len(trace)) * width / len(trace), millimetres, color=INK, linewidth=0.8)
        name = recording.leads[lead] if recording.leads else f"Lead {lead + 1}"
        axes.text(1, bottom + 1, f"{literal(name)}, {gain:g} mm/mV", size=8, color=INK)

    for left, right in _within(findings.unreadable, start):
        axes.axvspan(left * _MM_A_SECOND, right * _MM_A_SECOND, color=MUTED, alpha=0.3, linewidth=0)
    for time, label in _labels_within(findings.annotation, start):
        style = {"color": _COLOURS.get(label, INK), "weight": "bold", "ha": "center"}
        axes.text(time * _MM_A_SECOND, height - 4, literal(label), fontdict=style)
    return figure


def _gain(span: float) -> float:
    """The standard 10 mm to a millivolt, halved until the trace fits its band."""
    return float(10 / 2 ** np.ceil(np.log2(max(10 * span / _BAND_MM, 1))))


def _within(episodes: Episodes, start: float) -> NDArray[np.float64]:
    spans = (np.column_stack([episodes.start, episodes.stop]) - start).clip(0, STRIP_SECONDS)
    visible: NDArray[np.float64] = spans[spans[:, 0] < spans[:, 1]]
    return visible


def _labels_within(beats: Annotation, start: float) -> list[tuple[float, str]]:
    times = beats.times - start
    shown = (times >= 0) & (times < STRIP_SECONDS)
    return list(zip(times[shown].tolist(), beats.labels[shown].tolist(), strict=True))
