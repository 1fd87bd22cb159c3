"""The trace model: a signal network that tells fibrillation, artefact and organised beats apart."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import storage
from htmrs._utils.files import StrPath
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.rhythm.arrests.windows import Windows
from htmrs.networks.branch import Branch
from htmrs.networks.signal.network import Inputs, SignalNetwork
from htmrs.networks.top import Top

DEFAULT_MODEL = Path(__file__).with_name("default.htmrs")
CLASSES = ("organised", "artefact", "vf")
"""Artefact stands for any trace without ventricular activity, a flat one too."""

# Chosen by cross-validation over whole records. The last branch sees the features.
BRANCHES = (
    Branch("shape", field=12, stride=3, groups=23, coincidences=64, mixed=True, cells=3),
    Branch("shape", field=12, stride=2, step=3, groups=23, coincidences=64, mixed=True),
    Branch("level", groups=6, weight=4),
)
TOP = Top(landmarks=512, sharpness=4.0, ridge=0.3)
# Waves of this root mean square are about 0.1 mV high, under which a trace is called asystole.
_FINEST_VF_MV = 0.035


@dataclass(frozen=True, eq=False)
class TraceModel:
    """Judges the middle second of each of some `Windows`."""

    network: SignalNetwork

    @classmethod
    def learn(
        cls, windows: Windows, labels: NDArray[np.str_], branches: tuple[Branch, ...] = BRANCHES
    ) -> Self:
        """`labels` holds one of `CLASSES` for each window."""
        return cls(SignalNetwork.learn(branches, TOP, _inputs(windows), labels, seed=0))

    def probabilities(self, windows: Windows) -> Floats:
        """A row for each window, with a column for each of `CLASSES`."""
        probabilities = self.network.probabilities(_inputs(windows), np.array(CLASSES))
        flat = windows.sizes < _FINEST_VF_MV
        probabilities[flat, 1] += probabilities[flat, 2]
        probabilities[flat, 2] = 0
        return probabilities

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
