"""A sequence memory against Markov chains of order 1 to 5, on five variable-order sources.

Each learns 30,000 symbols and predicts the next 30,000. The figures are bits a symbol, averaged
over five sources of each kind.
"""

from bisect import bisect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import htmrs

Symbols = NDArray[np.int64]

LEARNED = 30_000
ORDERS = range(1, 6)
_PSEUDO_COUNTS = (0.01, 0.03, 0.1, 0.25, 0.5, 1.0)


def context_tree(length: int, seed: int, symbols: int, depth: int, branching: float) -> Symbols:
    """Symbols whose odds depend on a context of 1 to `depth` symbols, drawn as a random tree."""
    random = np.random.default_rng(seed)

    def grow(level: int, forced: bool) -> Any:
        if level == depth or not (forced or random.random() < branching):
            # Nothing is impossible, or the source could get stuck in one context.
            odds = 0.9 * random.dirichlet([0.4] * symbols) + 0.1 / symbols
            return tuple(np.cumsum(odds)[:-1])
        # One path reaches the full depth, so that no tree is a short chain in disguise.
        deepest = random.integers(symbols)
        return [grow(level + 1, forced and child == deepest) for child in range(symbols)]

    tree, drawn = grow(0, True), [0] * depth
    for chance in random.random(length).tolist():
        node, back = tree, -1
        while isinstance(node, list):
            node, back = node[drawn[back]], back - 1
        drawn.append(bisect(node, chance))
    return np.array(drawn[depth:])


def phrases(length: int, seed: int, symbols: int, count: int, noise: float = 0.0) -> Symbols:
    """Phrases of 3 to 12 symbols in random order, with the share `noise` of symbols redrawn."""
    random = np.random.default_rng(seed)
    known = [random.integers(symbols, size=size) for size in random.integers(3, 13, count)]
    text = np.concatenate([known[i] for i in random.integers(count, size=length // 3 + 1)])[:length]
    return np.where(random.random(length) < noise, random.integers(symbols, size=length), text)


SOURCES: dict[str, Callable[[int, int], Symbols]] = {
    "tree of depth 10, 2 symbols": lambda n, seed: context_tree(n, seed, 2, 10, 0.7),
    "tree of depth 5, 4 symbols": lambda n, seed: context_tree(n, seed, 4, 5, 0.4),
    "tree of depth 3, 20 symbols": lambda n, seed: context_tree(n, seed, 20, 3, 0.2),
    "20 phrases, 6 symbols": lambda n, seed: phrases(n, seed, 6, 20),
    "20 phrases, 6 symbols, 5% noise": lambda n, seed: phrases(n, seed, 6, 20, 0.05),
}


def chain_losses(symbols: Symbols, learned: int) -> dict[int, float]:
    """For each order, the bits a symbol of a chain that learns the first `learned` symbols and
    predicts the rest.

    Each chain gets the smoothing that does best on that rest: one of six pseudo-counts, or
    Witten-Bell interpolation with the lower orders.
    """
    size, losses = int(symbols.max()) + 1, {}
    contexts, interpolated = np.zeros_like(symbols), np.full(len(symbols) - learned, 1 / size)
    for order in range(ORDERS.stop):
        if order:
            contexts = np.unique(contexts * size + np.roll(symbols, order), return_inverse=True)[1]
        kinds, events = np.unique(contexts * size + symbols, return_inverse=True)
        seen = np.bincount(events[:learned], minlength=len(kinds))
        hits, asked = seen[events[learned:]], contexts[learned:]
        visits, variety = (np.bincount(kinds // size, of)[asked] for of in (seen, seen > 0))
        variety = np.maximum(variety, 1)
        interpolated = (hits + variety * interpolated) / (visits + variety)
        added = [(hits + count) / (visits + size * count) for count in _PSEUDO_COUNTS]
        losses[order] = min(float(-np.log2(p).mean()) for p in (interpolated, *added))
    return {order: losses[order] for order in ORDERS}


if __name__ == "__main__":
    print(f"{'source':32} memory", *(f"order {order}" for order in ORDERS), "wins")
    for name, source in SOURCES.items():
        losses = []
        for seed in range(100, 105):
            symbols = source(2 * LEARNED, seed)
            memory = htmrs.SequenceMemory().learn(symbols[:LEARNED])
            loss = memory.surprise(symbols[LEARNED:]).mean()
            losses.append([loss, *chain_losses(symbols, LEARNED).values()])
        wins = np.sum(np.argmin(losses, axis=1) == 0)
        print(f"{name:31}", *(f"{mean:7.3f}" for mean in np.mean(losses, axis=0)), f"{wins} of 5")
