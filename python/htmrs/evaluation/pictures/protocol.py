"""The `pictures` protocol: normal, LBBB and RBBB beats from pictures, with 100 of each to learn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.damage import Grey
from htmrs.ecg import Beats, MissingLeadError, draw_beats, read_beats
from htmrs.evaluation.datasets import MITDB_RECORDS, physionet_records
from htmrs.evaluation.pictures.results import Evaluation, Table
from htmrs.jobs import HERE, Jobs
from htmrs.networks.image.network import Network

TRAINING_BEATS = 100
TEST_BEATS = {"N": 360, "L": 300, "R": 200}
CLASSES = tuple(TEST_BEATS)
DRAWS = range(8)
METHOD = (
    "Normal (N), LBBB (L) and RBBB (R) beats as 96 x 120 pictures: 300 to train and 860 others "
    "to test, drawn from all records, so patients overlap."
)
CREDIT = "Data: MIT-BIH Arrhythmia Database (Moody & Mark 2001), PhysioNet (Goldberger et al. 2000)"

MODELS: dict[str, Callable[..., Network]] = {
    "HTM": Network,
    "top node on pixels": partial(Network, []),
    "random groups": partial(Network, random_groups=True),
}


@dataclass(frozen=True)
class Split:
    """The indices of one draw's beats."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def load_beats(data: StrPath | None = None, progress: Progress = quietly) -> Beats:
    """Every N, L and R beat on lead MLII of the MIT-BIH Arrhythmia Database."""
    parts = []
    for record in physionet_records("mitdb", progress(MITDB_RECORDS, "Reading records"), data):
        with suppress(MissingLeadError):
            parts.append(read_beats(record, "MLII", CLASSES))
    if not parts:
        raise ValueError("no record has the lead MLII")
    return Beats.join(parts)


def split(beats: Beats, draw: int) -> Split:
    rng, train, test = np.random.default_rng(draw), [], []
    for label, tested in TEST_BEATS.items():
        members = np.flatnonzero(beats.labels == label)
        if len(members) < TRAINING_BEATS + tested:
            raise ValueError(
                f"the protocol needs {TRAINING_BEATS + tested} {label} beats, got {len(members)}"
            )
        chosen = rng.choice(members, TRAINING_BEATS + tested, replace=False)
        train.append(chosen[:TRAINING_BEATS])
        test.append(chosen[TRAINING_BEATS:])
    return Split(np.concatenate(train), np.concatenate(test))


def on_papers(train: Beats, test: Beats, draw: int) -> Iterator[tuple[str, Grey, Grey]]:
    """Each kind of paper, with the pictures to learn from and those to test."""
    for paper, grid in (("plain", False), ("grid", True)):
        seen = draw_beats(train.windows, grid=grid, random_state=2 * draw)
        yield paper, seen, draw_beats(test.windows, grid=grid, random_state=2 * draw + 1)


def evaluate(beats: Beats, draws: Sequence[int] = DRAWS, jobs: Jobs = HERE) -> Evaluation:
    return Evaluation("pictures", METHOD, CREDIT, draws, over_draws(_measure, beats, draws, jobs))


def over_draws(
    measure: Callable[[Beats, int], list[Table]], beats: Beats, draws: Sequence[int], jobs: Jobs
) -> list[Table]:
    """The tables that `measure` gives for one draw, over all of them."""
    tables, *later = jobs.map(partial(measure, beats), draws, "Training and testing")
    for own in later:
        for table, more in zip(tables, own, strict=True):
            table.extend(more)
    return tables


def _measure(beats: Beats, draw: int) -> list[Table]:
    tested, learned = (
        Table("Test accuracy, %", "paper", CLASSES),
        Table("Training accuracy, %", "paper", CLASSES),
    )
    chosen = split(beats, draw)
    train, test = beats[chosen.train], beats[chosen.test]
    for paper, seen, unseen in on_papers(train, test, draw):
        for name, make in MODELS.items():
            model = make(random_state=draw).fit(seen, train.labels)
            tested.tally(paper, name).add(unseen, test.labels, model.predict(unseen))
            learned.tally(paper, name).add(seen, train.labels, model.predict(seen))
    return [tested, learned]
