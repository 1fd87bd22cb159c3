"""Which stretches of a signal decided its class, found by hiding each in turn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.networks.signal.batch import Batch, Floats, stretched
from htmrs.networks.signal.model import Model

# Stretches of these shares of the signal are hidden: short ones for sharp edges, and long ones
# for what no short one spoils.
_SHARES, _SHORTEST = (1 / 32, 1 / 16, 1 / 8), 2
# Limits on time and memory: the channels that are searched, and the values in a call.
_MOST_CHANNELS, _MOST_VALUES = 16, 1 << 22


def explain(model: Model, signal: Floats, usual: Floats) -> Floats:
    """For each sample, its part in the log-odds of the likeliest class over the next.

    `signal` and `usual`, the mean training signal `as_seen`, are shaped (channels, any length).
    """
    signal = as_seen(model, signal)
    samples, found = signal.shape[1], np.zeros(signal.shape, np.float32)
    usual, labels = stretched(usual, samples), np.sort(model.classes.by_number)
    whole = model.probabilities(Batch.of_array(signal[None]), labels)[0]
    rivals = np.argsort(-whole, kind="stable")[:2]

    def log_odds(each: NDArray[Any]) -> NDArray[np.float64]:
        logs = np.log(each[..., rivals].astype(np.float64) + 1e-40)
        return np.asarray(logs[..., 0] - logs[..., -1])

    def falls(spans: list[tuple[int, int]], channels: list[int]) -> NDArray[np.float64]:
        """Shaped (spans, channels)."""
        at_once, odds = max(1, _MOST_VALUES // signal.size), []
        for first in range(0, len(spans), at_once):
            some = [_hidden(signal, usual, *span) for span in spans[first : first + at_once]]
            odds.append(log_odds(model.with_swaps(signal, np.stack(some), channels, labels)))
        return np.asarray(log_odds(whole) - np.concatenate(odds))

    if len(channels := list(model.channels)) > _MOST_CHANNELS:
        by_channel = falls([(0, samples)], channels)[0]
        channels = np.take(channels, np.argsort(-abs(by_channel))[:_MOST_CHANNELS]).tolist()
    for share in _SHARES:
        half = max(_SHORTEST, round(share * samples / 2))
        spans = [(max(0, at), min(samples, at + 2 * half)) for at in range(-half, samples, half)]
        for (start, stop), fall in zip(spans, falls(spans, channels), strict=True):
            # Each sample lies in two stretches of each length.
            found[channels, start:stop] += fall[:, None] / (2 * half * 2 * len(_SHARES))
    return found


def as_seen(model: Model, signal: Floats) -> Floats:
    """Without each channel's level and size, if the model ignores those."""
    if not model.branches[0].relative:
        return signal
    centred = signal - signal.mean(axis=1, keepdims=True, dtype=np.float64)
    spread = centred.std(axis=1, keepdims=True)
    return np.asarray(centred / np.where(spread > 0, spread, 1), np.float32)


def _hidden(signal: Floats, usual: Floats, start: int, stop: int) -> Floats:
    """The signal with the usual one in a stretch of each channel, tilted to meet it at the ends."""
    hidden, ends = signal.copy(), [at for at in (start - 1, stop) if 0 <= at < signal.shape[1]]
    bridge: Any = 0
    if ends:
        left, right = (
            (signal[:, at, None] - usual[:, at, None]).astype(np.float64)
            for at in (ends[0], ends[-1])
        )
        bridge = (right - left) / (stop - start + 1) * np.arange(1, stop - start + 1) + left
    hidden[:, start:stop] = usual[:, start:stop] + bridge
    return hidden
