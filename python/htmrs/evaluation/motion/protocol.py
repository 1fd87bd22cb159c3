"""The `motion` protocol: telling activities apart in motion capture, frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold

from htmrs.evaluation.motion import mocap
from htmrs.evaluation.motion.mocap import Trial
from htmrs.evaluation.result import Result, cell
from htmrs.jobs import HERE, Jobs
from htmrs.networks.level import Level
from htmrs.networks.stream import Response, StreamNetwork

FOLDS = 5
SHARED_ACTIVITIES = ("walk", "run", "jump")
"""Those that several subjects perform."""
FRAMES_A_SAMPLE = 4
SAMPLES_A_SECOND = mocap.FRAMES_A_SECOND // FRAMES_A_SAMPLE

_LEVEL = Level(field=4, stride=1, max_coincidences=192, groups=64, rule="sum", order="variable")
SEQUENCES, FIRST_ORDER = "groups of split states", "first-order chain"
MODELS: dict[str, dict[str, Any]] = {
    SEQUENCES: {"levels": [_LEVEL]},
    FIRST_ORDER: {"levels": [replace(_LEVEL, order=1)]},
    "no prediction": {"levels": [replace(_LEVEL, order=0)]},
    "random groups": {"levels": [_LEVEL], "random_groups": True},
    "top node on raw input": {"levels": [_LEVEL], "raw": True},
}

_Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Fold:
    """One model, on the trials that it did not learn from."""

    tested: list[str]
    mistaken: dict[str, str]
    """What each wrongly labelled trial was taken for."""
    classes: NDArray[np.str_]
    truth: NDArray[np.str_]
    """The activity at each sample of those trials, joined in a random order into one stream."""
    response: Response
    """To that stream."""
    preferences: NDArray[np.str_]
    """The activity that each group answered most in training."""

    @property
    def right_by_top_node(self) -> NDArray[np.bool_]:
        return np.asarray(self.classes[self.response.probabilities.argmax(axis=1)] == self.truth)

    @property
    def right_by_group(self) -> NDArray[np.bool_]:
        return np.asarray(self.preferences[self.response.groups.argmax(axis=1)] == self.truth)


@dataclass(frozen=True)
class Evaluation:
    """Each model's folds: over whole trials, and with one subject left out."""

    by_trial: dict[str, list[Fold]]
    by_subject: dict[str, list[Fold]]

    def result(self) -> Result:
        parts = {"five_fold": self.by_trial, "subject_left_out": self.by_subject}
        measured = {
            name: {model: _scores(model, folds) for model, folds in part.items()}
            for name, part in parts.items()
        }
        titles = ["Five-fold over whole trials", "One subject left out: walk, run and jump"]
        header = ["model", "trials %", "samples %", "samples by one group %"]
        keys = ["trials_percent", "samples_percent", "samples_by_group_percent"]
        tables = {
            f"{title} ({part[SEQUENCES]['trials']} trials)": (
                header,
                [[model, *(cell(own[key], 1) for key in keys)] for model, own in part.items()],
            )
            for title, part in zip(titles, measured.values(), strict=True)
        }
        method = (
            f"Activities from joint angles, without the root, at {SAMPLES_A_SECOND} samples a "
            "second. A trial is labelled as a whole. For samples, a fold's test trials are joined "
            "into one stream, and each sample is labelled from the past alone: by the top node, "
            "and by the activity that the strongest group answered most in training."
        )
        return Result("motion", method, mocap.CREDIT, tables, measured)


def evaluate(trials: Sequence[Trial], jobs: Jobs = HERE) -> Evaluation:
    """Train and test each of `MODELS` on each split of `trials`."""
    by_trial, by_subject = splits(trials)
    work = [(model, *split) for model in MODELS for split in by_trial + by_subject]
    folds = iter(jobs.map(partial(run_fold, trials), work, "Training"))
    evaluation = Evaluation({}, {})
    for model in MODELS:
        evaluation.by_trial[model] = [next(folds) for _ in by_trial]
        evaluation.by_subject[model] = [next(folds) for _ in by_subject]
    return evaluation


def splits(trials: Sequence[Trial]) -> list[list[tuple[_Indices, _Indices]]]:
    """The training and test trials of each fold, and those for each subject left out."""
    activities = np.array([trial.activity for trial in trials])
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(activities, activities)
    shared = np.flatnonzero(np.isin(activities, SHARED_ACTIVITIES))
    subjects = LeaveOneGroupOut().split(shared, groups=[trials[i].subject for i in shared.tolist()])
    return [list(folds), [(shared[train], shared[test]) for train, test in subjects]]


def samples(trial: Trial) -> NDArray[np.float32]:
    """A trial's angles, with each `FRAMES_A_SAMPLE` frames averaged."""
    whole = len(trial.angles) // FRAMES_A_SAMPLE * FRAMES_A_SAMPLE
    frames = trial.angles[:whole].reshape(-1, FRAMES_A_SAMPLE, trial.angles.shape[1])
    return np.asarray(frames.mean(axis=1))


def run_fold(trials: Sequence[Trial], job: tuple[str, _Indices, _Indices]) -> Fold:
    """Train one of `MODELS` on the first of two lists of trials, and test it on the second."""
    model, train, test = job
    X, y = [*map(samples, trials)], np.array([trial.activity for trial in trials])
    network = StreamNetwork(relative=True, **MODELS[model]).fit([X[i] for i in train], y[train])
    answers = np.array([network.respond(X[i]).groups.mean(axis=0) for i in train])
    by_activity = [answers[y[train] == activity].mean(axis=0) for activity in network.classes_]

    test = np.random.default_rng(0).permutation(test)
    predicted = zip(test, network.predict([X[i] for i in test]).tolist(), strict=True)
    return Fold(
        [trials[i].name for i in test],
        {trials[i].name: label for i, label in predicted if label != y[i]},
        network.classes_,
        np.repeat(y[test], [len(X[i]) for i in test]),
        network.respond(np.concatenate([X[i] for i in test])),
        network.classes_[np.argmax(by_activity, axis=0)],
    )


def _scores(model: str, folds: list[Fold]) -> dict[str, Any]:
    trials = sum(len(fold.tested) for fold in folds)
    mistaken = {name: label for fold in folds for name, label in fold.mistaken.items()}
    by_top = 100 * float(np.concatenate([fold.right_by_top_node for fold in folds]).mean())
    by_group = 100 * float(np.concatenate([fold.right_by_group for fold in folds]).mean())
    return {
        "trials": trials,
        "trials_percent": 100 * (1 - len(mistaken) / trials),
        "samples_percent": by_top,
        "samples_by_group_percent": None if MODELS[model].get("raw") else by_group,
        "mistaken": mistaken,
    }
