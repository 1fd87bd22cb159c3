"""The network that `SignalClassifier` builds when it is given no branches."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.labels import balanced_sample
from htmrs.networks.branch import Branch, motif_branches
from htmrs.networks.signal import relevance
from htmrs.networks.signal.batch import Batch, Floats
from htmrs.networks.signal.motif_network import MotifNetwork

# Another network is tried only if the first makes this share of errors, and is taken only if the
# loss falls to this share, since the examples that judge it have also chosen it. Empirical.
_GOOD_ENOUGH, _CLEARLY_BETTER = 0.01, 0.85
# A signal's own spread is a fair measure of its size from this length on. Sizes that differ by
# less than this share are all one.
_LONG, _SAME_SIZE = 128, 0.05
# A limit on time: sizes and channels are judged on this many examples.
_SAMPLE = 400
# Empirical: a channel's level is judged in this many stretches of time. So few numbers stand out
# by chance more often, so their evidence counts less.
_STRETCHES, _LEVEL_TRUST = 12, 0.6


def best_network(
    learn: Callable[[list[Branch], tuple[int, ...]], MotifNetwork],
    usual: Branch,
    signals: Batch,
    labels: NDArray[Any],
    dropping: bool,
    seed: int,
) -> MotifNetwork:
    """Motifs at all time scales, in branches that are otherwise like `usual`.

    With `dropping`, they leave out the signals' sizes or some channels, if that is clearly better.
    """

    def tried(like: Branch, channels: tuple[int, ...]) -> MotifNetwork:
        return learn(motif_branches(like, len(channels), signals.usual_length), channels)

    best = tried(usual, tuple(range(signals.channels)))
    if not dropping or _is_good_enough(best):
        return best
    chosen = balanced_sample(
        len(labels), best.classes.numbers(labels), min(_SAMPLE, best.room), seed
    )
    some = signals.some(chosen)
    if signals.usual_length >= _LONG and _differ_in_size(some):
        best = _better(best, tried(replace(usual, relative=True), best.channels))
    if signals.channels > 1 and not _is_good_enough(best):
        shape = (len(some), *best.nodes.shape)
        evidence = relevance.evidence(best.departures(some).reshape(shape), labels[chosen])
        # With few motifs a channel, a slow wave shows better in the samples themselves.
        of_levels = relevance.evidence(_levels(some), labels[chosen])
        evidence = np.maximum(evidence, _LEVEL_TRUST * of_levels)
        for channels in relevance.shortlists(evidence):
            best = _better(best, tried(best.branches[0], channels))
    return best


def _is_good_enough(network: MotifNetwork) -> bool:
    return network.top.trials.held_out.errors <= _GOOD_ENOUGH


def _better(first: MotifNetwork, other: MotifNetwork) -> MotifNetwork:
    first_loss, other_loss = (network.top.trials.held_out.loss for network in (first, other))
    return other if other_loss < _CLEARLY_BETTER * first_loss else first


def _levels(signals: Batch) -> Floats:
    """Means of stretches, in spreads of their channel, shaped (n, stretches, channels)."""

    def of_signal(signal: Floats) -> list[Floats]:
        edges = np.arange(_STRETCHES + 1) * signal.shape[1] // _STRETCHES
        return [
            signal[:, start : max(stop, start + 1)].mean(axis=1) for start, stop in pairwise(edges)
        ]

    means = np.array([of_signal(signals.signal(index)) for index in range(len(signals))], "f8")
    return np.asarray(means / means.std(axis=(0, 1)).clip(1e-30), np.float32)


def _differ_in_size(signals: Batch) -> bool:
    sizes = [signals.signal(index).std(axis=1, dtype="f8").mean() for index in range(len(signals))]
    return bool(np.std(sizes) > _SAME_SIZE * np.mean(sizes))
