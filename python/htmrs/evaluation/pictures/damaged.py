"""The `damage` protocol: `pictures`, with a clean training set and a damaged test set."""

from collections.abc import Iterator, Sequence

import numpy as np

from htmrs import damage
from htmrs.ecg import Beats, draw_beats
from htmrs.evaluation.pictures.draws import (
    DRAWS,
    MODELS,
    Records,
    over_draws,
    pooled,
    train_and_test,
)
from htmrs.evaluation.pictures.trials import Table, Trial, Trials
from htmrs.evaluation.result import Result
from htmrs.jobs import HERE, Jobs

METHOD = "Trained on 300 clean pictures of N, L and R beats, and tested on 860 damaged ones."
TESTED = Table("Test accuracy, %", "damage")


def evaluate(records: Records, draws: Sequence[int] = DRAWS, jobs: Jobs = HERE) -> Result:
    return over_draws("damage", METHOD, _measure, records, draws, jobs)


def _measure(records: Records, draw: int) -> Trials:
    train, test = train_and_test(pooled(records), draw)
    seen = draw_beats(train.windows)
    models = {
        name: make(random_state=draw).fit(seen, train.labels) for name, make in MODELS.items()
    }
    models["no feedback"] = MODELS["HTM"](feedback=False, random_state=draw).fit(seen, train.labels)
    return {
        (TESTED, condition, name): Trial.of(pictures, test.labels, model.predict(pictures))
        for condition, pictures in conditions(test, draw)
        for name, model in models.items()
    }


def conditions(beats: Beats, draw: int) -> Iterator[tuple[str, damage.Grey]]:
    """Each kind of damage, with the beats' pictures after it."""
    clean, rng = draw_beats(beats.windows), np.random.default_rng([draw, 1])
    yield "none", clean
    for share in (0.1, 0.3):
        yield f"{share:.0%} noise", damage.speckle(clean, share, rng)
    for share in (0.1, 0.25, 0.4):
        yield f"{share:.0%} hidden", damage.hide(clean, share, rng)
    yield "grey noise, SD 40", damage.grain(clean, 40, rng)
    yield "JPEG quality 10", damage.compress(clean, 10)
    for width in (0.75, 3):
        yield f"line {width} px", draw_beats(beats.windows, line_width=width)
    yield "3 degree tilt", damage.tilt(clean, 3, rng)
    yield "grid paper", draw_beats(beats.windows, grid=True, random_state=int(rng.integers(2**32)))
