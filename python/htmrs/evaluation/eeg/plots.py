"""The figures of the `eeg` protocol: confusion matrices, and segments taken rightly or wrongly."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from htmrs.evaluation.eeg import bonn
from htmrs.evaluation.eeg.protocol import Predictions
from htmrs.evaluation.page import Exhibit
from htmrs.evaluation.pictures.plots import plot_confusion
from htmrs.evaluation.pictures.results import Tally
from htmrs.report.page import INK, literal, new_figure

MOST_MISTAKES = 8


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


def exhibits(predictions: Predictions) -> Iterator[Exhibit]:
    segments, model = predictions.segments, next(iter(predictions.by_model))
    firsts = {int(np.argmax(segments.sets == name)): "" for name in bonn.SETS}
    yield Exhibit("The five sets", plot_segments(segments, firsts), "The first segment of each.")
    for task, classes in bonn.TASKS.items():
        section, tally = f"{model}: {task}", Tally(classes)
        tally.confusion = predictions.confusion(model, task)
        yield Exhibit(section, plot_confusion(tally), "Segments, over all ten folds.")
        wrong = np.flatnonzero(predictions.wrong(model, task)).tolist()
        if shown := wrong[:: -(-len(wrong) // MOST_MISTAKES) or 1]:
            titles = {i: f", taken for {predictions.by_model[model][task][i]}" for i in shown}
            caption = f"Mistakes: {len(wrong)}, with {len(shown)} shown."
            yield Exhibit(section, plot_segments(segments, titles), caption)
