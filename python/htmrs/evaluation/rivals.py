"""What every comparison of HTM with the neural networks shares: the entrants, costs and table."""

import pickle
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from htmrs import baselines
from htmrs._utils import threads
from htmrs.baselines.catalogue import NAMES, SCHEDULES, Subject, suited_to
from htmrs.evaluation.result import Cells, Result, cell

T = TypeVar("T")

HTM = "HTM"
TIMING = "Times are CPU seconds on one thread, and a size is that of the pickled model."

# A process has one clock and one number of threads, however many jobs a worker runs in it.
_MEASURING = threading.Lock()


@dataclass(frozen=True)
class Rival:
    name: str
    schedule: str = SCHEDULES[0]

    def __str__(self) -> str:
        return self.name if self.schedule == SCHEDULES[0] else f"{self.name}, {self.schedule}"

    def make(self, seed: int, **parameters: Any) -> Any:
        """An unfitted `NeuralClassifier`. Call it before timing: torch loads much on first use."""
        make = baselines.NeuralClassifier
        make("sda", epochs=1).fit([[0], [1]], [0, 1])
        return make(self.name, random_state=seed, **parameters).set_params(schedule=self.schedule)


def chosen(
    models: Sequence[str], schedule: str | None, protocol: str, subject: Subject
) -> list[Rival]:
    """The networks that users name, with commas between them or not. "htm" names none."""
    suited, names = suited_to(subject), []
    for name in (word.strip().lower() for model in models for word in model.split(",")):
        if name not in (*suited, "all", "htm"):
            fault = f"{name} does not suit {protocol}" if name in NAMES else f"no model is {name!r}"
            raise ValueError(f"{fault}; choose from {', '.join(suited)}, htm or all")
        names += {"all": suited, "htm": []}.get(name, [name])
    if names:
        try:
            baselines.require_extra()
        except ImportError as error:
            raise ValueError(error) from None
    schedules = SCHEDULES if schedule == "both" else [schedule or SCHEDULES[0]]
    return [Rival(name, schedule) for name in dict.fromkeys(names) for schedule in schedules]


@contextmanager
def _one_thread() -> Iterator[None]:
    with _MEASURING, ExitStack() as stack:
        stack.callback(threads.set_num_threads, threads.get_num_threads())
        threads.set_num_threads(1)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        with threadpool_limits(1):
            yield


def timed(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """What `work` gives, and the CPU seconds that it takes on one thread."""
    with _one_thread():
        start = time.process_time()
        return work(*arguments), time.process_time() - start


@dataclass(frozen=True)
class Cost:
    """Totals over some fits of a model."""

    fits: int = 0
    fit_seconds: float = 0.0
    size: int = 0
    predictions: int = 0
    predict_seconds: float = 0.0

    @classmethod
    def of(cls, model: object, fit_seconds: float, predictions: int, seconds: float) -> Self:
        return cls(1, fit_seconds, len(pickle.dumps(model)), predictions, seconds)

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def as_json(self) -> dict[str, float]:
        return {
            "fit_seconds": self.fit_seconds / self.fits,
            # Some systems' clocks are too coarse for a small job.
            "predictions_a_second": self.predictions / max(self.predict_seconds, 1e-6),
            "size_bytes": self.size / self.fits,
        }


@dataclass(frozen=True)
class Row:
    scores: Mapping[str, float | None]
    """Percentages, by the heading of their column."""
    cost: Cost

    def as_json(self) -> dict[str, Any]:
        return {"percent": dict(self.scores), **self.cost.as_json()}


def table(rows: Mapping[str, Row]) -> Cells:
    lines = []
    for model, row in rows.items():
        seconds, speed, size = row.cost.as_json().values()
        costs = [cell(seconds, 1), f"{float(f'{speed:.2g}'):,.0f}", f"{size / 1000:,.0f}"]
        lines.append([model, *map(cell, row.scores.values()), *costs])
    scores = next(iter(rows.values())).scores
    return ["model", *scores, "fit, s", "predictions/s", "size, kB"], lines


def comparison(protocol: str, method: str, credit: str, rows: Mapping[str, Row]) -> Result:
    measured = {"models": {model: row.as_json() for model, row in rows.items()}}
    return Result(protocol, f"{method} {TIMING}", credit, {"Percent": table(rows)}, measured)


def averaged(rows: Sequence[Row]) -> Row:
    """One model over several draws or folds. Each score is the mean of the rows that have it."""
    scores: dict[str, list[float]] = {}
    for row in rows:
        for heading, score in row.scores.items():
            scores.setdefault(heading, []).extend([] if score is None else [score])
    means = {
        heading: statistics.fmean(values) if values else None for heading, values in scores.items()
    }
    return Row(means, sum((row.cost for row in rows), Cost()))


def contest(model: Any, X: Any, y: Any, tests: Mapping[str, tuple[Any, Any]]) -> Row:
    """Fit a classifier, and find its accuracy on each of some inputs and their labels."""
    fit_seconds, scores, count, seconds = timed(model.fit, X, y)[1], {}, 0, 0.0
    for heading, (inputs, truth) in tests.items():
        predicted, taken = timed(model.predict, inputs)
        scores[heading] = float(100 * (predicted == truth).mean())
        count, seconds = count + len(truth), seconds + taken
    return Row(scores, Cost.of(model, fit_seconds, count, seconds))
