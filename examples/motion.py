"""A stream network learns three gaits, and names them live, one sample at a time.

The joints are simulated. `htmrs evaluate motion` does the same with real motion capture.
"""

import numpy as np

import htmrs

# Strides a second, and how far the right leg lags behind the left.
GAITS = {"walk": (1.0, np.pi), "run": (1.8, np.pi), "hop": (1.4, 0.0)}
RATE = 30
random = np.random.default_rng(0)


def perform(gait: str, seconds: float) -> np.ndarray:
    """Both hips and both knees, in degrees, of somebody with a posture and a pace of their own."""
    pace, lag = GAITS[gait]
    phase = 2 * np.pi * pace * random.uniform(0.9, 1.1) * np.arange(0, seconds, 1 / RATE)
    angles = [30, 30, 45, 45] * np.sin(phase[:, None] - [0, lag, 1, lag + 1])
    return angles + random.normal(0, 10, 4) + random.normal(0, 2, angles.shape)


labels = [*GAITS] * 8
network = htmrs.StreamNetwork(relative=True)
network.fit([perform(gait, random.uniform(2, 5)) for gait in labels], labels)
print(network.levels_[0])

stream, shown, clock = network.stream(), None, 0
for gait in ("walk", "hop", "run", "walk"):
    print(f"{clock / RATE:4.1f} s  begins to {gait}")
    for sample in perform(gait, 3):
        probabilities, clock = stream.step(sample).probabilities, clock + 1
        if probabilities.max() > 0.9 and probabilities.argmax() != shown:
            shown = probabilities.argmax()
            print(f"{clock / RATE:4.1f} s      seen: {network.classes_[shown]}")
