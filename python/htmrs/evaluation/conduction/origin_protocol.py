"""The `ptbxl` protocol: paced beats are found, and bundle branch block is not taken for ectopy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import signal

from htmrs._utils.files import StrPath
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.definitions import Beats, find_episodes
from htmrs.ecg.rhythm.origin.model import BRANCHES, ORIGINS, OriginModel
from htmrs.evaluation.conduction import origin_examples, ptbxl
from htmrs.evaluation.conduction.labelling import labelled
from htmrs.evaluation.metrics import Confusion, percent
from htmrs.evaluation.result import Result, cell
from htmrs.jobs import HERE, Jobs

_HTM, _NONE = "HTM", "beat model alone"
_DESIGNS = {
    _HTM: BRANCHES,
    "random groups": tuple(replace(branch, random_groups=True) for branch in BRANCHES),
    "top node on the raw input": tuple(replace(branch, sense="raw") for branch in BRANCHES),
}


@dataclass(frozen=True)
class _Outcome:
    has_q: bool
    alarming: bool
    """It has "vt", or most of its beats are V or Q."""


def _lead_ii(recording: Recording) -> Recording:
    return Recording(recording.signal[:, 1], recording.fs)


def _holter(recording: Recording) -> Recording:
    leads = recording.signal[:, [6, 10]]
    return Recording(signal.resample_poly(leads, 128, int(recording.fs), padtype="edge"), 128)


_VIEWS: dict[str, Callable[[Recording], Recording]] = {
    "twelve leads": lambda recording: recording,
    "lead II": _lead_ii,
    "V1 and V5 at 128 Hz": _holter,
}
# Which records each column counts, and what it counts in them.
_COLUMNS: dict[str, tuple[Callable[[ptbxl.Record], bool], str]] = {
    "paced: has Q": (lambda record: record.has_pacemaker, "has_q"),
    "block: vt, or mostly V or Q": (lambda x: bool(x.codes & {"CLBBB", "CRBBB"}), "alarming"),
    "normal: the same": (lambda record: "NORM" in record.codes, "alarming"),
    "normal: has Q": (lambda record: "NORM" in record.codes, "has_q"),
}


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    records = ptbxl.load(data, jobs.progress)
    return score(records, origin_examples.gather(records, data, jobs), jobs)


def score(
    records: Sequence[ptbxl.Record], examples: origin_examples.Examples, jobs: Jobs = HERE
) -> Result:
    folds = jobs.map(partial(_fold, records, examples), range(ptbxl.FOLDS), "Cross-validating")
    outcomes = {name: found for by_record, _ in folds for name, found in by_record.items()}
    shares: dict[str, dict[str, float | None]] = {}
    for row in outcomes[records[0].name]:
        shares[row] = {}
        for column, (chosen, what) in _COLUMNS.items():
            found = [getattr(outcomes[x.name][row], what) for x in records if chosen(x)]
            shares[row][column] = percent(sum(found), len(found))
    pooled = {name: Confusion.total(fold[name] for _, fold in folds) for name in _DESIGNS}
    f1 = {name: {x: of["f1"] for x, of in c.by_class().items()} for name, c in pooled.items()}
    counts = [str(sum(map(chosen, records))) for chosen, _ in _COLUMNS.values()]
    return Result(
        protocol="ptbxl",
        method="Five folds by patient. Each fold's origin network learns from the other folds of "
        "PTB-XL and of MIT-BIH without DS2. The beat model is the built-in one, which has seen no "
        "PTB-XL record. The families are from augmented strips of the patients left out.",
        credit=f"{ptbxl.CREDIT} MIT-BIH: Moody & Mark 2001.",
        tables={
            "Records, %": (["input", *_COLUMNS], [["records", *counts], *_rows(shares)]),
            "F1 of families, %": (["model", *ORIGINS], _rows(f1)),
        },
        measured={"records_percent": shares, "families_f1_percent": f1},
    )


def _rows(table: Mapping[str, Mapping[str, float | None]]) -> list[list[str]]:
    return [[name, *(cell(value, 1) for value in row.values())] for name, row in table.items()]


def _fold(
    records: Sequence[ptbxl.Record], examples: origin_examples.Examples, fold: int
) -> tuple[dict[str, dict[str, _Outcome]], dict[str, Confusion]]:
    train, test = examples[examples.folds != fold], examples[examples.folds == fold]
    models, confusions = {}, {}
    for name, branches in _DESIGNS.items():
        models[name] = OriginModel.learn(train.features, train.origins, branches)
        predicted = np.array(ORIGINS)[models[name].probabilities(test.features).argmax(axis=1)]
        confusions[name] = Confusion.of(ORIGINS, test.origins, predicted)
    outcomes = {}
    for record in (record for record in records if record.fold == fold):
        found = {x: _outcomes(view(record.recording), models[_HTM]) for x, view in _VIEWS.items()}
        outcomes[record.name] = {view: after for view, (_, after) in found.items()}
        outcomes[record.name][f"twelve leads, {_NONE}"] = found["twelve leads"][0]
    return outcomes, confusions


def _outcomes(recording: Recording, origins: OriginModel) -> tuple[_Outcome, _Outcome]:
    """Before and after the beats of one strip are judged by their `origins`."""
    if not (found := labelled(recording, origins)):
        return _Outcome(False, False), _Outcome(False, False)

    def outcome(probabilities: Floats) -> _Outcome:
        labels, ones = found.classes.aami[probabilities.argmax(axis=1)], np.ones_like(found.rr)
        beats = Beats(found.r_peaks / recording.fs, found.rr, labels, ones, 0 * ones, ones)
        has_vt = any(x.name == "vt" for x in find_episodes(beats, [], recording.duration))
        return _Outcome("Q" in labels, has_vt or bool(np.isin(labels, ["V", "Q"]).mean() > 0.5))

    return outcome(found.before), outcome(found.after)
