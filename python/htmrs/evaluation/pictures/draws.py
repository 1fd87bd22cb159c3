"""What the protocols on pictures share: the beats, their random draws and the mean over them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg import Beats, MissingLeadError, read_beats
from htmrs.evaluation.datasets import MITDB_RECORDS, physionet_records
from htmrs.evaluation.metrics import Confusion
from htmrs.evaluation.pictures.plots import exhibits
from htmrs.evaluation.pictures.trials import CLASSES, Rows, Table, Trials, mean_accuracy, models_of
from htmrs.evaluation.result import Cells, Result, cell
from htmrs.jobs import Jobs
from htmrs.networks.image.network import Network

# These sizes and draws define the protocol. Settings are tuned on later draws.
TRAINING_BEATS = 100
TEST_BEATS = {"N": 360, "L": 300, "R": 200}
DRAWS = range(8)
CREDIT = "Data: MIT-BIH Arrhythmia Database (Moody & Mark 2001), PhysioNet (Goldberger et al. 2000)"

MODELS: dict[str, Callable[..., Network]] = {
    "HTM": Network,
    "top node on pixels": partial(Network, []),
    "random groups": partial(Network, random_groups=True),
}

Records = Mapping[str, Beats]
"""Each record's beats, by its name."""


@dataclass(frozen=True)
class Split:
    """The indices of one draw's beats."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def load_records(data: StrPath | None = None, progress: Progress = quietly) -> Records:
    """Every N, L and R beat on lead MLII of the MIT-BIH Arrhythmia Database."""
    records = {}
    for record in physionet_records("mitdb", progress(MITDB_RECORDS, "Reading records"), data):
        with suppress(MissingLeadError):
            records[record.name] = read_beats(record, "MLII", CLASSES)
    if not records:
        raise ValueError("no record has the lead MLII")
    return records


def pooled(records: Records) -> Beats:
    return Beats.join(list(records.values()))


def split(beats: Beats, draw: int) -> Split:
    rng, train, test = np.random.default_rng(draw), [], []
    for label, tested in TEST_BEATS.items():
        members = np.flatnonzero(beats.labels == label)
        if len(members) < TRAINING_BEATS + tested:
            raise ValueError(
                f"the protocol needs {TRAINING_BEATS + tested} {label} beats, got {len(members)}"
            )
        chosen = rng.choice(members, TRAINING_BEATS + tested, replace=False)
        train.append(chosen[:TRAINING_BEATS])
        test.append(chosen[TRAINING_BEATS:])
    return Split(np.concatenate(train), np.concatenate(test))


def train_and_test(beats: Beats, draw: int) -> tuple[Beats, Beats]:
    chosen = split(beats, draw)
    return beats[chosen.train], beats[chosen.test]


def over_draws(
    protocol: str,
    method: str,
    measure: Callable[[Records, int], Trials],
    records: Records,
    draws: Sequence[int],
    jobs: Jobs,
) -> Result:
    """The mean over `draws` of what `measure` gives for one."""
    by_draw = jobs.map(partial(measure, records), draws, "Training and testing")
    tables: dict[Table, Rows] = {}
    for table, condition, model in by_draw[0]:
        row = tables.setdefault(table, {}).setdefault(condition, {})
        row[model] = [trials[table, condition, model] for trials in by_draw]
    results = [
        {
            "table": table.title,
            "condition": condition,
            "model": model,
            "accuracy_percent": mean_accuracy(trials),
            "by_draw": [trial.accuracy for trial in trials],
            "classes": list(CLASSES),
            "confusion": Confusion.total(trial.confusion for trial in trials).counts.tolist(),
        }
        for table, rows in tables.items()
        for condition, row in rows.items()
        for model, trials in row.items()
    ]
    return Result(
        protocol,
        f"{method} Mean of draws {draws[0]} to {draws[-1]}.",
        CREDIT,
        {table.title: _cells(table, rows) for table, rows in tables.items()},
        {"draws": list(draws), "results": results},
        partial(exhibits, tables),
    )


def _cells(table: Table, rows: Rows) -> Cells:
    lines = [[name, *map(cell, map(mean_accuracy, row.values()))] for name, row in rows.items()]
    return [table.heading, *models_of(rows)], lines
