"""Dense networks whose layers first learn one by one, with no labels: the DBN and the SdA."""

from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from htmrs.baselines.front import varied_spectra
from htmrs.baselines.network import Network, Sizes
from htmrs.baselines.training import Examples, Trainer

# Empirical; docs/baselines.md says how the settings were chosen.
_DEPTH = 2
_FRAMES_A_WINDOW = 4
_CORRUPTION = 0.2


class Layer(nn.Module):
    """Sigmoid units over real values in the first layer, and over probabilities above it."""

    def __init__(self, inputs: int, outputs: int, real: bool) -> None:
        super().__init__()
        self.up, self.real = nn.Linear(inputs, outputs), real
        self.visible_bias = nn.Parameter(torch.zeros(inputs))

    def forward(self, visible: Tensor) -> Tensor:
        return self.up(visible).sigmoid()

    def down(self, hidden: Tensor) -> Tensor:
        visible = hidden @ self.up.weight + self.visible_bias
        return visible if self.real else visible.sigmoid()

    def loss(self, batch: Examples) -> Tensor:
        raise NotImplementedError


class Rbm(Layer):
    """A restricted Boltzmann machine. The loss's gradient is one step of contrastive divergence."""

    def loss(self, batch: Examples) -> Tensor:
        with torch.no_grad():
            dreamed = self.down(self(batch.inputs).bernoulli())
        return self._free_energy(batch.inputs) - self._free_energy(dreamed)

    def _free_energy(self, visible: Tensor) -> Tensor:
        term = (visible - self.visible_bias) ** 2 / 2 if self.real else -visible * self.visible_bias
        return term.sum(1) - functional.softplus(self.up(visible)).sum(1)


class Denoiser(Layer):
    """An autoencoder with tied weights, which restores inputs that were partly set to zero."""

    def loss(self, batch: Examples) -> Tensor:
        restored = self.down(self(batch.inputs * (torch.rand_like(batch.inputs) > _CORRUPTION)))
        error = functional.mse_loss if self.real else functional.binary_cross_entropy
        return error(restored, batch.inputs, reduction="none").sum(1)


class Stack(nn.Sequential):
    """Layers of one kind under a linear readout."""

    def __init__(self, kind: type[Layer], inputs: int, sizes: Sizes) -> None:
        widths = enumerate(pairwise([inputs] + [sizes.width] * _DEPTH))
        layers = [kind(*pair, real=height == 0) for height, pair in widths]
        super().__init__(*layers, nn.Linear(sizes.width, sizes.classes))

    def pretrain(self, windows: Tensor, trainer: Trainer) -> None:
        """Each layer learns from the one below, in a quarter of the updates of the whole."""
        count, each = windows.shape[:2]
        ones = torch.ones(count * each)
        examples = Examples(windows.flatten(0, 1), ones, ones, ones, ones)
        brief = replace(trainer, epochs=max(1, trainer.epochs // (4 * each)))
        for layer in list(self)[:-1]:
            brief.train(layer, layer.loss, examples)
            with torch.no_grad():
                above = [layer(part.inputs.to(trainer.device)).cpu() for part in examples.pieces()]
            examples = examples._replace(inputs=torch.cat(above))


class Layered(Network):
    """Scores a short signal whole, and a long one by the mean over its windows."""

    def __init__(self, sizes: Sizes, kind: type[Layer]) -> None:
        super().__init__(sizes)
        self.span = min(sizes.steps, _FRAMES_A_WINDOW)
        self.stack = Stack(kind, sizes.channels * (2 if sizes.spectral else sizes.steps), sizes)

    def _windows(self, inputs: Tensor) -> Tensor:
        """Shaped (n, windows, features): the mean and the spread of some frames' spectra."""
        if not self.sizes.spectral:
            return inputs.flatten(1)[:, None]
        frames = inputs.unfold(2, self.span, max(1, self.span // 2))
        means = frames.mean(3, keepdim=True)
        return torch.cat([means[..., 0], (frames - means).abs().mean(3)], dim=1).transpose(1, 2)

    def pretrain(self, examples: Examples, trainer: Trainer) -> None:
        self.stack.pretrain(self._windows(examples.inputs), trainer)

    def varied(self, inputs: Tensor) -> Tensor:
        return varied_spectra(inputs, self.span) if self.sizes.spectral else inputs

    def forward(self, batch: Examples) -> Tensor:
        return self.stack(self._windows(batch.inputs)).mean(1)
