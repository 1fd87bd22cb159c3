"""The plot of the `review` protocol."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from htmrs.report.drawing import ACCENT, MUTED
from htmrs.report.page import new_figure

Curves = Mapping[str, Mapping[str, Sequence[float | None]]]
"""F1 by way of choosing beats (two of them), by class and by number of labels."""


def plot_curves(counts: Sequence[int], curves: Curves, labels: Sequence[str]) -> Figure:
    """F1 against the number of labels, with a panel for each class in `labels`."""
    figure = new_figure(3 * len(labels) + 0.5, 3)
    for place, label in enumerate(labels, 1):
        axes = figure.add_subplot(1, len(labels), place)
        for way, colour in zip(curves, (ACCENT, MUTED), strict=True):
            f1 = [value or 0 for value in curves[way][label]]
            axes.plot(counts, f1, "o-", color=colour, markersize=3, label=way)
        axes.set(title=f"{label} beats", xlabel="labels a record", ylim=(None, 100))
        axes.grid(alpha=0.3)
        if place == 1:
            axes.set_ylabel("F1, %")
            axes.legend(frameon=False, loc="lower right")
    return figure
