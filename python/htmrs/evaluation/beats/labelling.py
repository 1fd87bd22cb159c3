"""How well beats are labelled at their reference positions: `patients`, `beats` and `svdb`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import Any, Self

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg import annotate
from htmrs.ecg.beats.model import BeatModel, default_model
from htmrs.ecg.beats.recipe import KNOWN_PATIENTS, Recipe
from htmrs.ecg.beats.training import gather, learn
from htmrs.ecg.io.labelled import LabelledRecord, find_records, label_map, relabel
from htmrs.ecg.io.reading import read_noise
from htmrs.ecg.recording import Recording
from htmrs.evaluation.beats import splits
from htmrs.evaluation.datasets import MITDB_RECORDS, local_folder, physionet_records
from htmrs.evaluation.metrics import Confusion
from htmrs.evaluation.result import Cells, Result, cell
from htmrs.jobs import HERE, Jobs
from htmrs.networks.branch import Branch

MODEL = "htmrs"
# The 80/20 split defines the `beats` protocol, and three folds `svdb`.
TEST_SHARE, FOLDS = 0.2, 3
_MITDB = "Data: the MIT-BIH Arrhythmia Database (Moody & Mark 2001)"
_PHYSIONET = ", from PhysioNet (Goldberger et al. 2000)."
SVDB_CREDIT = (
    f"{_MITDB}, Supraventricular Arrhythmia Database (Greenwald 1990) and Noise Stress "
    f"Test Database (Moody, Muldrow & Mark 1984){_PHYSIONET}"
)


@dataclass
class Scores:
    """The confusion matrices of beat models, over all records and for each."""

    rows: dict[str, Confusion] = field(default_factory=dict)
    """The model over all beats, and then other models and other ways to count."""
    records: dict[str, Confusion] = field(default_factory=dict)
    fibrillation: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each record with atrial fibrillation, its other beats then and how many were called S."""

    def score(
        self,
        model: BeatModel,
        records: Sequence[LabelledRecord],
        row: str = MODEL,
        jobs: Jobs = HERE,
        predict: Callable[[BeatModel, LabelledRecord], NDArray[np.str_]] | None = None,
    ) -> None:
        """Add the records to a row. The labels are those of `ecg.annotate`, unless `predict`'s."""
        predictions = jobs.map(partial(predict or _annotated, model), records, "Labelling")
        for record, predicted in zip(records, predictions, strict=True):
            truth = relabel(record.symbols, model.labels)
            confusion = Confusion.of(model.classes, truth, predicted)
            before = self.rows.get(row)
            self.rows[row] = Confusion.total([before, confusion]) if before else confusion
            if row == MODEL:
                name = str(record.path) if record.path.name in self.records else record.path.name
                self.records[name] = confusion
                during = predicted[_fibrillating(record) & ~np.isin(truth, ["S", ""])]
                if "S" in model.classes and len(during):
                    wrong = int((during == "S").sum())
                    self.fibrillation[name] = {"beats": len(during), "false_s": wrong}

    def mean_over_records(self) -> dict[str, dict[str, float]]:
        """For each class, how many records have it, and the mean of their F1."""
        records = [confusion.by_class() for confusion in self.records.values()]
        scores = {
            label: [record[label]["f1"] or 0 for record in records if record[label]["beats"]]
            for label in self.rows[MODEL].classes
        }
        return {label: {"records": len(f1), "f1": fmean(f1)} for label, f1 in scores.items() if f1}

    def tables(self) -> dict[str, Cells]:
        whole = self.rows[MODEL]
        by_class = zip(whole.by_class().items(), whole.counts.tolist(), strict=True)
        tables = {
            "Percent": _summary("model", self.rows),
            "By class": (
                ["class", "beats", "Se", "+P", "F1", *(f"as {label}" for label in whole.classes)],
                [
                    [label, *map(cell, [*scores.values(), *row])]
                    for (label, scores), row in by_class
                ],
            ),
            "Mean over the records that have the class": (
                ["class", "records", "F1"],
                [[label, *map(cell, m.values())] for label, m in self.mean_over_records().items()],
            ),
            "By record": _summary("record", self.records),
        }
        if self.fibrillation:
            tables["False S calls in atrial fibrillation"] = (
                ["record", "beats", "called S"],
                [[name, *map(cell, counts.values())] for name, counts in self.fibrillation.items()],
            )
        return tables

    def result(self, protocol: str, method: str, credit: str = "") -> Result:
        scores = {"results": self.rows, "records": self.records}
        measured: dict[str, Any] = {
            key: {name: confusion.as_json() for name, confusion in rows.items()}
            for key, rows in scores.items()
        }
        measured["mean_over_records"] = self.mean_over_records()
        measured["atrial_fibrillation"] = self.fibrillation
        return Result(protocol, method, credit, self.tables(), measured)


