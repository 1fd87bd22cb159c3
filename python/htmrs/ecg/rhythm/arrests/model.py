"""The trace model: a signal network that tells fibrillation, artefact and organised beats apart."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import storage
from htmrs._utils.files import StrPath
from htmrs.ecg.detection import Chunk
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.rhythm.arrests.windows import Windows, around
from htmrs.networks.branch import Branch
from htmrs.networks.signal.network import Inputs, SignalNetwork
from htmrs.networks.top import Top

DEFAULT_MODEL = Path(__file__).with_name("default.htmrs")
CLASSES = ("organised", "artefact", "vf", "vt")
"""Artefact stands for any trace without ventricular activity, a flat one too. "vt" is any run of
fast, broad waves that is too brief or too orderly for fibrillation."""
ORGANISED, ARTEFACT, VF, VT = range(len(CLASSES))
"""Their columns."""

# Chosen by cross-validation over whole records. The last branch sees the features.
_SHAPES = Branch("shape", field=16, groups=31, coincidences=128, mixed=True, contrast=True)
BRANCHES = (
    replace(_SHAPES, stride=4, cells=3, slope=True),
    replace(_SHAPES, stride=2, step=2),
    Branch("level", groups=4, weight=4),
)
TOP = Top(landmarks=512, sharpness=4.0, ridge=0.3)
# Waves of this root mean square are about 0.1 mV high, under which a trace is called asystole.
_FINEST_VF_MV = 0.035
# Windows of this many leads in all are judged at a time, which keeps them in the CPU's cache.
_LEADS_A_BATCH = 1024


@dataclass(frozen=True, eq=False)
class TraceModel:
    """Judges the middle second of each of some `Windows`."""

    network: SignalNetwork

    @classmethod
    def learn(
        cls, windows: Windows, labels: NDArray[np.str_], branches: tuple[Branch, ...] = BRANCHES
    ) -> Self:
        """`labels` holds one of `CLASSES` for each window. Some may have no example."""
        network = SignalNetwork.learn(branches, TOP, _inputs(windows), labels, seed=0)
        return cls(network.announcing(np.array(CLASSES)))

    def probabilities(self, windows: Windows) -> Floats:
        """A row for each window, with a column for each of `CLASSES`."""
        probabilities = self.network.probabilities(_inputs(windows), np.array(CLASSES))
        if (flat := windows.sizes < _FINEST_VF_MV).any():
            probabilities[flat, ARTEFACT] += probabilities[flat, VF:].sum(axis=1)
            probabilities[flat, VF:] = 0
        return probabilities

    def of_seconds(self, chunk: Chunk, seconds: NDArray[np.intp]) -> Floats:
        """The `probabilities` of one or more `seconds` of a chunk."""
        size = max(_LEADS_A_BATCH // chunk.signal.shape[1], 1)
        batches = (seconds[at : at + size] for at in range(0, len(seconds), size))
        seen = (around(chunk, batch) for batch in batches)
        if chunk.signal.shape[1] == 1:
            # A branch counts a lead by its size, so one large lead does for two that are the same.
            seen = (windows._replace(waves=2 * windows.waves[:, :1]) for windows in seen)
        return np.concatenate([self.probabilities(windows) for windows in seen])

    def save(self, path: StrPath) -> None:
        storage.save(path, "TraceModel", self.network.state())

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        return cls(SignalNetwork.from_state(state))


def _inputs(windows: Windows) -> Inputs:
    return [*[windows.waves] * (len(BRANCHES) - 1), windows.features]


@cache
def default_trace_model() -> TraceModel:
    """The model that comes with htmrs."""
    model: TraceModel = storage.load_kind(DEFAULT_MODEL, "TraceModel")
    return model
