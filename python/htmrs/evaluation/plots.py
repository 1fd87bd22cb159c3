"""The plots that several subjects share."""

from matplotlib.figure import Figure

from htmrs.evaluation.metrics import Confusion
from htmrs.report.page import literal, new_figure


def plot_confusion(confusion: Confusion, title: str = "") -> Figure:
    """The counts, each shaded by its share of the true class."""
    figure, counts = new_figure(3.0, 2.7), confusion.counts
    axes, shares = figure.subplots(), confusion.balanced().counts
    axes.imshow(shares**0.5, cmap="Blues", vmin=0, vmax=1)
    for row, line in enumerate(counts):
        for column, count in enumerate(line):
            colour = "white" if shares[row, column] > 0.4 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    ticks, labels = range(len(counts)), [literal(label) for label in confusion.classes]
    axes.set(xticks=ticks, xticklabels=labels, yticks=ticks, yticklabels=labels)
    axes.set(xlabel="predicted", ylabel="true", title=literal(title))
    return figure
