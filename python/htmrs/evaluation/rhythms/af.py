"""The `af` protocol: atrial fibrillation by duration, from beat times alone and from signals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs import ecg
from htmrs._utils.files import StrPath
from htmrs.ecg.rhythm.atrial_training import UNKNOWN, Timed, learn_timing
from htmrs.ecg.rhythm.beat_times import rhythms_by
from htmrs.ecg.rhythm.definitions import within
from htmrs.ecg.stretches import runs_of
from htmrs.evaluation.beats.splits import DS1, DS2
from htmrs.evaluation.datasets import physionet_records, required_folder
from htmrs.evaluation.metrics import Confusion, percent
from htmrs.evaluation.result import Result, cell
from htmrs.evaluation.rhythms.atrial_data import CREDIT, always_timed, timed
from htmrs.evaluation.rhythms.beat_series import BeatSeries, load, read_series
from htmrs.evaluation.rhythms.markov_chain import MEMORIES
from htmrs.jobs import HERE, Jobs

FOLDS = 3
_CLASSES = ("other", "af")
_METHOD = (
    "Se, +P and F1 are by duration, with flutter left out except in vitaldb. From beat times: "
    "vitaldb and nsr2db in three folds by patient, each trained on the rest with ltafdb and DS1; "
    "afdb with all of those. From signals: found beats, a beat model trained on DS1, and the "
    "built-in rhythm models, which have seen neither DS2 nor cpsc2021."
)


@dataclass(frozen=True)
class _Trial:
    model: str
    train: list[Timed]
    test: dict[str, list[BeatSeries]]


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    by_times, by_signals = from_beat_times(data, jobs), from_signals(data, jobs)
    scores = ("se", "ppv", "f1")
    header = [f"{name} {score}" for name in ("afdb", "vitaldb") for score in ("Se", "+P", "F1")]
    times = [
        [
            model,
            *(cell(row[name][x]) for name in ("afdb", "vitaldb") for x in scores),
            cell(row["nsr2db"]["called_af"]),
        ]
        for model, row in by_times.items()
    ]
    columns = (*scores, "episodes", "episodes_found", "af_beats_called_s", "in_those_episodes")
    signals = [[name, *(cell(row[x]) for x in columns)] for name, row in by_signals.items()]
    counted = ["episodes of 10 s", "found", "AF beats called S", "in those episodes"]
    return Result(
        "af",
        _METHOD,
        CREDIT,
        {
            "From beat times, %": (["model", *header, "nsr2db called AF"], times),
            "From signals, %": (["data", "Se", "+P", "F1", *counted], signals),
        },
        {"beat_times": by_times, "signals": by_signals},
    )


def from_beat_times(data: StrPath | None, jobs: Jobs) -> dict[str, dict[str, Any]]:
    always, afdb = always_timed(data), load("afdb", data)
    folded = {name: load(name, data) for name in ("vitaldb", "nsr2db")}
    as_timed = {series: timed(series) for records in folded.values() for series in records}

    def trials(model: str) -> Iterator[_Trial]:
        yield _Trial(model, [*always, *as_timed.values()], {"afdb": afdb})
        for fold in range(FOLDS):
            test = {name: records[fold::FOLDS] for name, records in folded.items()}
            left_out = {series for records in test.values() for series in records}
            rest = [beats for series, beats in as_timed.items() if series not in left_out]
            yield _Trial(model, [*always, *rest], test)

    planned = [trial for model in MEMORIES for trial in trials(model)]
    parts: dict[str, dict[str, list[Confusion]]] = {model: {} for model in MEMORIES}
    for trial, found in zip(planned, jobs.map(_run, planned, "Training"), strict=True):
        for name, confusion in found.items():
            parts[trial.model].setdefault(name, []).append(confusion)
    return {
        model: {name: _scores(Confusion.total(folds)) for name, folds in by_name.items()}
        for model, by_name in parts.items()
    }


def from_signals(data: StrPath | None, jobs: Jobs) -> dict[str, dict[str, Any]]:
    model = ecg.train(physionet_records("mitdb", DS1, data), progress=jobs.progress)
    headers = sorted(required_folder("cpsc2021", data).glob("*.hea"))
    databases = {
        "DS2": list(physionet_records("mitdb", DS2, data)),
        "cpsc2021": [header.with_suffix("") for header in headers],
    }
    rows = {}
    for name, records in databases.items():
        confusions, counts = zip(*jobs.map(partial(_record, model), records, name), strict=True)
        episodes, found, beats, early, in_long, early_in_long = np.sum(counts, axis=0).tolist()
        rows[name] = _scores(Confusion.total(confusions)) | {
            "episodes": episodes,
            "episodes_found": found,
            "af_beats_called_s": percent(early, beats),
            "in_those_episodes": percent(early_in_long, in_long),
        }
    return rows


def _run(trial: _Trial) -> dict[str, Confusion]:
    model = learn_timing(trial.train, MEMORIES[trial.model])
    return {
        name: Confusion.total(
            _confusion(series, rhythms_by(model, series.times, np.full(len(series.times), "N")))
            for series in records
        )
        for name, records in trial.test.items()
    }


def _record(model: ecg.BeatModel, record: Path) -> tuple[Confusion, list[int]]:
    """With the counts of episodes of 10 s and of those found, then of beats and of those called S,
    in all AF and in those episodes."""
    series, result = read_series(record), ecg.annotate(ecg.read(record), model)
    called, af = _called_af(series, result.rhythms), timed(series).af == 1
    first, stop = runs_of(af).T
    long = series.times[stop - 1] - series.times[first] >= 10
    found = sum(called[a:b].any() for a, b in zip(first[long], stop[long], strict=True))
    nearest = series.times.searchsorted(result.times - 0.1).clip(max=len(af) - 1)
    counts = [long.sum(), found]
    for inside in (af[nearest], within(first[long], stop[long], len(af))[nearest]):
        counts += [inside.sum(), (result.labels[inside] == "S").sum()]
    return _confusion(series, result.rhythms), [int(count) for count in counts]


def _called_af(series: BeatSeries, episodes: Sequence[ecg.Episode]) -> NDArray[np.bool_]:
    starts = np.array([episode.start_s for episode in episodes])
    places = (starts.searchsorted(series.times, "right") - 1).clip(0)
    return np.take([episode.name == "af" for episode in episodes], places)


def _confusion(series: BeatSeries, episodes: Sequence[ecg.Episode]) -> Confusion:
    """In seconds. Each reference beat stands for the interval before it."""
    beats = timed(series)
    known = (beats.af != UNKNOWN) & np.isfinite(beats.rr)
    cells = 2 * beats.af[known] + _called_af(series, episodes)[known]
    return Confusion(_CLASSES, np.bincount(cells, beats.rr[known], 4).reshape(2, 2))


def _scores(confusion: Confusion) -> dict[str, Any]:
    scores, called = confusion.by_class()["af"], confusion.counts[:, 1].sum()
    return {name: scores[name] for name in ("se", "ppv", "f1")} | {
        "called_af": percent(called, confusion.counts.sum())
    }
