"""What all the networks have in common."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from htmrs.baselines.training import Examples, Trainer


@dataclass(frozen=True)
class Sizes:
    """All that an architecture must know in order to be built."""

    channels: int
    steps: int
    features: int
    classes: int
    width: int
    spectral: bool
    """Whether the steps are spectra of a long signal, any stretch of which shows its class."""


class Network(nn.Module):
    """Turns `Examples` into a score for each class. Inputs are shaped (n, channels, steps)."""

    label_smoothing = 0.0

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes

    def pretrain(self, examples: Examples, trainer: Trainer) -> None:
        """Whatever is learned before the whole network is trained on the labels."""

    def varied(self, inputs: Tensor) -> Tensor:
        """Training inputs as they might have been."""
        return inputs

    def loss(self, batch: Examples) -> Tensor:
        if self.training:
            batch = batch._replace(inputs=self.varied(batch.inputs))
        return functional.cross_entropy(
            self(batch), batch.targets, reduction="none", label_smoothing=self.label_smoothing
        )
