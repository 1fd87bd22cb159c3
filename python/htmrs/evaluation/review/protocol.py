"""The `review` protocol: how well a patient is learned from a few true labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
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
from htmrs.evaluation.result import Cells, Exhibit, Result, cell
from htmrs.evaluation.review.plots import Curves, plot_curves
from htmrs.jobs import HERE, Jobs
from htmrs.networks.branch import Branch

# These numbers define the protocol.
LABELS, AT_A_TIME, MOST_LABELS = 30, 5, 60
COUNTS = range(0, MOST_LABELS + 1, AT_A_TIME)
SHOWN = ("S", "V", "F")
SUGGESTED, RANDOM, UNCARRIED, OPENING = "suggested", "random", "not carried", "first five minutes"
# Five minutes is what Malik et al. (2022) give their model. Draws are limited by running time.
_OPENING_SECONDS, _RANDOM_DRAWS = 300, 5
# A class with fewer beats than this has no F1 worth plotting.
_FEWEST_BEATS = 20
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
        return Confusion.total(scores[way, count] for name, scores in records if name != without)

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

    def curves(self) -> Curves:
        """Each class's F1 after each of `COUNTS` labels."""
        return {
            way: {
                label: [self.total(way, count).by_class()[label]["f1"] for count in COUNTS]
                for label in SHOWN
            }
            for way in (SUGGESTED, RANDOM)
        }


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    setups = {"DS2": Setup.patients(data), "svdb": Setup.svdb(data)}
    return result(
        {
            name: measure(setup.train, setup.test, setup.noise, jobs)
            for name, setup in setups.items()
        }
    )


def measure(
    train: Sequence[LabelledRecord],
    test: Sequence[LabelledRecord],
    noise: Sequence[Recording] = (),
    jobs: Jobs = HERE,
) -> Trial:
    models, trial = learn_with_ablations(train, Recipe(), jobs, noise), Trial()
    # An ablation takes the same from the patient's branch as from the model's.
    branches = (
        recipe.branches[0] for _, recipe in ablations(replace(Recipe(), branches=(BRANCH,)))
    )
    for (name, model), branch in zip(models.items(), branches, strict=True):
        scores = jobs.map(partial(_review, model, branch), test, "Reviewing")
        trial.scores[name] = dict(zip((record.path.name for record in test), scores, strict=True))
    return trial


def result(trials: dict[str, Trial]) -> Result:
    tables: dict[str, Cells] = {}
    measured: dict[str, Any] = {}
    for name, trial in trials.items():
        rows = trial.rows()
        records = {
            record: scores[SUGGESTED, LABELS] for record, scores in trial.scores[MODEL].items()
        }
        curves = trial.curves()
        tables[f"{name}: F1, %"] = _f1_table("labels", rows)
        tables[_by_count(name)] = (
            [
                "labels",
                *(f"{label}, {way}" for way, by_class in curves.items() for label in by_class),
            ],
            [
                [
                    str(count),
                    *(cell(f1[place]) for by_class in curves.values() for f1 in by_class.values()),
                ]
                for place, count in enumerate(COUNTS)
            ],
        )
        tables[f"{name}: F1 by record after {LABELS} labels, %"] = _f1_table("record", records)
        measured[name] = {
            "results": {row: confusion.as_json() for row, confusion in rows.items()},
            "records": {record: confusion.as_json() for record, confusion in records.items()},
            "curves": {"labels": list(COUNTS), **curves},
        }
    return Result("review", _METHOD, SVDB_CREDIT, tables, measured, partial(_exhibits, trials))


def _exhibits(trials: dict[str, Trial]) -> Iterator[Exhibit]:
    for name, trial in trials.items():
        classes = trial.total(SUGGESTED, 0).by_class()
        labels = [label for label in SHOWN if (classes[label]["beats"] or 0) >= _FEWEST_BEATS]
        figure = plot_curves(COUNTS, trial.curves(), labels)
        yield Exhibit(_by_count(name), figure, f"F1 on the other beats of {name}.")


def _by_count(name: str) -> str:
    return f"{name}: F1 by number of labels, %"


def _review(model: BeatModel, branch: Branch, record: LabelledRecord) -> Scores:
    review = Review(record.recording, model, record.samples, branch=branch)
    truth, unaided = relabel(record.symbols, model.labels), review.annotation.labels

    def told(beats: NDArray[np.intp]) -> None:
        for label in np.unique(truth[beats]).tolist():
            review.correct(beats[truth[beats] == label], label or "Q")

    def confusion(labels: NDArray[np.str_] | None = None) -> Confusion:
        others = review.sources == "model"
        predicted = review.annotation.labels if labels is None else labels
        return Confusion.of(model.classes, truth[others], predicted[others])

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
    return {key: Confusion.total(draws) for key, draws in parts.items()}


def _f1_table(heading: str, rows: dict[str, Confusion]) -> Cells:
    labels = ("N", *SHOWN)
    lines = [
        [name, *(cell(confusion.by_class()[label]["f1"]) for label in labels)]
        for name, confusion in rows.items()
    ]
    return [heading, *labels], lines
