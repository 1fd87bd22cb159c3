"""The Numenta Anomaly Benchmark (Lavin & Ahmad 2015): its corpus, its scorer and our entries."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.cortical import AnomalyDetector, run_streams
from htmrs.evaluation.datasets import local_folder
from htmrs.evaluation.result import Result, cell
from htmrs.jobs import HERE, Jobs

Scores = NDArray[np.float64]

CREDIT = "Data: the Numenta Anomaly Benchmark (Lavin & Ahmad 2015), MIT licence."


@dataclass(frozen=True)
class Stream:
    """One file. Each window is the first and the last row of a labelled anomaly."""

    timestamps: NDArray[np.datetime64]
    values: NDArray[np.float64]
    windows: list[tuple[int, int]]

    @property
    def probation(self) -> int:
        """How many rows at the start are not scored, by NAB's rules."""
        return min(len(self.values) * 15 // 100, 750)

    @property
    def scored_windows(self) -> list[tuple[int, int]]:
        return [(first, last) for first, last in self.windows if last >= self.probation]


class Profile(NamedTuple):
    """The reward for a detection, and the costs of a false alarm and of a miss."""

    detection: float
    false_alarm: float
    miss: float


class Corpus(NamedTuple):
    streams: list[Stream]
    profiles: dict[str, Profile]


def folder(data: StrPath | None = None) -> Path:
    if found := local_folder("nab", data):
        return found
    raise ValueError(
        "put NAB's data/, combined_windows.json and profiles.json in FOLDER/nab, and pass "
        "--data FOLDER (or set HTMRS_DATA)"
    )


def read_stream(path: Path, windows: Sequence[Sequence[str]] = ()) -> Stream:
    table = pd.read_csv(path, usecols=["timestamp", "value"])
    times = pd.to_datetime(table["timestamp"]).to_numpy()
    inside = [
        np.flatnonzero((times >= np.datetime64(start)) & (times <= np.datetime64(end)))
        for start, end in windows
    ]
    if not all(map(len, inside)):
        raise ValueError(f"{path} has no rows in one of its anomaly windows")
    return Stream(times, table["value"].to_numpy(float), sorted((r[0], r[-1]) for r in inside))


def load(data: StrPath | None = None) -> Corpus:
    root = folder(data)
    windows = json.loads((root / "combined_windows.json").read_bytes())
    profiles = json.loads((root / "profiles.json").read_bytes())
    weights = ("tpWeight", "fpWeight", "fnWeight")
    return Corpus(
        [read_stream(root / "data" / name, spans) for name, spans in windows.items()],
        {name: Profile(*(p["CostMatrix"][w] for w in weights)) for name, p in profiles.items()},
    )


def _sigmoid(position: Any) -> Scores:
    return np.where(position > 3, -1.0, -np.tanh(2.5 * position))


def _gains(stream: Stream, scores: Scores, profile: Profile) -> Scores:
    """What each row adds to the total when a falling threshold reaches its score."""
    rows = np.arange(len(scores))
    gains = np.full(len(scores), -profile.false_alarm)
    for first, last in stream.windows:
        after = (rows[last + 1 :] - last) / max(last - first, 1)
        gains[last + 1 :] = profile.false_alarm * _sigmoid(after)
    for first, last in stream.scored_windows:
        inside = rows[max(first, stream.probation) : last + 1]
        # Only a window's first alarm counts, so only rows that beat all before them can matter.
        records = inside[np.unique(np.maximum.accumulate(scores[inside]), return_index=True)[1]]
        earliness = _sigmoid((records - last - 1) / (last - first + 1)) / _sigmoid(-1)
        gains[inside] = 0
        gains[records] = -np.diff(profile.detection * earliness, append=-profile.miss)
    gains[: stream.probation] = 0
    return gains


def score(streams: Sequence[Stream], scores: Sequence[Scores], profile: Profile) -> float:
    """The result at the best threshold for all streams: 0 for silence and 100 for perfection."""
    gains = np.concatenate([_gains(*pair, profile) for pair in zip(streams, scores, strict=True)])
    _, rank = np.unique(-np.concatenate(scores), return_inverse=True)
    best = np.bincount(rank, gains).cumsum().max(initial=0)
    windows = sum(len(stream.scored_windows) for stream in streams)
    return float(100 * best / max(windows, 1) / (profile.detection + profile.miss))


def by_profile(corpus: Corpus, scores: Sequence[Scores]) -> dict[str, float]:
    return {name: score(corpus.streams, scores, p) for name, p in corpus.profiles.items()}


def htm(
    streams: Sequence[Stream], *, ranged: bool = True, rules: bool = True, context: bool = True
) -> list[Scores]:
    """The default detector's scores. The options take its parts away."""
    settings: dict[str, Any] = {}
    if not context:
        # Without timestamps, a clock's context never changes.
        views = AnomalyDetector().settings["views"]
        settings["views"] = [view | {"context": "clock"} for view in views]
    ranges = [(s.values.min(), s.values.max()) if ranged else (None, None) for s in streams]
    detectors = [AnomalyDetector(low, high, **settings) for low, high in ranges]
    values = [stream.values for stream in streams]
    timestamps = [stream.timestamps if context else None for stream in streams]
    verdicts = run_streams(detectors, timestamps, values, method="run_in_detail")
    return [verdict.score if rules else verdict.surprise for verdict in verdicts]


def plain_threshold(streams: Sequence[Stream]) -> list[Scores]:
    """An alarm when a value leaves the range so far by more than 5% of it."""

    def alarms(values: Scores) -> Scores:
        low, high = np.minimum.accumulate(values)[:-1], np.maximum.accumulate(values)[:-1]
        beyond = np.maximum(low - values[1:], values[1:] - high)
        return np.append(0.0, (low < high) & (beyond > 0.05 * (high - low)))

    return [alarms(stream.values) for stream in streams]


def perfect(streams: Sequence[Stream]) -> list[Scores]:
    """An alarm on the first row of every window: a check of the scorer."""
    firsts = ([first for first, _ in stream.windows] for stream in streams)
    return [
        np.isin(np.arange(len(stream.values)), rows).astype(float)
        for stream, rows in zip(streams, firsts, strict=True)
    ]


def silent(streams: Sequence[Stream]) -> list[Scores]:
    return [np.zeros(len(stream.values)) for stream in streams]


DETECTORS: dict[str, Callable[[Sequence[Stream]], list[Scores]]] = {
    "htmrs": htm,
    "htmrs, range not given": partial(htm, ranged=False),
    "HTM alone, no alarm rules": partial(htm, rules=False),
    "memories without context": partial(htm, context=False),
    "plain threshold": plain_threshold,
    "perfect": perfect,
    "silent": silent,
}


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    """The `nab` protocol: each of `DETECTORS` under each profile."""
    corpus = load(data)
    found = jobs.map(partial(_enter, corpus), list(DETECTORS), "Scoring")
    scores = dict(zip(DETECTORS, found, strict=True))
    rows = [[name, *(cell(value, 1) for value in row.values())] for name, row in scores.items()]
    return Result(
        "nab",
        f"One setting and one threshold for all {len(corpus.streams)} streams. Silence scores 0 "
        "and perfection 100. NAB has no training set, so the detector was tuned on these streams.",
        CREDIT,
        {"Score": (["detector", *corpus.profiles], rows)},
        {"streams": len(corpus.streams), "scores": scores},
    )


def _enter(corpus: Corpus, detector: str) -> dict[str, float]:
    return by_profile(corpus, DETECTORS[detector](corpus.streams))
