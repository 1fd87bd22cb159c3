"""The `eeg` protocol: three tasks on the Bonn EEG segments, each in ten folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import confusion_matrix

from htmrs.evaluation.eeg import bonn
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


@dataclass(frozen=True)
class Predictions:
    """Each segment's class in each task, from each model when the segment's fold was left out."""

    segments: bonn.Segments
    seed: int
    by_model: Mapping[str, Mapping[str, NDArray[np.str_]]]
    """By model, and then by task."""

    def wrong(self, model: str, task: str) -> NDArray[np.bool_]:
        return np.asarray(self.by_model[model][task] != self.segments.labels(task))

    def confusion(self, model: str, task: str) -> NDArray[np.int64]:
        """A row for each true class, and a column for each predicted one."""
        truth, predicted = self.segments.labels(task), self.by_model[model][task]
        return np.asarray(confusion_matrix(truth, predicted, labels=list(bonn.TASKS[task])))

    def result(self) -> Result:
        unseen = ~self.segments.seen_in_design()
        method = (
            f"{len(unseen)} EEG segments of 23.6 s, ten-fold over whole segments (fold seed "
            f"{self.seed}), so people overlap between folds. Z and O are healthy, with eyes open "
            "and closed; N and F lie between seizures, away from the focus and in it; S is a "
            "seizure. The tasks are ZONF or S; ZO, NF or S; and all five."
        )
        tables = {
            ACCURACY: self._table(np.ones_like(unseen)),
            f"{ACCURACY}, on the {unseen.sum()} that the design never saw": self._table(unseen),
        }
        results = [self._details(*pair, unseen) for pair in product(self.by_model, bonn.TASKS)]
        return Result("eeg", method, bonn.CREDIT, tables, {"seed": self.seed, "results": results})

    def _table(self, part: NDArray[np.bool_]) -> Cells:
        rows = [
            [model, *(cell(_percent(self.wrong(model, task)[part]), 1) for task in bonn.TASKS)]
            for model in self.by_model
        ]
        return ["model", *bonn.TASKS], rows

    def _details(self, model: str, task: str, unseen: NDArray[np.bool_]) -> dict[str, Any]:
        wrong = self.wrong(model, task)
        return {
            "model": model,
            "task": task,
            "accuracy_percent": _percent(wrong),
            "unseen_in_design_percent": _percent(wrong[unseen]),
            "by_fold": [_percent(wrong[test]) for _, test in self.segments.folds(self.seed)],
            "classes": list(bonn.TASKS[task]),
            "confusion": self.confusion(model, task).tolist(),
            "mistakes": [self.segments.names[index] for index in np.flatnonzero(wrong)],
        }


def evaluate(
    segments: bonn.Segments,
    models: Mapping[str, BaseEstimator] = MODELS,
    jobs: Jobs = HERE,
    seed: int = 0,
) -> Predictions:
    """Cross-validate any scikit-learn classifiers that take signals shaped (n, samples)."""
    trials = list(product(models, bonn.TASKS, segments.folds(seed)))
    found = jobs.map(partial(_predict_fold, segments, models), trials, "Cross-validating")
    by_model = {
        model: {task: np.empty_like(segments.labels(task)) for task in bonn.TASKS}
        for model in models
    }
    for (model, task, (_, test)), predicted in zip(trials, found, strict=True):
        by_model[model][task][test] = predicted
    return Predictions(segments, seed, by_model)


def _predict_fold(
    segments: bonn.Segments, models: Mapping[str, BaseEstimator], trial: tuple[str, str, bonn.Fold]
) -> NDArray[np.str_]:
    model, task, (train, test) = trial
    fitted = clone(models[model]).fit(segments.signals[train], segments.labels(task)[train])
    return np.asarray(fitted.predict(segments.signals[test]))


def _percent(wrong: NDArray[np.bool_]) -> float:
    return 100 * int((~wrong).sum()) / len(wrong)
