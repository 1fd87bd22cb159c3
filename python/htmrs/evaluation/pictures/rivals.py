"""HTM beside a CNN on `pictures` and `damage`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from htmrs.ecg import Beats, draw_beats
from htmrs.evaluation.pictures import damaged
from htmrs.evaluation.pictures import protocol as pictures
from htmrs.evaluation.result import Result
from htmrs.evaluation.rivals import HTM, Rival, Row, averaged, comparison, contest
from htmrs.jobs import HERE, Jobs
from htmrs.networks.image.network import Network


def compare(
    protocol: str,
    beats: Beats,
    rivals: Sequence[Rival],
    draws: Sequence[int] = pictures.DRAWS,
    jobs: Jobs = HERE,
) -> Result:
    measure, method = (
        (_damage, damaged.METHOD) if protocol == "damage" else (_papers, pictures.METHOD)
    )
    by_draw = jobs.map(partial(measure, beats, rivals), draws, "Training and testing")
    rows = {model: averaged([own[model] for own in by_draw]) for model in by_draw[0]}
    method += f" Accuracy is the mean of draws {draws[0]} to {draws[-1]}."
    return comparison(protocol, method, pictures.CREDIT, rows)


def _models(rivals: Sequence[Rival], draw: int) -> dict[str, Any]:
    return {HTM: Network(random_state=draw)} | {str(own): own.make(draw) for own in rivals}


def _papers(beats: Beats, rivals: Sequence[Rival], draw: int) -> dict[str, Row]:
    chosen, rows = pictures.split(beats, draw), dict[str, list[Row]]()
    train, test = beats[chosen.train], beats[chosen.test]
    for paper, seen, unseen in pictures.on_papers(train, test, draw):
        for name, model in _models(rivals, draw).items():
            row = contest(model, seen, train.labels, {paper: (unseen, test.labels)})
            rows.setdefault(name, []).append(row)
    return {name: averaged(own) for name, own in rows.items()}


def _damage(beats: Beats, rivals: Sequence[Rival], draw: int) -> dict[str, Row]:
    chosen = pictures.split(beats, draw)
    train, test = beats[chosen.train], beats[chosen.test]
    tests = {name: (own, test.labels) for name, own in damaged.conditions(test, draw)}
    seen, models = draw_beats(train.windows), _models(rivals, draw)
    return {name: contest(model, seen, train.labels, tests) for name, model in models.items()}
