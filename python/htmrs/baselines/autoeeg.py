"""Three passes in the style of AutoEEG: HMMs, an SdA, and a language model over the labels."""

import math

import numpy as np
import torch
from hmmlearn.hmm import GaussianHMM
from torch import Tensor
from torch.nn import functional

from htmrs.baselines.layered import Denoiser, Stack
from htmrs.baselines.network import Network, Sizes
from htmrs.baselines.training import Examples, Trainer

# Empirical; docs/baselines.md says how the settings were chosen.
_COMPONENTS, _STATES, _ITERATIONS = 24, 2, 6
_FRAMES_AN_EPOCH = 2
_CONTEXT = 1


class AutoEeg(Network):
    """Labels each epoch of a signal. The signal's score is the mean of its epochs' beliefs."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        classes, components = sizes.classes, min(_COMPONENTS, sizes.channels)
        self.span = min(_FRAMES_AN_EPOCH, sizes.steps)
        learned = {
            "axes": (sizes.channels, components),
            "starts": (classes, _STATES),
            "transitions": (classes, _STATES, _STATES),
            "means": (classes, _STATES, components),
            "whiteners": (classes, _STATES, components, components),
            "bigrams": (classes, classes),
        }
        for name, shape in learned.items():
            self.register_buffer(name, torch.zeros(shape))
        self.stack = Stack(Denoiser, classes * (2 * _CONTEXT + 1), sizes)

    def pretrain(self, examples: Examples, trainer: Trainer) -> None:
        frames = examples.inputs.transpose(1, 2)
        flat = frames.flatten(0, 1)
        _, sizes, axes = torch.pca_lowrank(flat, min(self.axes.shape[1], len(flat)), niter=4)
        axes = axes / (sizes**2 / len(flat) + 1e-3).sqrt()
        axes = functional.pad(axes, (0, self.axes.shape[1] - axes.shape[1]))
        self.axes.copy_(axes)
        for number in range(self.sizes.classes):
            self._learn_hmm(number, frames[examples.targets == number] @ axes)
        scores = [
            self._scores(piece.inputs.to(trainer.device)).cpu() for piece in examples.pieces()
        ]
        windows = torch.cat(scores)
        self.stack.pretrain(windows, trainer)
        # All the epochs of a signal have its label. One is added to each count.
        counts = 1 + examples.targets.bincount().diag() * (windows.shape[1] - 1)
        self.bigrams.copy_((counts / counts.sum(1, keepdim=True)).log())

    def _learn_hmm(self, number: int, sequences: Tensor) -> None:
        count, steps, components = sequences.shape
        frames = sequences.flatten(0, 1).double()
        hmm = GaussianHMM(
            _STATES,
            "full",
            startprob_prior=2,
            transmat_prior=2,
            means_weight=1e-2,
            covars_prior=np.tile(np.eye(components), (_STATES, 1, 1)),
            covars_weight=components + 2,
            n_iter=_ITERATIONS,
            init_params="",
            implementation="log",
        )
        hmm.startprob_ = np.full(_STATES, 1 / _STATES)
        hmm.transmat_ = (np.eye(_STATES) + 1 / _STATES) / 2
        hmm.means_ = frames[torch.randint(len(frames), (_STATES,))].numpy()
        hmm.covars_ = hmm.covars_prior
        hmm.fit(frames.numpy(), [steps] * count)
        self.starts[number] = torch.tensor(np.log(hmm.startprob_))
        self.transitions[number] = torch.tensor(np.log(hmm.transmat_))
        self.means[number] = torch.tensor(hmm.means_)
        self.whiteners[number] = torch.tensor(np.linalg.inv(np.linalg.cholesky(hmm.covars_)))

    def likelihoods(self, frames: Tensor) -> Tensor:
        """What hmmlearn's `score` gives, for each class and each of many sequences at once."""
        white = torch.einsum("ntd,csed->ntcse", frames, self.whiteners)
        white = white - torch.einsum("csd,csed->cse", self.means, self.whiteners)
        heights = (self.whiteners.diagonal(dim1=2, dim2=3) / math.sqrt(2 * math.pi)).log().sum(2)
        emitted = heights - white.square().sum(4) / 2
        return _forward(self.starts, self.transitions, emitted)[:, -1].logsumexp(2)

    def _scores(self, inputs: Tensor) -> Tensor:
        """The HMMs' verdicts on each epoch and on its neighbours, shaped (n, epochs, features)."""
        epochs = (inputs.transpose(1, 2) @ self.axes).unfold(1, self.span, self.span)
        scores = self.likelihoods(epochs.transpose(2, 3).flatten(0, 1)) / self.span
        scores = scores.log_softmax(1).asinh().unflatten(0, epochs.shape[:2]).transpose(1, 2) + 1
        around = functional.pad(scores, (_CONTEXT, _CONTEXT), "replicate")
        return around.unfold(2, 2 * _CONTEXT + 1, 1).transpose(1, 2).flatten(2)

    def loss(self, batch: Examples) -> Tensor:
        scores = self.stack(self._scores(batch.inputs)).transpose(1, 2)
        targets = batch.targets[:, None].expand(-1, scores.shape[2])
        return functional.cross_entropy(scores, targets, reduction="none").mean(1)

    def forward(self, batch: Examples) -> Tensor:
        evidence = self.stack(self._scores(batch.inputs)).log_softmax(2)
        past = _forward(0, self.bigrams, evidence)
        future = _forward(0, self.bigrams.T, evidence.flip(1)).flip(1)
        return (past + future - evidence).log_softmax(2).logsumexp(1)


def _forward(starts: Tensor | int, transitions: Tensor, emitted: Tensor) -> Tensor:
    """The forward algorithm, in logarithms. `emitted` is shaped (n, steps, ..., states)."""
    first, *others = emitted.unbind(1)
    reached = [starts + first]
    for step in others:
        reached.append((reached[-1][..., None] + transitions).logsumexp(-2) + step)
    return torch.stack(reached, dim=1)
