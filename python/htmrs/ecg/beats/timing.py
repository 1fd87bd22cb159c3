"""The timing network: tells S beats from sinus beats and fibrillation by RR intervals alone.

It needs no signal, so it can learn from the databases that have only beat times, which hold far
more patients than those with signals.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.storage import State
from htmrs.ecg.features import names
from htmrs.ecg.features.extraction import as_channels, timing_features
from htmrs.ecg.features.neighbours import Floats
from htmrs.networks.signal.network import SignalNetwork

FIBRILLATION = "AF"
"""Its class for a conducted beat in atrial fibrillation or flutter, beside N and S."""
_PREFIX = "timing."


@dataclass(frozen=True)
class TimingNetwork:
    network: SignalNetwork
    features: tuple[str, ...]

    def __post_init__(self) -> None:
        if not set(self.features) <= set(names.TIMING):
            raise ValueError("this release lacks a feature of its timing network; upgrade htmrs")
        if "S" not in self.network.classes.by_number:
            raise ValueError("its timing network does not know S beats")

    def ectopic(self, rr: Floats, ventricular: NDArray[np.bool_]) -> Floats:
        """Each beat's probability of being S, unless it is one of the `ventricular` ones."""
        inputs = as_channels(timing_features(conducted_rr(rr, ventricular)), self.features)
        return self.network.probabilities([inputs], np.array(["S"]))[:, 0]

    def store(self, state: State) -> None:
        """Add it to the `state` of a beat model."""
        part = self.network.state(features=self.features)
        state.settings["timing"] = part.settings
        state.arrays.update({_PREFIX + name: array for name, array in part.arrays.items()})

    @classmethod
    def restore(cls, state: State) -> Self | None:
        """The one in the `state` of a beat model. Models of 0.1.0 have none."""
        if (settings := state.settings.get("timing")) is None:
            return None
        arrays = {
            name.removeprefix(_PREFIX): array
            for name, array in state.arrays.items()
            if name.startswith(_PREFIX)
        }
        return cls(SignalNetwork.from_state(State(settings, arrays)), tuple(settings["features"]))


def conducted_rr(rr: Floats, ventricular: NDArray[np.bool_]) -> Floats:
    """`rr` with NaN on either side of a ventricular beat, where it says nothing of the atria."""
    return np.where(ventricular | np.append(False, ventricular[:-1]), np.float32(np.nan), rr)
