"""The figures of the protocols on pictures: errors, confusion matrices and mistakes."""

import math
from collections.abc import Iterator

from matplotlib.figure import Figure

from htmrs.evaluation.page import Exhibit
from htmrs.evaluation.pictures.results import Evaluation, Table, Tally
from htmrs.report.page import literal, new_figure

MOST_MISTAKES = 28


def plot_confusion(tally: Tally, title: str = "") -> Figure:
    """Counts over all draws. The shade is the share of the true class."""
    figure, counts = new_figure(3.0, 2.7), tally.confusion
    axes, shares = figure.subplots(), counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shares**0.5, cmap="Blues", vmin=0, vmax=1)
    for row, line in enumerate(counts):
        for column, count in enumerate(line):
            colour = "white" if shares[row, column] > 0.4 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    ticks, labels = range(len(counts)), [literal(label) for label in tally.classes]
    axes.set(xticks=ticks, xticklabels=labels, yticks=ticks, yticklabels=labels)
    axes.set(xlabel="predicted", ylabel="true", title=literal(title))
    return figure


def plot_errors(table: Table) -> Figure:
    """Each model's error under each condition, on a logarithmic scale."""
    figure = new_figure(min(9.5, 4.5 + 0.5 * len(table.rows)), 3.6)
    axes = figure.subplots()
    for index, (model, marker) in enumerate(zip(table.models, "os^Dv", strict=False)):
        errors = [100 - row[model].accuracy for row in table.rows.values()]
        # Side by side, so that equal errors do not hide each other.
        nudge = 0 if table.is_curve else 0.15 * (index - (len(table.models) - 1) / 2)
        places = [place + nudge for place in range(len(errors))]
        axes.plot(places, errors, marker + "-" * table.is_curve, label=model, clip_on=False)
    # Linear near zero, which a logarithm cannot show.
    axes.set_yscale("symlog", linthresh=0.5)
    rotation, side = (0, "center") if table.is_curve else (30, "right")
    axes.set_xticks(range(len(table.rows)), list(table.rows), rotation=rotation, ha=side)
    top = max(1.0, axes.get_ylim()[1])
    ticks = [tick for tick in (0, 0.25, 0.5, 1, 2, 5, 10, 20, 50) if tick <= top]
    axes.set_yticks(ticks, map(str, ticks))
    axes.set(
        xlabel=table.condition,
        ylabel="errors, %",
        ylim=(0, top),
        xlim=(-0.5, len(table.rows) - 0.5),
    )
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def exhibits(evaluation: Evaluation) -> Iterator[Exhibit]:
    first = evaluation.tables[0]
    for table in evaluation.tables:
        if table is first or table.is_curve:
            caption = "Errors, on a scale that is logarithmic above 0.5%."
            yield Exhibit(table.title, plot_errors(table), caption)
    model = first.models[0]
    for condition, row in first.rows.items():
        mistakes = row[model].mistakes
        shown = mistakes[:: math.ceil(len(mistakes) / MOST_MISTAKES) or 1]
        yield Exhibit(
            f"Confusion and mistakes: {model}",
            plot_confusion(row[model], f"{first.condition}: {condition}"),
            f"All draws. Mistakes in the first: {len(mistakes)}, with {len(shown)} shown.",
            [(own.picture, f"{own.truth} taken for {own.predicted}") for own in shown],
        )
