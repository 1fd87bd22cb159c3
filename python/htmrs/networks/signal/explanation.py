"""Which stretches of a signal decided its class, found by hiding each in turn."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.networks.signal.batch import Batch, Floats, stretched

# Stretches of these shares of the signal are hidden: short ones for sharp edges, and long ones
# for what no short one spoils.
_SHARES, _SHORTEST = (1 / 32, 1 / 16, 1 / 8), 2
# Limits on time and memory: the channels that are searched, and the values in a call.
_MOST_CHANNELS, _MOST_VALUES = 16, 1 << 22

_Stretch = tuple[int, int, int]
"""A channel, a start and a stop."""


def explain(
    probabilities: Callable[[Batch], NDArray[Any]],
    signal: Floats,
    usual: Floats,
    channels: Sequence[int],
) -> Floats:
    """For each sample, its part in the log-odds of the likeliest class over the next.

    `signal` and `usual`, the mean training signal, are shaped (channels, any length).
    """
    samples, found = signal.shape[1], np.zeros(signal.shape, np.float32)
    usual, whole = stretched(usual, samples), probabilities(Batch.of_array(signal[None]))
    rivals = np.argsort(-whole[0], kind="stable")[:2]

    def log_odds(each: NDArray[Any]) -> NDArray[np.float64]:
        logs = np.log(each[:, rivals].astype(np.float64) + 1e-40)
        return np.asarray(logs[:, 0] - logs[:, -1])

    def falls(stretches: list[_Stretch]) -> NDArray[np.float64]:
        at_once, odds = max(1, _MOST_VALUES // signal.size), []
        for first in range(0, len(stretches), at_once):
            some = [_hidden(signal, usual, *one) for one in stretches[first : first + at_once]]
            odds.append(log_odds(probabilities(Batch.of_list(some))))
        return np.asarray(log_odds(whole) - np.concatenate(odds))

    if len(channels) > _MOST_CHANNELS:
        by_channel = falls([(channel, 0, samples) for channel in channels])
        channels = np.take(channels, np.argsort(-abs(by_channel))[:_MOST_CHANNELS]).tolist()
    for share in _SHARES:
        half = max(_SHORTEST, round(share * samples / 2))
        spans = [(max(0, at), min(samples, at + 2 * half)) for at in range(-half, samples, half)]
        stretches = [(channel, *span) for channel in channels for span in spans]
        for (channel, start, stop), fall in zip(stretches, falls(stretches), strict=True):
            # Each sample lies in two stretches of each length.
            found[channel, start:stop] += fall / (2 * half * 2 * len(_SHARES))
    return found


def _hidden(signal: Floats, usual: Floats, channel: int, start: int, stop: int) -> Floats:
    """The signal with the usual one in a stretch, tilted to meet it at both ends."""
    hidden, ends = signal.copy(), [at for at in (start - 1, stop) if 0 <= at < signal.shape[1]]
    offsets = signal[channel, ends] - usual[channel, ends]
    bridge = np.interp(np.arange(start, stop), ends, offsets) if ends else 0
    hidden[channel, start:stop] = usual[channel, start:stop] + bridge
    return hidden
