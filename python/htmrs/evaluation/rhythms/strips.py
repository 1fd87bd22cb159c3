"""The `strips` protocol: fibrillation and false alarms in hand-held strips of one lead."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from htmrs._utils.files import StrPath
from htmrs.ecg.features.segments import Strip
from htmrs.ecg.rhythm.atrial import AtrialModel, fibrillation
from htmrs.ecg.rhythm.atrial_training import Timed, Traced, learn_signal, learn_timing
from htmrs.ecg.rhythm.p_waves import p_waves
from htmrs.evaluation.metrics import Confusion, percent
from htmrs.evaluation.result import Result, cell
from htmrs.evaluation.rhythms import atrial_data
from htmrs.evaluation.rhythms.af import FOLDS
from htmrs.evaluation.rhythms.atrial_data import HandHeld
from htmrs.evaluation.rhythms.markov_chain import HTM, MEMORIES
from htmrs.jobs import HERE, Jobs

_DANGEROUS = {"vf", "asystole", "vt", "idioventricular"}
_TIMING_ALONE = "without P waves"
_METHOD = (
    "cinc2017 in three folds, every third strip. A strip is AF if over half of its readable time "
    "is. Each fold's atrial model is trained on the other two, with DS1 and PTB-XL. A false alarm "
    'is "vf", "asystole" or three V beats in a row in a normal strip, by the built-in models. '
    "The model that tells artefact has learned from the first two folds."
)


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    strips = atrial_data.hand_held(data, jobs.progress)
    others = atrial_data.all_timed(data), atrial_data.always_traced(data, jobs.progress)
    return scored(strips, *others, jobs)


def scored(
    strips: list[HandHeld], timed: list[Timed], traced: list[Traced], jobs: Jobs = HERE
) -> Result:
    rows: dict[str, Any] = {}
    for found in jobs.map(partial(_folds, strips, timed, traced), list(MEMORIES), "Training"):
        rows |= {name: confusion.by_class()["True"] for name, confusion in found.items()}
    alarms = {"all": _false_alarms(strips), "third fold": _false_alarms(strips[2::FOLDS])}
    scores = [[name, *(cell(row[x]) for x in ("se", "ppv", "f1"))] for name, row in rows.items()]
    return Result(
        "strips",
        _METHOD,
        atrial_data.CREDIT,
        {
            "Atrial fibrillation, %": (["model", "Se", "+P", "F1"], scores),
            "False alarms": (
                ["strips", "normal", "with an alarm", "%"],
                [[name, *map(cell, row.values())] for name, row in alarms.items()],
            ),
        },
        {"af": rows, "false_alarms": alarms},
    )


def _false_alarms(strips: Sequence[HandHeld]) -> dict[str, float | None]:
    normal = [strip.annotation for strip in strips if strip.label == "N"]
    alarms = sum(any(episode.name in _DANGEROUS for episode in x.rhythms) for x in normal)
    return {"normal": len(normal), "alarms": alarms, "percent": percent(alarms, len(normal))}


def _folds(
    strips: list[HandHeld], timed: list[Timed], traced: list[Traced], name: str
) -> dict[str, Confusion]:
    timing = learn_timing(timed, MEMORIES[name])
    parts: dict[str, list[Confusion]] = {}
    for fold in range(FOLDS):
        rest = [strip for number, strip in enumerate(strips) if number % FOLDS != fold]
        model = learn_signal(timing, [*traced, *atrial_data.to_learn(rest)])
        for row in (name, _TIMING_ALONE) if name == HTM else (name,):
            parts.setdefault(row, []).append(_confusion(model, strips[fold::FOLDS], row))
    return {row: Confusion.total(folds) for row, folds in parts.items()}


def _confusion(model: AtrialModel, strips: Sequence[HandHeld], row: str) -> Confusion:
    def evidence(beats: Traced) -> Any:
        if row == _TIMING_ALONE:
            return model.timing.evidence(beats.rr, beats.ventricular)
        strip = Strip(beats.segments, beats.rr)
        return model.evidence(strip, beats.ventricular, p_waves(strip, beats.ventricular))

    def is_af(strip: HandHeld) -> bool:
        if not strip.beats:
            return False
        odds = np.concatenate(list(map(evidence, strip.beats)))
        af = fibrillation(odds, strip.annotation.times, strip.early)
        seconds = np.nan_to_num(strip.annotation.intervals)
        return bool(seconds[af > 0.5].sum() > seconds.sum() / 2)

    truth = np.array([strip.label == "A" for strip in strips], str)
    return Confusion.of(["False", "True"], truth, np.array(list(map(is_af, strips)), str))
