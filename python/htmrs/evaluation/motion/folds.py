"""The models of the `motion` protocol, its folds, and training and testing on one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold

from htmrs.evaluation.motion import mocap
from htmrs.evaluation.motion.mocap import Trial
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
