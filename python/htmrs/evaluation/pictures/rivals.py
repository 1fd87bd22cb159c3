"""HTM beside a CNN on `pictures` and `damage`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from htmrs.ecg import Beats, draw_beats
from htmrs.evaluation.pictures import clean, damaged
from htmrs.evaluation.pictures.draws import CREDIT, DRAWS, Records, pooled, train_and_test
from htmrs.evaluation.result import Result
from htmrs.evaluation.rivals import HTM, Rival, Row, averaged, comparison, contest
from htmrs.jobs import HERE, Jobs
from htmrs.networks.image.network import Network


def compare(
    protocol: str,
    records: Records,
    rivals: Sequence[Rival],
    draws: Sequence[int] = DRAWS,
    jobs: Jobs = HERE,
) -> Result:
    measure, method = (_damage, damaged.METHOD) if protocol == "damage" else (_papers, clean.METHOD)
    by_draw = jobs.map(partial(measure, pooled(records), rivals), draws, "Training and testing")
    rows = {model: averaged([of_draw[model] for of_draw in by_draw]) for model in by_draw[0]}
    method += f" Accuracy is the mean of draws {draws[0]} to {draws[-1]}."
    return comparison(protocol, method, CREDIT, rows)


def _models(rivals: Sequence[Rival], draw: int) -> dict[str, Any]:
    return {HTM: Network(random_state=draw)} | {str(rival): rival.make(draw) for rival in rivals}


def _papers(beats: Beats, rivals: Sequence[Rival], draw: int) -> dict[str, Row]:
    rows = dict[str, list[Row]]()
    train, test = train_and_test(beats, draw)
    for paper, seen, unseen in clean.on_papers(train, test, draw):
        for name, model in _models(rivals, draw).items():
            row = contest(model, seen, train.labels, {paper: (unseen, test.labels)})
            rows.setdefault(name, []).append(row)
    return {name: averaged(by_paper) for name, by_paper in rows.items()}


def _damage(beats: Beats, rivals: Sequence[Rival], draw: int) -> dict[str, Row]:
    train, test = train_and_test(beats, draw)
    tests = {name: (pictures, test.labels) for name, pictures in damaged.conditions(test, draw)}
    seen, models = draw_beats(train.windows), _models(rivals, draw)
    return {name: contest(model, seen, train.labels, tests) for name, model in models.items()}
