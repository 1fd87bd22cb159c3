"""The figures of the protocols on pictures: errors, confusion matrices and mistakes."""

import math
from collections.abc import Iterator

from matplotlib.figure import Figure

from htmrs.evaluation.metrics import Confusion
from htmrs.evaluation.pictures.trials import Rows, Table, mean_accuracy, models_of
from htmrs.evaluation.plots import plot_confusion
from htmrs.evaluation.result import Exhibit
from htmrs.report.page import new_figure

MOST_MISTAKES = 28  # A limit, to keep the page small.


def plot_errors(table: Table, rows: Rows) -> Figure:
    """Each model's error under each condition, on a logarithmic scale."""
    figure = new_figure(min(9.5, 4.5 + 0.5 * len(rows)), 3.6)
    axes = figure.subplots()
    for index, (model, marker) in enumerate(zip(models_of(rows), "os^Dv", strict=False)):
        errors = [100 - mean_accuracy(row[model]) for row in rows.values()]
        # Side by side, so that equal errors do not hide each other.
        nudge = 0 if table.is_curve else 0.15 * (index - (len(models_of(rows)) - 1) / 2)
        places = [place + nudge for place in range(len(errors))]
        axes.plot(places, errors, marker + "-" * table.is_curve, label=model, clip_on=False)
    # Linear near zero, which a logarithm cannot show.
    axes.set_yscale("symlog", linthresh=0.5)
    rotation, side = (0, "center") if table.is_curve else (30, "right")
    axes.set_xticks(range(len(rows)), list(rows), rotation=rotation, ha=side)
    top = max(1.0, axes.get_ylim()[1])
    ticks = [tick for tick in (0, 0.25, 0.5, 1, 2, 5, 10, 20, 50) if tick <= top]
    axes.set_yticks(ticks, map(str, ticks))
    axes.set(
        xlabel=table.heading,
        ylabel="errors, %",
        ylim=(0, top),
        xlim=(-0.5, len(rows) - 0.5),
    )
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def exhibits(tables: dict[Table, Rows]) -> Iterator[Exhibit]:
    first = next(iter(tables))
    for table, rows in tables.items():
        if table is first or table.is_curve:
            caption = "Errors, on a scale that is logarithmic above 0.5%."
            yield Exhibit(table.title, plot_errors(table, rows), caption)
    model = models_of(tables[first])[0]
    for condition, row in tables[first].items():
        confusion = Confusion.total(trial.confusion for trial in row[model])
        mistakes = row[model][0].mistakes
        shown = mistakes[:: math.ceil(len(mistakes) / MOST_MISTAKES) or 1]
        yield Exhibit(
            f"Confusion and mistakes: {model}",
            plot_confusion(confusion, f"{first.heading}: {condition}"),
            f"All draws. Mistakes in the first: {len(mistakes)}, with {len(shown)} shown.",
            shown,
        )
