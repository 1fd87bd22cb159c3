"""Branches of the user's design, all on one signal, under the kernel top node."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.labels import Classes
from htmrs._utils.storage import State
from htmrs.networks.branch import Branch
from htmrs.networks.signal.batch import Batch, Floats
from htmrs.networks.signal.network import Inputs, SignalNetwork
from htmrs.networks.top import Top


@dataclass(frozen=True)
class KernelNetwork:
    """It has the methods of a `MotifNetwork`."""

    branches: list[Branch]
    channels: tuple[int, ...]
    samples: int
    """The length to which signals are stretched."""
    network: SignalNetwork

    @classmethod
    def learn(
        cls,
        branches: list[Branch],
        signals: Batch,
        samples: int,
        labels: NDArray[Any],
        top: Top,
        seed: int,
    ) -> Self:
        inputs = [signals.stretched(samples)] * len(branches)
        network = SignalNetwork.learn(branches, top, inputs, labels, seed)
        return cls(branches, tuple(range(signals.channels)), samples, network)

    @property
    def classes(self) -> Classes:
        return self.network.classes

    def with_examples(self, signals: Batch, labels: NDArray[Any]) -> Self:
        return replace(self, network=self.network.with_examples(self._inputs(signals), labels))

    def announcing(self, labels: NDArray[Any]) -> Self:
        return replace(self, network=self.network.announcing(labels))

    def probabilities(self, signals: Batch, order: NDArray[Any]) -> Floats:
        return self.network.probabilities(self._inputs(signals), order)

    def with_swaps(
        self, signal: Floats, others: Floats, channels: list[int], order: NDArray[Any]
    ) -> Floats:
        def swapping(channel: int) -> Floats:
            signals = np.repeat(signal[None], len(others), axis=0)
            signals[:, channel] = others[:, channel]
            return self.probabilities(Batch.of_array(signals), order)

        return np.stack(list(map(swapping, channels)), axis=1)

    def of_windows(self, windows: Floats, order: NDArray[Any]) -> Floats:
        """The probabilities of windows of at least `shortest` samples, which are not stretched."""
        return self.network.probabilities(self._wired(windows), order)

    def transform(self, signals: Batch) -> Floats:
        return self.network.transform(self._inputs(signals))

    def shortest(self, samples: int) -> int:
        if any(branch.cells > 1 or branch.sense == "raw" for branch in self.branches):
            return samples
        return max(samples // 2, *((b.field + b.slope) * b.step for b in self.branches))

    def _inputs(self, signals: Batch) -> Inputs:
        return self._wired(signals.stretched(self.samples))

    def _wired(self, traces: Floats) -> Inputs:
        if len(self.channels) < traces.shape[1]:
            traces = traces.take(self.channels, axis=1)
        return [traces] * len(self.branches)

    def state(self, **more: Any) -> State:
        plans = [asdict(branch) for branch in self.branches]
        return self.network.state(plans=plans, channels=self.channels, **more)

    @classmethod
    def from_state(cls, state: State) -> Self:
        available, samples = (1, *state.settings["shape"])[-2:]
        channels = tuple(map(range(available).index, state.settings["channels"]))
        branches = [Branch(**branch) for branch in state.settings["plans"]]
        return cls(branches, channels, samples, SignalNetwork.from_state(state))
