"""The `learning-curve` protocol: `pictures` against the numbers of pictures and of sweeps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg import Beats, draw_beats
from htmrs.evaluation.pictures.draws import (
    DRAWS,
    MODELS,
    Records,
    over_draws,
    pooled,
    split,
)
from htmrs.evaluation.pictures.trials import CLASSES, Table, Trial, Trials
from htmrs.evaluation.result import Result
from htmrs.jobs import HERE, Jobs
from htmrs.networks.image.selection import select_examples
from htmrs.networks.level import Sweep

# These sizes and sweeps define the protocol.
SIZES = (30, 60, 150, 300, 600)
POOL_BEATS = 3000
SWEEPS = (*Sweep.translations(1), Sweep(scale=(1.12, 1)), Sweep(scale=(1, 1.07)))
BY_SIZE = Table("Test accuracy by training pictures, %", "pictures", is_curve=True)
BY_SWEEPS = Table("Test accuracy by sweeps, %", "sweeps", is_curve=True)


def evaluate(records: Records, draws: Sequence[int] = DRAWS, jobs: Jobs = HERE) -> Result:
    method = (
        f"Training pictures come from {POOL_BEATS:,} beats of each class, at random or selected "
        "without their labels. Sweeps are added in turn: across, down, height, width."
    )
    return over_draws("learning-curve", method, _measure, records, draws, jobs)


def _measure(records: Records, draw: int) -> Trials:
    beats, trials = pooled(records), Trials()
    chosen = split(beats, draw)
    train, test = beats[chosen.train], beats[chosen.test]
    pool = beats[_pool(beats, chosen.test, np.random.default_rng([draw, 2]))]
    seen, unseen, offered = (draw_beats(part.windows) for part in (train, test, pool))
    selected = select_examples(offered, max(SIZES), random_state=draw)

    for size in SIZES:
        entrants = [("HTM, selected", MODELS["HTM"], selected[:size])]
        entrants += [(name, make, np.arange(size)) for name, make in MODELS.items()]
        for name, make, examples in entrants:
            model = make(random_state=draw).fit(offered[examples], pool.labels[examples])
            trials[BY_SIZE, str(size), name] = Trial.of(unseen, test.labels, model.predict(unseen))
    for count in range(len(SWEEPS) + 1):
        for name, make in MODELS.items():
            model = make(sweeps=SWEEPS[:count], random_state=draw).fit(seen, train.labels)
            trials[BY_SWEEPS, str(count), name] = Trial.of(
                unseen, test.labels, model.predict(unseen)
            )
    return trials


def _pool(beats: Beats, test: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    """Beats outside the test set, with the classes taking turns."""
    others = [np.setdiff1d(np.flatnonzero(beats.labels == label), test) for label in CLASSES]
    count = min(POOL_BEATS, *map(len, others))
    return np.column_stack(
        [rng.choice(members, count, replace=False) for members in others]
    ).ravel()