@dataclass(frozen=True)
class Setup:
    """A protocol's records, and the recipe with which it trains."""

    protocol: str
    method: str
    credit: str
    train: Sequence[LabelledRecord]
    test: Sequence[LabelledRecord]
    recipe: Recipe = field(default_factory=Recipe)
    noise: Sequence[Recording] = ()

    @classmethod
    def patients(cls, data: StrPath | None = None) -> Self:
        return cls(
            "patients",
            "Trained on DS1 and tested on DS2, which are other patients, at the reference "
            "positions.",
            _MITDB + _PHYSIONET,
            _open("mitdb", splits.DS1, data),
            _open("mitdb", splits.DS2, data),
        )

    @classmethod
    def svdb(cls, data: StrPath | None = None, fold: int = FOLDS - 1) -> Self:
        names = _svdb_records(data)
        tested = names[fold::FOLDS]
        others = [name for name in names if name not in tested]
        return cls(
            "svdb",
            "Tested on every third svdb record, at the reference positions. Trained on the others "
            "and on MIT-BIH, as the default model is.",
            SVDB_CREDIT,
            _open("mitdb", MITDB_RECORDS, data) + _open("svdb", others, data),
            _open("svdb", tested, data),
            noise=[read_noise(path) for path in physionet_records("nstdb", splits.NOISE, data)],
        )

    @classmethod
    def beats(cls, data: StrPath | None = None) -> Self:
        return cls(
            "beats",
            "A stratified random 80/20 split of the beats of all 48 MIT-BIH records. The same "
            "patients are on both sides, which flatters.",
            _MITDB + _PHYSIONET,
            *split_beats(_open("mitdb", MITDB_RECORDS, data)),
            KNOWN_PATIENTS,
        )


