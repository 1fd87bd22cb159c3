"""The `pictures` protocol: normal, LBBB and RBBB beats from pictures, with 100 of each to learn."""

from collections.abc import Iterator, Sequence

from htmrs.damage import Grey
from htmrs.ecg import Beats, draw_beats
from htmrs.evaluation.beats.splits import DS1, DS2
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

METHOD = (
    "Normal (N), LBBB (L) and RBBB (R) beats as 96 x 120 pictures: 300 to train and 860 others "
    "to test, drawn from all records, so patients overlap."
)
TESTED, LEARNED = Table("Test accuracy, %", "paper"), Table("Training accuracy, %", "paper")
NEW_PATIENTS = Table("Test accuracy on new patients, plain paper, %", "records")


def evaluate(records: Records, draws: Sequence[int] = DRAWS, jobs: Jobs = HERE) -> Result:
    method = (
        f"{METHOD} For new patients, the 300 come from DS1 and the 860 from DS2, or the reverse."
    )
    return over_draws("pictures", method, _measure, records, draws, jobs)


def on_papers(train: Beats, test: Beats, draw: int) -> Iterator[tuple[str, Grey, Grey]]:
    """Each kind of paper, with the pictures to learn from and those to test."""
    for paper, grid in (("plain", False), ("grid", True)):
        seen = draw_beats(train.windows, grid=grid, random_state=2 * draw)
        yield paper, seen, draw_beats(test.windows, grid=grid, random_state=2 * draw + 1)


def new_patients(records: Records, draw: int) -> Iterator[tuple[str, Beats, Beats]]:
    """Each way between DS1 and DS2, with the beats to learn from and those to test."""
    (train1, test1), (train2, test2) = (
        train_and_test(pooled({name: records[name] for name in half if name in records}), draw)
        for half in (DS1, DS2)
    )
    yield "DS1 to DS2", train1, test2
    yield "DS2 to DS1", train2, test1


def _measure(records: Records, draw: int) -> Trials:
    trials = Trials()
    train, test = train_and_test(pooled(records), draw)
    for paper, seen, unseen in on_papers(train, test, draw):
        for name, make in MODELS.items():
            model = make(random_state=draw).fit(seen, train.labels)
            trials[TESTED, paper, name] = Trial.of(unseen, test.labels, model.predict(unseen))
            trials[LEARNED, paper, name] = Trial.of(seen, train.labels, model.predict(seen))
    for way, train, test in new_patients(records, draw):
        seen, unseen = draw_beats(train.windows), draw_beats(test.windows)
        for name, make in MODELS.items():
            model = make(random_state=draw).fit(seen, train.labels)
            trials[NEW_PATIENTS, way, name] = Trial.of(unseen, test.labels, model.predict(unseen))
    return trials
