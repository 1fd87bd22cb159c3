"""The `eeg` protocol: three tasks on the Bonn EEG segments, each in ten folds."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from htmrs.evaluation.eeg import bonn
from htmrs.evaluation.eeg.plots import exhibits
from htmrs.evaluation.metrics import Confusion
from htmrs.evaluation.result import Cells, Result, cell
from htmrs.jobs import HERE, Jobs
from htmrs.networks.branch import Branch
from htmrs.networks.signal.classifier import SignalClassifier

MODELS: Mapping[str, BaseEstimator] = {
    "HTM": SignalClassifier(),
    "top node on samples": SignalClassifier([Branch("raw")]),
    "random groups": SignalClassifier(random_groups=True),
}
ACCURACY = "Accuracy, %"


def evaluate(
    segments: bonn.Segments,
    models: Mapping[str, BaseEstimator] = MODELS,
    jobs: Jobs = HERE,
    seed: int = 0,
) -> Result:
    """Cross-validate any scikit-learn classifiers that take signals shaped (n, samples)."""
    trials = list(product(models, bonn.TASKS, segments.folds(seed)))
    found = jobs.map(partial(_predict_fold, segments, models), trials, "Cross-validating")
    by_model = {
        model: {task: np.empty_like(segments.labels(task)) for task in bonn.TASKS}
        for model in models
    }
    for (model, task, (_, test)), predicted in zip(trials, found, strict=True):
        by_model[model][task][test] = predicted

    unseen = ~segments.seen_in_design()
    method = (
        f"{len(unseen)} EEG segments of 23.6 s, ten-fold over whole segments (fold seed "
        f"{seed}), so people overlap between folds. Z and O are healthy, with eyes open "
        "and closed; N and F lie between seizures, away from the focus and in it; S is a "
        "seizure. The tasks are ZONF or S; ZO, NF or S; and all five."
    )
    results: dict[tuple[str, str], dict[str, Any]] = {
        (model, task): {"model": model, "task": task}
        | _scores(segments, task, by_model[model][task], seed)
        for model, task in product(models, bonn.TASKS)
    }

    def table(key: str) -> Cells:
        rows = [
            [name, *(cell(results[name, task][key], 1) for task in bonn.TASKS)] for name in models
        ]
        return ["model", *bonn.TASKS], rows

    tables = {
        ACCURACY: table("accuracy_percent"),
        f"{ACCURACY}, on the {unseen.sum()} that the design never saw": table(
            "unseen_in_design_percent"
        ),
    }
    measured = {"seed": seed, "results": list(results.values())}
    plots = partial(exhibits, segments, *next(iter(by_model.items())))
    return Result("eeg", method, bonn.CREDIT, tables, measured, plots)


def _predict_fold(
    segments: bonn.Segments, models: Mapping[str, BaseEstimator], trial: tuple[str, str, bonn.Fold]
) -> NDArray[np.str_]:
    model, task, (train, test) = trial
    fitted = clone(models[model]).fit(segments.signals[train], segments.labels(task)[train])
    return np.asarray(fitted.predict(segments.signals[test]))


def _scores(
    segments: bonn.Segments, task: str, predicted: NDArray[np.str_], seed: int
) -> dict[str, Any]:
    classes, truth = bonn.TASKS[task], segments.labels(task)

    def accuracy(part: NDArray[Any]) -> float | None:
        return Confusion.of(classes, truth[part], predicted[part]).accuracy

    confusion = Confusion.of(classes, truth, predicted)
    return {
        "accuracy_percent": confusion.accuracy,
        "unseen_in_design_percent": accuracy(~segments.seen_in_design()),
        "by_fold": [accuracy(test) for _, test in segments.folds(seed)],
        "classes": list(classes),
        "confusion": confusion.counts.tolist(),
        "mistakes": [segments.names[index] for index in np.flatnonzero(predicted != truth)],
    }
