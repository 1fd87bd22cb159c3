"""The figures of the `eeg` protocol: confusion matrices, and segments taken rightly or wrongly."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from htmrs.evaluation.eeg import bonn
from htmrs.evaluation.metrics import Confusion
from htmrs.evaluation.plots import plot_confusion
from htmrs.evaluation.result import Exhibit
from htmrs.report.drawing import INK
from htmrs.report.page import literal, new_figure

MOST_MISTAKES = 8  # A limit, to keep the page small.


def plot_segments(segments: bonn.Segments, titles: Mapping[int, str]) -> Figure:
    """The segments at some indices, one under another, each on its own scale."""
    figure = new_figure(9.5, 0.5 + 1.05 * len(titles))
    rows = figure.subplots(len(titles), sharex=True, squeeze=False)[:, 0]
    seconds = np.arange(segments.signals.shape[1]) / bonn.FS
    for axes, (index, title) in zip(rows, titles.items(), strict=True):
        axes.plot(seconds, segments.signals[index], color=INK, linewidth=0.5)
        axes.set_title(literal(f"{segments.names[index]}{title}"), loc="left", fontsize="medium")
    rows[-1].set(xlabel="seconds", xlim=(0, seconds[-1]))
    return figure


def exhibits(
    segments: bonn.Segments, model: str, predicted: Mapping[str, NDArray[np.str_]]
) -> Iterator[Exhibit]:
    """`predicted` has the model's class for each segment, by task."""
    firsts = {int(np.argmax(segments.sets == name)): "" for name in bonn.SETS}
    yield Exhibit("The five sets", plot_segments(segments, firsts), "The first segment of each.")
    for task, classes in bonn.TASKS.items():
        section, truth = f"{model}: {task}", segments.labels(task)
        confusion = Confusion.of(classes, truth, predicted[task])
        yield Exhibit(section, plot_confusion(confusion), "Segments, over all ten folds.")
        wrong = np.flatnonzero(predicted[task] != truth).tolist()
        if shown := wrong[:: -(-len(wrong) // MOST_MISTAKES) or 1]:
            titles = {i: f", taken for {predicted[task][i]}" for i in shown}
            caption = f"Mistakes: {len(wrong)}, with {len(shown)} shown."
            yield Exhibit(section, plot_segments(segments, titles), caption)
