"""The `review` protocol: how well a patient is learned from a few true labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg.beats.embedding import BRANCH
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.beats.recipe import Recipe
from htmrs.ecg.io.labelled import LabelledRecord, relabel
from htmrs.ecg.recording import Recording
from htmrs.ecg.review.engine import Review
from htmrs.evaluation.beats.labelling import (
    MODEL,
    SVDB_CREDIT,
    Setup,
    ablations,
    learn_with_ablations,
)
from htmrs.evaluation.metrics import Confusion
from htmrs.evaluation.result import Cells, Result, cell
from htmrs.jobs import HERE, Jobs
from htmrs.networks.branch import Branch

LABELS, AT_A_TIME, MOST_LABELS = 30, 5, 60
COUNTS = range(0, MOST_LABELS + 1, AT_A_TIME)
SHOWN = ("S", "V", "F")
SUGGESTED, RANDOM, UNCARRIED, OPENING = "suggested", "random", "not carried", "first five minutes"
_OPENING_SECONDS, _RANDOM_DRAWS = 300, 5
_METHOD = (
    f"A model that has not seen the record asks for {LABELS} of its beats, {AT_A_TIME} at a time, "
    "and gets their true labels. The other beats are scored, at their reference positions. The "
    "model for DS2 learned DS1; that for svdb's test records learned MIT-BIH and the rest of svdb. "
    f"Random choice is pooled over {_RANDOM_DRAWS} draws."
)

Scores = dict[tuple[str, int], Confusion]
"""For each way of getting labels and each number of them, the confusion on the other beats."""


@dataclass
class Trial:
    """One set of test records."""

    scores: dict[str, dict[str, Scores]] = field(default_factory=lambda: defaultdict(dict))
    """By model and by record."""

    def total(self, way: str, count: int, model: str = MODEL, without: str = "") -> Confusion:
        records = self.scores[model].items()
        return Confusion.total(own[way, count] for name, own in records if name != without)

    def rows(self) -> dict[str, Confusion]:
        rows = {
            "no labels": self.total(SUGGESTED, 0),
            f"{LABELS} suggested": self.total(SUGGESTED, LABELS),
        }
        # Record 232 has three quarters of DS2's S beats.
        if has_232 := "232" in self.scores[MODEL]:
            rows[f"{LABELS} suggested, without 232"] = self.total(SUGGESTED, LABELS, without="232")
        for model in list(self.scores)[1:]:
            rows[f"{LABELS} suggested, {model}"] = self.total(SUGGESTED, LABELS, model)
        rows[f"{LABELS} suggested, labels not carried"] = self.total(UNCARRIED, LABELS)
        rows[f"{LABELS} at random"] = self.total(RANDOM, LABELS)
        rows[OPENING] = self.total(OPENING, 0)
        if has_232:
            rows[f"{OPENING}, without 232"] = self.total(OPENING, 0, without="232")
        return rows

    def curve(self, way: str, label: str) -> list[float | None]:
        """The class's F1 after each of `COUNTS` labels."""
        return [self.total(way, count).by_class()[label]["f1"] for count in COUNTS]


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> dict[str, Trial]:
    setups = {"DS2": Setup.patients(data), "svdb": Setup.svdb(data)}
    return {name: measure(own.train, own.test, own.noise, jobs) for name, own in setups.items()}


def measure(
    train: Sequence[LabelledRecord],
    test: Sequence[LabelledRecord],
    noise: Sequence[Recording] = (),
    jobs: Jobs = HERE,
) -> Trial:
    models, trial = learn_with_ablations(train, Recipe(), jobs, noise), Trial()
    # An ablation takes the same from the patient's branch as from the model's.
    branches = (own.branches[0] for _, own in ablations(replace(Recipe(), branches=(BRANCH,))))
    for (name, model), branch in zip(models.items(), branches, strict=True):
        scores = jobs.map(partial(_review, model, branch), test, "Reviewing")
        trial.scores[name] = {own.path.name: its for own, its in zip(test, scores, strict=True)}
    return trial


def result(trials: dict[str, Trial]) -> Result:
    tables: dict[str, Cells] = {}
    measured: dict[str, Any] = {}
    for name, trial in trials.items():
        rows = trial.rows()
        records = {record: own[SUGGESTED, LABELS] for record, own in trial.scores[MODEL].items()}
        curves = {way: {c: trial.curve(way, c) for c in SHOWN} for way in (SUGGESTED, RANDOM)}
        tables[f"{name}: F1, %"] = _f1_table("labels", rows)
        tables[by_count(name)] = (
            ["labels", *(f"{label}, {way}" for way, own in curves.items() for label in own)],
            [
                [str(count), *(cell(f1[place]) for own in curves.values() for f1 in own.values())]
                for place, count in enumerate(COUNTS)
            ],
        )
        tables[f"{name}: F1 by record after {LABELS} labels, %"] = _f1_table("record", records)
        measured[name] = {
            "results": {row: own.as_json() for row, own in rows.items()},
            "records": {record: own.as_json() for record, own in records.items()},
            "curves": {"labels": list(COUNTS), **curves},
        }
    return Result("review", _METHOD, SVDB_CREDIT, tables, measured)


def by_count(name: str) -> str:
    return f"{name}: F1 by number of labels, %"


def _review(model: BeatModel, branch: Branch, record: LabelledRecord) -> Scores:
    review = Review(record.recording, model, record.samples, branch=branch)
    truth, unaided = relabel(record.symbols, model.labels), review.annotation.labels

    def told(beats: NDArray[np.intp]) -> None:
        for label in np.unique(truth[beats]).tolist():
            review.correct(beats[truth[beats] == label], label or "Q")

    def confusion(labels: NDArray[np.str_] | None = None) -> Confusion:
        others = review.sources == "model"
        called = review.annotation.labels if labels is None else labels
        return Confusion.of(model.classes, truth[others], called[others])

    def forget() -> None:
        while review.undo() is not None:
            pass

    parts: dict[tuple[str, int], list[Confusion]] = defaultdict(list)
    for count in COUNTS:
        parts[SUGGESTED, count].append(confusion())
        parts[UNCARRIED, count].append(confusion(unaided))
        told(np.array(review.suggest(AT_A_TIME), np.intp))
    for draw in range(_RANDOM_DRAWS if branch == BRANCH else 0):
        forget()
        order = np.random.default_rng(draw).permutation(len(truth))
        for count in COUNTS:
            parts[RANDOM, count].append(confusion())
            told(order[count : count + AT_A_TIME])
    forget()
    told(np.flatnonzero(record.samples < _OPENING_SECONDS * record.recording.fs))
    parts[OPENING, 0].append(confusion())
    return {key: Confusion.total(own) for key, own in parts.items()}


def _f1_table(heading: str, rows: dict[str, Confusion]) -> Cells:
    labels = ("N", *SHOWN)
    lines = [
        [name, *(cell(own.by_class()[label]["f1"]) for label in labels)]
        for name, own in rows.items()
    ]
    return [heading, *labels], lines