def patients(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    setup = Setup.patients(data)
    scores = _with_ablations(setup, jobs)
    # Record 232 has three quarters of DS2's S beats.
    others = (confusion for name, confusion in scores.records.items() if name != "232")
    scores.rows[f"{MODEL}, without 232"] = Confusion.total(others)
    return scores.result(setup.protocol, setup.method, setup.credit)


def svdb(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    scores, folds = Scores(), [Setup.svdb(data, fold) for fold in range(FOLDS)]
    for setup in folds:
        _with_ablations(setup, jobs, scores)
    scores.records = dict(sorted(scores.records.items()))
    mitdb, every = _open("mitdb", MITDB_RECORDS, data), [r for fold in folds for r in fold.test]
    examples = gather(mitdb, label_map(), setup.recipe, setup.noise, progress=jobs.progress)
    scores.score(learn(examples, setup.recipe), every, f"{MODEL}, no svdb in training", jobs)
    method = (
        f"{FOLDS} folds over {len(every)} svdb records, at the reference positions, pooled. Each "
        "fold's model learned the other folds and MIT-BIH."
    )
    return scores.result(setup.protocol, method, setup.credit)


def beats(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    setup = Setup.beats(data)
    scores = _with_ablations(setup, jobs)
    scores.rows[f"{MODEL}, classes weighted equally"] = scores.rows[MODEL].balanced()
    return scores.result(setup.protocol, setup.method, setup.credit)


def user_records(
    paths: Sequence[StrPath],
    model: BeatModel | None = None,
    annotator: str = "atr",
    jobs: Jobs = HERE,
) -> Result:
    """Score a model on annotated records. The default one is not scored on those it learned."""
    records = [LabelledRecord.read(path, annotator) for path in find_records(paths, annotator)]
    scored = model or default_model()
    seen = [record for record in records if record.fingerprint in scored.fingerprints]
    method = "Beats are labelled at their annotated positions."
    if seen:
        method += f" The model learned from {', '.join(record.path.name for record in seen)}"
        method += ", so the scores flatter it." if model else ", which are left out."
    if not model and not (records := [record for record in records if record not in seen]):
        raise ValueError(
            "the default model learned from these records; try htmrs evaluate patients"
        )
    scores = Scores()
    scores.score(scored, records, jobs=jobs)
    return scores.result("records", method)


def split_beats(
    records: Sequence[LabelledRecord],
) -> tuple[list[LabelledRecord], list[LabelledRecord]]:
    """The records twice over, each time with the symbols of the other side's beats blanked."""
    from sklearn.model_selection import train_test_split

    labels = relabel(np.concatenate([record.symbols for record in records]), label_map())
    tested = np.zeros(len(labels), bool)
    indices = np.arange(len(labels))
    tested[train_test_split(indices, test_size=TEST_SHARE, stratify=labels, random_state=0)[1]] = 1
    masks = np.split(tested, np.cumsum([len(record.symbols) for record in records])[:-1])
    train, test = (
        [
            replace(record, symbols=np.where(mask == side, record.symbols, ""))
            for record, mask in zip(records, masks, strict=True)
        ]
        for side in (False, True)
    )
    return train, test


def ablations(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """The recipe; the same without what its shape nodes learn; and with no node at all."""

    def raw(branch: Branch) -> Branch:
        return replace(branch, sense="raw", field=1, stride=1, cells=1)

    yield MODEL, recipe
    shuffled = tuple(replace(branch, random_groups=True) for branch in recipe.branches)
    yield "random groups", replace(recipe, branches=shuffled)
    bare = tuple(raw(branch) if branch.sense == "shape" else branch for branch in recipe.branches)
    yield "raw segments", replace(recipe, branches=bare)
    nodeless = replace(recipe, branches=tuple(map(raw, bare)), timing=False)
    yield "raw segments and features", nodeless


def learn_with_ablations(
    records: Sequence[LabelledRecord], recipe: Recipe, jobs: Jobs, noise: Sequence[Recording] = ()
) -> dict[str, BeatModel]:
    examples = gather(records, label_map(), recipe, noise, progress=jobs.progress)
    recipes = dict(ablations(recipe))
    models = jobs.map(partial(learn, examples), list(recipes.values()), "Learning")
    return dict(zip(recipes, models, strict=True))


def _with_ablations(setup: Setup, jobs: Jobs, earlier: Scores | None = None) -> Scores:
    scores = earlier or Scores()
    models = learn_with_ablations(setup.train, setup.recipe, jobs, setup.noise)
    if setup.recipe.timing:
        models["no timing network"] = replace(models[MODEL], _timing=None)
    for row, model in models.items():
        scores.score(model, setup.test, row, jobs)
    scores.score(models[MODEL], setup.test, "no rhythm level", jobs, predict_beats)
    return scores


def _annotated(model: BeatModel, record: LabelledRecord) -> NDArray[np.str_]:
    return annotate(record.recording, model, record.samples).labels


def predict_beats(model: BeatModel, record: LabelledRecord) -> NDArray[np.str_]:
    """The labels of the model alone, without the rhythm level's feedback."""
    best = model.probabilities(record.recording, record.samples).argmax(axis=1)
    predicted: NDArray[np.str_] = np.array(model.classes)[best]
    return predicted


def _svdb_records(data: StrPath | None) -> list[str]:
    """Those that the data folder lists, or all if they are to be downloaded."""
    folder = local_folder("svdb", data)
    if folder is None or not (folder / "RECORDS").is_file():
        return splits.SVDB
    names = (folder / "RECORDS").read_text().split()
    if len(names) < FOLDS:
        raise ValueError(f"expected {FOLDS} records or more in {folder / 'RECORDS'}")
    return names


def _open(database: str, names: Iterable[str], data: StrPath | None) -> list[LabelledRecord]:
    return [LabelledRecord.read(path) for path in physionet_records(database, names, data)]


def _fibrillating(record: LabelledRecord) -> NDArray[np.bool_]:
    """Whether the latest note on rhythm before each beat is atrial fibrillation."""
    annotations = wfdb.read_annotations(record.path, annotator=record.annotator)
    notes = np.array(
        [note or "" for note in annotations.aux_note or [""] * len(annotations.sample)], str
    )
    changes = np.char.startswith(notes, "(")
    starts = (
        annotations.sample[changes] * record.recording.fs / (annotations.fs or record.recording.fs)
    )
    rhythms = np.append(False, np.char.startswith(notes[changes], "(AFIB"))
    during: NDArray[np.bool_] = rhythms[np.searchsorted(starts, record.samples, side="right")]
    return during


def _summary(heading: str, rows: dict[str, Confusion]) -> Cells:
    classes = next(iter(rows.values())).classes
    lines = [
        [
            name,
            *map(
                cell,
                [
                    confusion.accuracy,
                    confusion.macro_f1,
                    *(c["f1"] for c in confusion.by_class().values()),
                ],
            ),
        ]
        for name, confusion in rows.items()
    ]
    return [heading, "accuracy", "macro F1", *(f"F1 {label}" for label in classes)], lines
