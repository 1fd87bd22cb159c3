"""The signal network that tells where a family of beats begins."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import storage
from htmrs._utils.files import StrPath
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.rhythm.origin.features import FamilyFeatures
from htmrs.networks.branch import Branch
from htmrs.networks.signal.network import SignalNetwork
from htmrs.networks.top import Top

DEFAULT_MODEL = Path(__file__).with_name("default.htmrs")
ORIGINS = ("conducted", "ventricular", "paced")

# One for each of `FamilyFeatures`. All were chosen by cross-validation over patients.
BRANCHES = (
    Branch("shape", field=8, stride=2, step=2, cells=8, quiet=0.15),
    Branch("level", step=2, cells=12, groups=6),
    Branch("level", cells=7, groups=6, weight=0.7),
    Branch("level", groups=6, weight=1.5),
    Branch("level", groups=6),
    Branch("level", groups=6, weight=2),
)
_TOP = Top(landmarks=400, sharpness=3.5, ridge=0.3)


@dataclass(frozen=True)
class OriginModel:
    _network: SignalNetwork

    @classmethod
    def learn(
        cls,
        features: FamilyFeatures,
        origins: NDArray[np.str_],
        branches: tuple[Branch, ...] = BRANCHES,
    ) -> Self:
        return cls(SignalNetwork.learn(branches, _TOP, features, origins, seed=0))

    def probabilities(self, features: FamilyFeatures) -> Floats:
        """A row for each family, with a column for each of `ORIGINS`."""
        return self._network.probabilities(features, np.array(ORIGINS))

    def save(self, path: StrPath) -> None:
        storage.save(path, "OriginModel", self._network.state())

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        return cls(SignalNetwork.from_state(state))


@cache
def default_origin_model() -> OriginModel:
    model: OriginModel = storage.load_kind(DEFAULT_MODEL, "OriginModel")
    return model
