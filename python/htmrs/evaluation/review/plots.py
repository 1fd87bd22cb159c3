"""The plots of the `review` protocol."""

from collections.abc import Iterator

from htmrs.evaluation.page import Exhibit
from htmrs.evaluation.review import protocol as review
from htmrs.report.page import ACCENT, MUTED, new_figure

# A class with fewer beats than this has no F1 worth plotting.
_FEWEST_BEATS = 20


def exhibits(trials: dict[str, review.Trial]) -> Iterator[Exhibit]:
    for name, trial in trials.items():
        classes = trial.total(review.SUGGESTED, 0).by_class()
        labels = [own for own in review.SHOWN if (classes[own]["beats"] or 0) >= _FEWEST_BEATS]
        figure = new_figure(3 * len(labels) + 0.5, 3)
        for place, label in enumerate(labels, 1):
            axes = figure.add_subplot(1, len(labels), place)
            for way, colour in ((review.SUGGESTED, ACCENT), (review.RANDOM, MUTED)):
                f1 = [own or 0 for own in trial.curve(way, label)]
                axes.plot(review.COUNTS, f1, "o-", color=colour, markersize=3, label=way)
            axes.set(title=f"{label} beats", xlabel="labels a record", ylim=(None, 100))
            axes.grid(alpha=0.3)
            if place == 1:
                axes.set_ylabel("F1, %")
                axes.legend(frameon=False, loc="lower right")
        yield Exhibit(review.by_count(name), figure, f"F1 on the other beats of {name}.")
