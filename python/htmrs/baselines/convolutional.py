"""The convolutional networks: one for pictures and two for beats."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from htmrs.baselines.network import Network, Sizes
from htmrs.baselines.training import Examples

# Shifts as shares of a side, and gains: about those of HTM's sweeps, across and then down.
_SHIFTS, _GAINS = (0.008, 0.015), (0.05, 0.12)
# Empirical; docs/baselines.md says how the settings were chosen.
_GAIN, _HIDDEN = 0.15, 0.15
_HEAD = 128


class Cnn2d(Network):
    """Blocks of convolution and pooling. A picture's rows are the `channels` of its `Sizes`."""

    label_smoothing = 0.1

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        stride = math.ceil(min(sizes.channels, sizes.steps) / 48)
        widths = [sizes.width * factor for factor in (1, 2, 4)]
        self.layers = nn.Sequential(
            *self._block(1, widths[0], 2 * stride + 1, stride),
            *self._block(widths[0], widths[1]),
            *self._block(widths[1], widths[2]),
            nn.AdaptiveAvgPool2d((6, 4)),
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Linear(widths[2] * 6 * 4, sizes.classes),
        ).to(memory_format=torch.channels_last)

    @staticmethod
    def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
        return [
            nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
            nn.MaxPool2d(2, ceil_mode=True),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
        ]

    def varied(self, inputs: Tensor) -> Tensor:
        gains, shifts = 2 * torch.rand(2, len(inputs), 2, device=inputs.device) - 1
        gains, shifts = gains * gains.new_tensor(_GAINS), shifts * shifts.new_tensor(_SHIFTS)
        poses = torch.cat([gains.exp().diag_embed(), 2 * shifts[..., None]], dim=2)
        pictures = inputs[:, None]
        grid = functional.affine_grid(poses, pictures.shape, align_corners=False)
        moved = functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
        return moved[:, 0]

    def forward(self, batch: Examples) -> Tensor:
        return self.layers(batch.inputs[:, None])


class _Residual(nn.Module):
    """Two convolutions beside a shortcut. Each sees `padding` steps back and ahead."""

    def __init__(self, width: int, padding: tuple[int, int], dilation: int = 1) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *_convolution(width, width, padding, dilation=dilation),
            nn.ReLU(),
            *_convolution(width, width, padding, dilation=dilation),
        )

    def forward(self, signals: Tensor) -> Tensor:
        return (signals + self.layers(signals)).relu()


def _convolution(
    inputs: int, outputs: int, padding: tuple[int, int], stride: int = 1, dilation: int = 1
) -> list[nn.Module]:
    """Signals run as pictures one row high, for which CPUs have faster kernels."""
    kernel = sum(padding) // dilation + 1
    return [
        nn.ZeroPad2d((*padding, 0, 0)),
        nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), dilation=(1, dilation), bias=False),
        nn.BatchNorm2d(outputs),
    ]


class _BeatNetwork(Network):
    """Convolutions over the signal, whose result meets the features in a dense head."""

    def __init__(self, sizes: Sizes, layers: list[nn.Module], summary_size: int) -> None:
        super().__init__(sizes)
        self.layers = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        self.head = nn.Sequential(
            nn.Linear(summary_size + sizes.features, _HEAD),
            nn.ReLU(),
            nn.Dropout(0.1),
            nn.Linear(_HEAD, sizes.classes),
        )

    def varied(self, inputs: Tensor) -> Tensor:
        """Other gains. Where there are features, some signals are hidden, so that both count."""
        gains = (_GAIN * torch.randn_like(inputs[:, :1, :1])).exp()
        if self.sizes.features:
            gains *= torch.rand_like(gains) > _HIDDEN
        return inputs * gains

    def convolved(self, inputs: Tensor) -> Tensor:
        rows = inputs[:, :, None].contiguous(memory_format=torch.channels_last)
        return self.layers(rows)[:, :, 0]

    def summary(self, convolved: Tensor) -> Tensor:
        return convolved.flatten(1)

    def forward(self, batch: Examples) -> Tensor:
        summary = self.summary(self.convolved(batch.inputs))
        return self.head(torch.cat([summary, batch.features], dim=1))


def _stride(sizes: Sizes) -> int:
    return min(math.ceil(sizes.steps / 48), 8)


class Cnn1d(_BeatNetwork):
    """Residual blocks, each followed by pooling."""

    def __init__(self, sizes: Sizes) -> None:
        stride, width = _stride(sizes), sizes.width
        layers = [*_convolution(sizes.channels, width, (2 * stride,) * 2, stride), nn.ReLU()]
        for _ in range(3):
            layers += [_Residual(width, (2, 2)), nn.MaxPool2d((1, 2), ceil_mode=True)]
        super().__init__(sizes, [*layers, nn.AdaptiveAvgPool2d((1, 5))], 5 * width)


class Tcn(_BeatNetwork):
    """Causal residual blocks whose dilation doubles until the last step sees the whole signal."""

    def __init__(self, sizes: Sizes) -> None:
        stride, width = _stride(sizes), sizes.width
        # The padding puts the last sample at the end of the last step.
        reach = 4 * stride
        layers = [nn.ZeroPad2d(((1 - sizes.steps) % stride, 0, 0, 0))]
        layers += [*_convolution(sizes.channels, width, (reach, 0), stride), nn.ReLU()]
        dilation = 1
        while dilation == 1 or reach < sizes.steps - 1:
            layers.append(_Residual(width, (2 * dilation, 0), dilation))
            reach, dilation = reach + 4 * dilation * stride, 2 * dilation
        super().__init__(sizes, layers, 2 * width)

    def summary(self, convolved: Tensor) -> Tensor:
        return torch.cat([convolved[..., -1], convolved.mean(2)], dim=1)
