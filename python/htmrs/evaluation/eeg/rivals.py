"""HTM beside the recurrent and deep networks on `eeg`, and on strings of its segments."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from htmrs.baselines import label_error_rate
from htmrs.baselines.catalogue import TRANSCRIBERS
from htmrs.evaluation.eeg import bonn
from htmrs.evaluation.eeg.protocol import MODELS
from htmrs.evaluation.eeg.strings import Sliding, Strings
from htmrs.evaluation.result import Result
from htmrs.evaluation.rivals import (
    HTM,
    Cost,
    Rival,
    Row,
    averaged,
    comparison,
    contest,
    table,
    timed,
)
from htmrs.jobs import HERE, Jobs

TRAINING_STRINGS, TEST_STRINGS = 640, 50
STRINGS = "Strings of segments, percent"

Trial = tuple[Rival | None, bonn.Fold]
"""None stands for HTM."""


def compare(
    segments: bonn.Segments,
    rivals: Sequence[Rival],
    jobs: Jobs = HERE,
    seed: int = 0,
) -> Result:
    """Strings get a table too, unless there are rivals and none of them transcribes."""
    folds, entrants = segments.folds(seed), [None, *rivals]
    trials = list(product(entrants, folds))
    rows = _by_model(trials, jobs.map(partial(_classify, segments), trials, "Cross-validating"))
    method = (
        f"Accuracy on {len(segments.sets)} EEG segments, ten-fold over whole segments (fold seed "
        f"{seed}), so people overlap between folds. HTM is fitted for each task. A network learns "
        "the five sets, and its probabilities are added up for the other tasks."
    )
    result = comparison("eeg", method, bonn.CREDIT, rows)
    entrants = [rival for rival in entrants if rival is None or rival.name in TRANSCRIBERS]
    if len(entrants) == 1 and rivals:
        return result
    trials = list(product(entrants, folds))
    rows = _by_model(trials, jobs.map(partial(_transcribe, segments), trials, "Transcribing"))
    return replace(
        result,
        method=f"{result.method} A string joins two to five segments from one side of a fold. "
        "Networks learn from strings with no alignment, and HTM from the segments themselves.",
        tables={**result.tables, STRINGS: table(rows)},
        measured={**result.measured, "strings": {n: row.as_json() for n, row in rows.items()}},
    )


def _by_model(trials: Sequence[Trial], rows: Sequence[Row]) -> dict[str, Row]:
    grouped: dict[str, list[Row]] = {}
    for (entrant, _), row in zip(trials, rows, strict=True):
        grouped.setdefault(str(entrant or HTM), []).append(row)
    return {name: averaged(by_fold) for name, by_fold in grouped.items()}


def _htm() -> Any:
    return clone(MODELS[HTM])


def _classify(segments: bonn.Segments, trial: Trial) -> Row:
    rival, (train, test) = trial
    X, truths = segments.signals, {task: segments.labels(task) for task in bonn.TASKS}
    if rival is None:
        tasks = truths.items()
        return averaged(
            [contest(_htm(), X[train], y[train], {task: (X[test], y[test])}) for task, y in tasks]
        )
    network, fit_seconds = timed(rival.make(0).fit, X[train], segments.sets[train])
    probabilities, seconds = timed(network.predict_proba, X[test])
    scores = {}
    for task, classes in bonn.TASKS.items():
        members = np.array([[name in joined for joined in classes] for name in network.classes_])
        predicted = np.array(classes)[(probabilities @ members).argmax(axis=1)]
        scores[task] = float(100 * np.mean(predicted == truths[task][test]))
    return Row(scores, Cost.of(network, fit_seconds, len(test), seconds))


def fold_strings(segments: bonn.Segments, fold: bonn.Fold) -> tuple[Strings, Strings]:
    """The strings that train and those that test, each made of its own side's segments."""
    training, tested = (
        Strings.draw(
            segments.signals[side], segments.sets[side], count, np.random.default_rng(side)
        )
        for side, count in zip(fold, (TRAINING_STRINGS, TEST_STRINGS), strict=True)
    )
    return training, tested


def _transcribe(segments: bonn.Segments, trial: Trial) -> Row:
    rival, fold = trial
    training, tested = fold_strings(segments, fold)
    if rival is None:
        side = segments.signals[fold[0]], segments.sets[fold[0]]
        model, fit_seconds = timed(Sliding(_htm()).fit, *side)
    else:
        # Strings that were held out would share segments with the others, and never stop training.
        network = rival.make(0, validation_fraction=0)
        model, fit_seconds = timed(network.fit, training.signals, training.labels)
    found, seconds = timed(model.transcribe, tested.signals)
    rate = 100 * label_error_rate(tested.labels, found)
    return Row({"label error rate": rate}, Cost.of(model, fit_seconds, len(found), seconds))
