"""A sequence memory against Markov chains of order 1 to 5, on five variable-order sources.

Each learns 30,000 symbols and predicts the next 30,000. The figures are bits a symbol, averaged
over five sources of each kind.
"""

import numpy as np

import htmrs
from htmrs.evaluation.sequences.sources import ORDERS, SOURCES, chain_losses

LEARNED = 30_000

print(f"{'source':32} memory", *(f"order {order}" for order in ORDERS), "wins")
for name, source in SOURCES.items():
    losses = []
    for seed in range(100, 105):
        symbols = source(2 * LEARNED, seed)
        memory = htmrs.SequenceMemory().learn(symbols[:LEARNED])
        own = memory.surprise(symbols[LEARNED:]).mean()
        losses.append([own, *chain_losses(symbols, LEARNED).values()])
    wins = np.sum(np.argmin(losses, axis=1) == 0)
    print(f"{name:31}", *(f"{loss:7.3f}" for loss in np.mean(losses, axis=0)), f"{wins} of 5")
