"""HTM beside 1-D networks on `beats`, `patients` and `svdb`.

A network takes the place of the HTM inside a beat model. So it learns the same examples, sees the
same waves and measures, and has its probabilities weighed in the same way.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.labels import Classes
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.beats.training import Examples, gather, learn
from htmrs.ecg.features.segments import MAX_LEADS
from htmrs.ecg.io.labelled import label_map, relabel
from htmrs.evaluation.beats.labelling import Setup, predict_beats
from htmrs.evaluation.metrics import Confusion
from htmrs.evaluation.result import Result
from htmrs.evaluation.rivals import HTM, Cost, Rival, Row, comparison, timed
from htmrs.jobs import HERE, Jobs
from htmrs.networks.signal.network import Inputs, SignalNetwork


def compare(setup: Setup, rivals: Sequence[Rival], jobs: Jobs = HERE) -> Result:
    collect = partial(gather, progress=jobs.progress)
    examples, gathering = timed(collect, setup.train, label_map(), setup.recipe, setup.noise)
    htm, learning = timed(learn, examples, setup.recipe)
    rows = {HTM: _row(setup, htm, gathering + learning)}
    trained = jobs.map(partial(_rival, setup, examples, htm, gathering), rivals, "Training")
    rows |= zip(map(str, rivals), trained, strict=True)
    method = setup.method + " Times run from the records, and include cutting and varying beats."
    if setup.protocol == "beats":
        method += " Mean Se and +P are with the classes weighted equally."
    return comparison(setup.protocol, method, setup.credit, rows)


def _rival(setup: Setup, examples: Examples, htm: BeatModel, gathering: float, rival: Rival) -> Row:
    (table, shape), arranging = timed(tabulated, examples.inputs)
    network, learning = timed(rival.make(0, input_shape=shape).fit, table, examples.labels)
    stand_in = _StandIn(network, Classes.of(np.array(htm.classes)))
    model = replace(htm, _network=cast(SignalNetwork, stand_in))
    return _row(setup, model, gathering + arranging + learning)


@dataclass(frozen=True)
class _StandIn:
    """As much of a `SignalNetwork` as a beat model needs for labelling."""

    network: Any
    classes: Classes

    def probabilities(self, inputs: Inputs, classes: NDArray[Any]) -> NDArray[np.float32]:
        columns = self.network.classes_[:, None] == classes
        ordered: NDArray[np.float32] = self.network.predict_proba(tabulated(inputs)[0]) @ columns
        return ordered


def tabulated(inputs: Inputs) -> tuple[NDArray[np.float32], tuple[int, int]]:
    """A row for each beat, its waves and then its measures, and the shape of the waves."""
    distinct = {id(block): block for block in inputs}.values()
    waves = [block for block in distinct if block.shape[2] > 1]
    measures = [block[..., 0] for block in distinct if block.shape[2] == 1]
    count, length = len(waves[0]), max(block.shape[2] for block in waves)
    channels = np.zeros((count, len(waves), MAX_LEADS, length), np.float32)
    for place, block in enumerate(waves):
        start = (length - block.shape[2]) // 2
        channels[:, place, : block.shape[1], start : start + block.shape[2]] = block
    return np.hstack([channels.reshape(count, -1), *measures]), (len(waves) * MAX_LEADS, length)


def _row(setup: Setup, model: BeatModel, fit_seconds: float) -> Row:
    predicted, seconds = timed(
        lambda: np.concatenate([predict_beats(model, record) for record in setup.test])
    )
    truth = relabel(np.concatenate([record.symbols for record in setup.test]), model.labels)
    confusion = Confusion.of(model.classes, truth, predicted)
    scores = {"accuracy": confusion.accuracy, "macro F1": confusion.macro_f1}
    scores |= {f"F1 {name}": of_class["f1"] for name, of_class in confusion.by_class().items()}
    if setup.protocol == "beats":
        present = [
            of_class for of_class in confusion.balanced().by_class().values() if of_class["beats"]
        ]
        for heading, key in (("mean Se", "se"), ("mean +P", "ppv")):
            scores[heading] = fmean(of_class[key] or 0 for of_class in present)
    return Row(scores, Cost.of(model, fit_seconds, len(predicted), seconds))
