"""The `motion` protocol: telling activities apart in motion capture, frame by frame."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from htmrs.evaluation.motion import mocap
from htmrs.evaluation.motion.folds import (
    MODELS,
    SAMPLES_A_SECOND,
    SEQUENCES,
    Fold,
    run_fold,
    splits,
)
from htmrs.evaluation.motion.mocap import Trial
from htmrs.evaluation.motion.plots import exhibits
from htmrs.evaluation.result import Result, cell
from htmrs.jobs import HERE, Jobs


def evaluate(trials: Sequence[Trial], jobs: Jobs = HERE) -> Result:
    """Train and test each of `MODELS` over whole trials, and with one subject left out."""
    parts = dict(zip(("five_fold", "subject_left_out"), splits(trials), strict=True))
    work = [(model, *split) for part in parts.values() for model in MODELS for split in part]
    found = iter(jobs.map(partial(run_fold, trials), work, "Training"))
    folds = {
        name: {model: [next(found) for _ in part] for model in MODELS}
        for name, part in parts.items()
    }
    measured = {
        name: {model: _scores(model, folds[name][model]) for model in MODELS} for name in parts
    }
    titles = ["Five-fold over whole trials", "One subject left out: walk, run and jump"]
    header = ["model", "trials %", "samples %", "samples by one group %"]
    keys = ["trials_percent", "samples_percent", "samples_by_group_percent"]
    tables = {
        f"{title} ({part[SEQUENCES]['trials']} trials)": (
            header,
            [[model, *(cell(row[key], 1) for key in keys)] for model, row in part.items()],
        )
        for title, part in zip(titles, measured.values(), strict=True)
    }
    method = (
        f"Activities from joint angles, without the root, at {SAMPLES_A_SECOND} samples a "
        "second. A trial is labelled as a whole. For samples, a fold's test trials are joined "
        "into one stream, and each sample is labelled from the past alone: by the top node, "
        "and by the activity that the strongest group answered most in training."
    )
    return Result(
        "motion", method, mocap.CREDIT, tables, measured, partial(exhibits, folds["five_fold"])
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
