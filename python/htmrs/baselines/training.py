"""The one training loop."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn, optim

# Empirical; docs/baselines.md says how the settings were chosen.
_WEIGHT_DECAY = {"one-cycle": 0.05, "restarts": 5e-4}
_LONGEST_GRADIENT = 1.0
_VALUES_A_PASS = 1 << 18


def rows_a_pass(inputs: Tensor) -> int:
    """As many as bounds the memory of a forward pass."""
    return max(1, _VALUES_A_PASS // inputs[0].numel())


class Examples(NamedTuple):
    """Tensors with a row for each example."""

    inputs: Tensor
    features: Tensor
    """Numbers that go with an input. There may be none."""
    lengths: Tensor
    """The steps of each input that are not padding."""
    targets: Tensor
    """A class number each, or a sequence of them padded with -1."""
    weights: Tensor

    @property
    def size(self) -> int:
        return len(self.inputs)

    def take(self, rows: Tensor | slice) -> Self:
        return type(self)(*(tensor[rows] for tensor in self))

    def to(self, device: torch.device) -> Self:
        return type(self)(*(tensor.to(device) for tensor in self))

    def pieces(self) -> Iterator[Self]:
        step = rows_a_pass(self.inputs)
        return (self.take(slice(start, start + step)) for start in range(0, self.size, step))


Loss = Callable[[Examples], Tensor]
"""Gives a loss for each example."""


@dataclass(frozen=True)
class Trainer:
    epochs: int
    batch_size: int
    schedule: str
    learning_rate: float
    weight_noise: float
    patience: int
    device: torch.device

    def train(
        self, module: nn.Module, loss: Loss, examples: Examples, held_out: Examples | None = None
    ) -> list[float]:
        """Lower `loss` by changing `module`, and return its mean in each epoch.

        With examples `held_out`, it stops early and keeps the weights that did best on them.
        """
        # Batches are of nearly equal size, since batch normalisation fails on a lone example.
        batches = max(1, examples.size // self.batch_size)
        optimiser, schedule = self._optimiser(module, self.epochs * batches)
        curve, best, least, best_epoch = [], None, math.inf, 0
        for epoch in range(self.epochs):
            module.train()
            total = 0.0
            for rows in torch.randperm(examples.size).tensor_split(batches):
                optimiser.zero_grad()
                with self._noisy(module):
                    mean = self._total(loss, examples.take(rows)) / len(rows)
                    mean.backward()
                nn.utils.clip_grad_norm_(module.parameters(), _LONGEST_GRADIENT, foreach=True)
                optimiser.step()
                schedule.step()
                total += mean.detach()
            curve.append(float(total) / batches)
            if not math.isfinite(curve[-1]):
                raise ValueError("training diverged; try a lower learning_rate")
            module.eval()
            if held_out:
                with torch.no_grad():
                    error = float(sum(self._total(loss, piece) for piece in held_out.pieces()))
                if error <= least:
                    best, least, best_epoch = copy.deepcopy(module.state_dict()), error, epoch
                elif epoch - best_epoch >= self.patience:
                    break
        if best:
            module.load_state_dict(best)
        return curve

    def _total(self, loss: Loss, examples: Examples) -> Tensor:
        batch = examples.to(self.device)
        return loss(batch) @ batch.weights

    def _optimiser(
        self, module: nn.Module, steps: int
    ) -> tuple[optim.Optimizer, optim.lr_scheduler.LRScheduler]:
        rate, schedules = self.learning_rate, optim.lr_scheduler
        # On a CPU the default is a Python loop over the weights.
        fused = True if self.device.type == "cpu" else None
        shared = {"lr": rate, "weight_decay": _WEIGHT_DECAY[self.schedule], "fused": fused}
        if self.schedule == "one-cycle":
            adamw = optim.AdamW(module.parameters(), **shared)
            return adamw, schedules.OneCycleLR(adamw, rate, total_steps=steps)
        sgd = optim.SGD(module.parameters(), momentum=0.9, nesterov=True, **shared)
        # Cycles of one, two and four sevenths, so that training ends at the foot of the last.
        return sgd, schedules.CosineAnnealingWarmRestarts(sgd, math.ceil(steps / 7), T_mult=2)

    @contextmanager
    def _noisy(self, module: nn.Module) -> Iterator[None]:
        """The gradient is taken at noisy weights, and applied to the clean ones."""
        matrices = [p.data for p in module.parameters() if self.weight_noise and p.ndim > 1]
        clean = [weights.clone() for weights in matrices]
        for weights in matrices:
            weights.add_(torch.randn_like(weights), alpha=self.weight_noise)
        yield
        for weights, before in zip(matrices, clean, strict=True):
            weights.copy_(before)
