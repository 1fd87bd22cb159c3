"""The figures of the `motion` protocol: each group's response over time."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from htmrs.evaluation.motion.folds import FIRST_ORDER, SAMPLES_A_SECOND, SEQUENCES, Fold
from htmrs.evaluation.result import Exhibit
from htmrs.report.page import literal, new_figure


def plot_responses(fold: Fold) -> Figure:
    """The true activity, the top node's answer, and a row for each group's belief, over time."""

    def colours(activities: NDArray[np.str_]) -> NDArray[np.float64]:
        return np.asarray(colormaps["tab10"](np.searchsorted(fold.classes, activities) % 10))

    figure, (groups, probabilities) = new_figure(9.5, 4.6), fold.response
    strips, rows = figure.subplots(2, sharex=True, height_ratios=[1, 7])
    seconds, answered = len(groups) / SAMPLES_A_SECOND, fold.classes[probabilities.argmax(axis=1)]
    strips.imshow(
        colours(np.stack([fold.truth, answered])),
        extent=(0, seconds, 2, 0),
        aspect="auto",
        interpolation="nearest",
    )
    strips.axhline(1, color="white")
    strips.set_yticks([0.5, 1.5], ["true activity", "top node"])

    order = np.lexsort((groups.argmax(axis=0), fold.preferences))
    picture = np.repeat(colours(fold.preferences[order])[:, None], len(groups), axis=1)
    picture[..., 3] = groups.T[order].clip(0, 1)
    rows.imshow(picture, extent=(0, seconds, len(order), 0), aspect="auto", interpolation="nearest")
    for change in np.flatnonzero(fold.truth[1:] != fold.truth[:-1]):
        rows.axvline((change + 1) / SAMPLES_A_SECOND, color="0.8", linewidth=0.6, zorder=-1)
    rows.set(xlabel="seconds", ylabel=f"{len(order)} groups", yticks=[])
    keys = zip(colours(fold.classes), fold.classes, strict=True)
    handles = [Patch(color=tuple(colour), label=literal(name)) for colour, name in keys]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False)
    return figure


def exhibits(folds: dict[str, list[Fold]]) -> Iterator[Exhibit]:
    for model in (SEQUENCES, FIRST_ORDER):
        fold = folds[model][0]
        yield Exhibit(
            f"Each group's response: {model}",
            plot_responses(fold),
            f"The first fold's {len(fold.tested)} test trials as one stream. A group has the "
            "colour of the activity that it answered most in training, and is darker the more it "
            "is believed in. Groups are learned without labels.",
        )
