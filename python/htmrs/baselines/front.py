"""What is done to inputs before a network sees them. Only means and spreads are learned."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from htmrs.baselines.catalogue import Subject
from htmrs.baselines.given import Inputs
from htmrs.baselines.training import Examples

LONG = 1024
"""Signals with this many samples are framed as spectra."""
# Empirical; docs/baselines.md says how the settings were chosen.
_WINDOW, _HOP, _WINDOWS_A_FRAME = 256, 128, 4
_RAW_FRAMES = 16
_FAINT = 1e-8
_LEAST_SHRINKAGE, _FRAMES_A_FEATURE = 0.3, 14
_OFFSET = 0.25
_SIGNALS_A_PASS = 64


class Scaler:
    """Gives each channel of tensors shaped (n, channels, ...) a mean of 0 and a spread of 1."""

    def __init__(self, values: Tensor) -> None:
        others = [0, *range(2, values.ndim)]
        self.mean = values.mean(others, keepdim=True)
        spread = (values - self.mean).square().mean(others, keepdim=True).sqrt()
        # What a constant channel seems to vary by is rounding.
        self.spread = spread.where(spread > 1e-6 * self.mean.abs(), 1)

    def __call__(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread


class Whitener:
    """Scales spectra, and evens out how much each channel's vary in each direction.

    Neighbouring frequencies rise and fall together, which would drown the finer differences.
    """

    def __init__(self, frames: Tensor, channels: int) -> None:
        self._scaler = Scaler(frames)
        scaled = self._scaler(frames)[0].unflatten(0, (channels, -1)).double()
        variances, axes = torch.linalg.eigh(scaled @ scaled.mT / scaled.shape[2])
        # Whitening a few frames would leave nothing but their noise to learn from.
        shrinkage = max(_LEAST_SHRINKAGE, _FRAMES_A_FEATURE * scaled.shape[1] / scaled.shape[2])
        gains = ((1 + shrinkage) / (1 + _LEAST_SHRINKAGE) / (variances + shrinkage)).sqrt()
        self._matrices = (axes * gains[:, None] @ axes.mT).float()

    def __call__(self, frames: Tensor) -> Tensor:
        scaled = self._scaler(frames).unflatten(1, (len(self._matrices), -1))
        return torch.einsum("cgf,ncft->ncgt", self._matrices, scaled).flatten(1, 2)


class Frames:
    """Cuts signals shaped (n, channels, samples) into frames shaped (n, features, steps).

    A frame of a short signal is a few of its samples. That of a long one is its spectrum.
    """

    def __init__(self, signals: list[Tensor]) -> None:
        shortest = min(stack.shape[-1] for stack in signals)
        self.spectral = shortest >= LONG
        self.least = _WINDOW + (_WINDOWS_A_FRAME - 1) * _HOP if self.spectral else 1
        """The fewest samples that make a frame."""
        self._size = math.ceil(shortest / _RAW_FRAMES)
        self._samples = Scaler(_joined(signals))

    def __call__(self, signals: Tensor) -> Tensor:
        cut = _spectra if self.spectral else self._stretches
        frames = torch.cat([cut(self._samples(stack)) for stack in signals.split(_SIGNALS_A_PASS)])
        return frames.transpose(2, 3).flatten(1, 2)

    def _stretches(self, signals: Tensor) -> Tensor:
        whole = functional.pad(signals, (0, -signals.shape[-1] % self._size))
        return whole.unflatten(2, (-1, self._size))


def _joined(parts: list[Tensor]) -> Tensor:
    return torch.cat([part.transpose(0, 1).flatten(1) for part in parts], dim=1)[None]


def _spectra(signals: Tensor) -> Tensor:
    """Welch's log spectrum of each frame, and how spiky it is, which a spectrum cannot show."""
    windows = signals.unfold(2, _WINDOW, _HOP)
    windows = windows - windows.mean(3, keepdim=True)
    power = torch.fft.rfft(windows * torch.hann_window(_WINDOW)).abs().square()
    features = [(_pooled(power) + _FAINT).log()]
    for waves in (windows, windows.diff(), windows.diff(n=2)):
        variance, third, fourth = (_pooled((waves**n).mean(3, keepdim=True)) for n in (2, 3, 4))
        variance += _FAINT
        features += [
            variance.log(),
            (third / variance**1.5).asinh(),
            (fourth / variance**2).log1p(),
        ]
    return torch.cat(features, dim=3)


def _pooled(by_window: Tensor) -> Tensor:
    return by_window.unfold(2, _WINDOWS_A_FRAME, _WINDOWS_A_FRAME // 2).mean(4)


def varied_spectra(frames: Tensor, steps: int) -> Tensor:
    """A stretch of each example's frames from anywhere, with an offset on each feature."""
    stretches, device = frames.unfold(2, min(steps, frames.shape[2]), 1), frames.device
    starts = torch.randint(stretches.shape[2], (len(frames),), device=device)
    chosen = stretches[torch.arange(len(frames), device=device), :, starts]
    return chosen + _OFFSET * torch.randn_like(chosen[..., :1])


class Front:
    """Frames inputs for the networks that need it, and scales them as the training set's were."""

    def __init__(self, training: Inputs, subject: Subject) -> None:
        self._shape = tuple(training.stacks[0].shape[1:])
        self.ragged = len(training.stacks) > 1
        self.frames = Frames(training.stacks) if subject == "eeg" else None
        joined = _joined(self._framed(training))
        self.spectral = bool(self.frames and self.frames.spectral)
        self._inputs = (
            Whitener(joined, self._shape[0])
            if self.spectral
            else Scaler(joined.reshape(1, 1, -1) if subject == "pictures" else joined)
        )
        # Stored pickles have it under this name.
        self._measures = Scaler(training.features)

    def __call__(self, inputs: Inputs) -> Examples:
        """Examples with no labels, padded to one length."""
        parts = [self._inputs(stack) for stack in self._framed(inputs)]
        lengths = torch.cat([torch.full((len(part),), part.shape[2]) for part in parts])
        longest = int(lengths.max())
        padded = torch.cat([functional.pad(part, (0, longest - part.shape[2])) for part in parts])
        unknown = torch.empty(len(lengths), 0)
        return Examples(padded, self._measures(inputs.features), lengths, unknown, unknown)

    def check(self, inputs: Inputs, any_length: bool) -> None:
        channels, samples = found = tuple(inputs.stacks[0].shape[1:])
        if channels != self._shape[0] or (found != self._shape and not any_length):
            raise ValueError(f"expected inputs shaped {self._shape}, got {found}")
        if self.frames and samples < self.frames.least:
            raise ValueError(f"expected at least {self.frames.least} samples, got {samples}")

    def _framed(self, inputs: Inputs) -> list[Tensor]:
        return [self.frames(stack) for stack in inputs.stacks] if self.frames else inputs.stacks
