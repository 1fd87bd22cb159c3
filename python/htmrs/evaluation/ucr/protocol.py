"""The `ucr` protocol: `SignalClassifier()` on each set of the archive, with the set's own split."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.labels import Classes
from htmrs.evaluation.result import Result, cell
from htmrs.evaluation.ucr import archive
from htmrs.io.errors import naming
from htmrs.jobs import HERE, Jobs
from htmrs.networks.signal.batch import Batch
from htmrs.networks.signal.classifier import SignalClassifier
from htmrs.networks.signal.linear_top import LinearTop

PEER = "MiniRocket"


def _network(split: archive.Split, **settings: Any) -> NDArray[Any]:
    return SignalClassifier(**settings).fit(split.X_train, split.y_train).predict(split.X_test)


def _top_node_alone(split: archive.Split) -> NDArray[Any]:
    train, test = (
        Batch.of_array(X).filled().stretched(split.X_train.shape[-1]).reshape(len(X), -1).copy()
        for X in (split.X_train, split.X_test)
    )
    classes, top = (
        Classes.of(split.y_train),
        LinearTop.blank(train[:, None], np.ones(1, "f4"), None),
    )
    top = top.learning(top.depart(train), classes.numbers(split.y_train), len(train))
    scores = top.depart(test) @ top.weights.T + top.biases
    return np.asarray(classes.by_number[scores.argmax(axis=1)])


MODELS: Mapping[str, Callable[[archive.Split], NDArray[Any]]] = {
    "HTM": _network,
    "random groups": partial(_network, random_groups=True),
    "one cell": partial(_network, cells=1),
    "top node on samples": _top_node_alone,
}


def evaluate(files: Mapping[str, Path], peer: Mapping[str, float], jobs: Jobs = HERE) -> Result:
    """Train and test each of `MODELS`. `peer` has MiniRocket's accuracies, in percent."""
    found = jobs.map(_accuracies, list(files.values()), "Training")
    by_set = dict(zip(files, found, strict=True))
    models = list(MODELS)
    # A mean over other sets would not compare.
    if by_set.keys() <= peer.keys():
        models.append(PEER)
        by_set = {name: row | {PEER: peer[name]} for name, row in by_set.items()}
    means = {model: fmean(row[model] for row in by_set.values()) for model in models}

    def record(model: str) -> list[str]:
        # The peer's figures are rounded.
        signs = [np.sign(round(row["HTM"] - row[model], 1)) for row in by_set.values()]
        return ["-" if model == "HTM" else cell(signs.count(sign)) for sign in (1, 0, -1)]

    tables = {
        "Accuracy, %": (
            ["set", *models],
            [[name, *(cell(row[model], 1) for model in models)] for name, row in by_set.items()],
        ),
        f"Over {len(by_set)} sets": (
            ["model", "mean accuracy %", "HTM wins", "ties", "HTM loses"],
            [[model, cell(mean), *record(model)] for model, mean in means.items()],
        ),
    }
    method = (
        "SignalClassifier() with no arguments learns each set's training part, and is scored on "
        "its test part. The ablations deal the coincidences into groups at random, pool over all "
        "time only, and give the samples straight to the same top node."
    )
    measured = {"mean_accuracy_percent": means, "accuracy_percent": by_set}
    return Result("ucr", method, archive.CREDIT, tables, measured)


def _accuracies(file: Path) -> dict[str, float]:
    split = archive.read(file)
    with naming(file):
        predicted = {name: predict(split) for name, predict in MODELS.items()}
    return {name: 100 * float(np.mean(one == split.y_test)) for name, one in predicted.items()}
