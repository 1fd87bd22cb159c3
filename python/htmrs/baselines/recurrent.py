"""The recurrent networks. Each scores every frame, and a signal's score is the mean."""

import torch
from torch import Tensor, nn

from htmrs.baselines.front import varied_spectra
from htmrs.baselines.network import Network, Sizes
from htmrs.baselines.training import Examples

_FRAMES_SEEN = 8


class Recurrent(Network):
    label_smoothing = 0.1

    def __init__(
        self,
        sizes: Sizes,
        cell: type[nn.RNNBase],
        depth: int = 1,
        *,
        bidirectional: bool = False,
        reads_all: bool = False,
        outputs: int | None = None,
    ) -> None:
        super().__init__(sizes)
        width = sizes.width * (1 + bidirectional)
        self.layers = nn.ModuleList(
            cell(inputs, sizes.width, batch_first=True, bidirectional=bidirectional)
            for inputs in [sizes.channels] + [width] * (depth - 1)
        )
        self.read = depth if reads_all else 1
        self.readout = nn.Linear(self.read * width, outputs or sizes.classes)

    def by_step(self, inputs: Tensor) -> Tensor:
        """Outputs shaped (n, steps, outputs)."""
        states = [inputs.transpose(1, 2)]
        for layer in self.layers:
            states.append(layer(states[-1])[0])
        return self.readout(torch.cat(states[-self.read :], dim=2))

    def varied(self, inputs: Tensor) -> Tensor:
        return varied_spectra(inputs, _FRAMES_SEEN) if self.sizes.spectral else inputs

    def forward(self, batch: Examples) -> Tensor:
        return self.by_step(batch.inputs).mean(1)
