"""The trace models that the protocols on fibrillation and alarms compare."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from htmrs.ecg.rhythm.arrests.model import BRANCHES, TraceModel
from htmrs.evaluation.rhythms.trace_examples import FOLDS, Examples, learn
from htmrs.jobs import Jobs
from htmrs.networks.branch import Branch

CREDIT = (
    "Data: the MIT-BIH Malignant Ventricular Ectopy (Greenwald 1986), Arrhythmia (Moody & Mark "
    "2001) and Noise Stress Test (Moody, Muldrow & Mark 1984) Databases, and the Challenges of "
    "2015 and 2017 (Clifford et al.), from PhysioNet (Goldberger et al. 2000)."
)
_DESIGNS = {
    "htmrs": BRANCHES,
    "random groups": tuple(replace(branch, random_groups=True) for branch in BRANCHES),
    "features alone": (*(replace(x, weight=1e-6) for x in BRANCHES[:-1]), BRANCHES[-1]),
    "top node on raw input": tuple(
        Branch("raw", step=branch.step, weight=branch.weight) for branch in BRANCHES
    ),
}

Models = dict[str, list[TraceModel]]
"""For each row of a table, the model that is to judge each fold."""


def trained(examples: Sequence[Examples], database: str, jobs: Jobs) -> Models:
    """Each design without each fold, and the first without any record of `database`."""
    tasks = [(name, fold) for name in _DESIGNS for fold in range(FOLDS)]
    models = iter(jobs.map(partial(_without_fold, examples), tasks, "Training"))
    foreign = learn([part.without(database) for part in examples])
    rows = {name: [next(models) for _ in range(FOLDS)] for name in _DESIGNS}
    return rows | {f"htmrs, trained without {database}": [foreign] * FOLDS}


def _without_fold(examples: Sequence[Examples], task: tuple[str, int]) -> TraceModel:
    name, fold = task
    return learn([part for part in examples if part.source.fold != fold], _DESIGNS[name])
