"""The four kernels, joined by hand into a node and its parent."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from htmrs import ecg, kernels

pictures = ecg.draw_beats(ecg.simulate_beats(10, random_state=0).windows)

# Each row of patches is one sweep: the picture slides past the node from right to left.
sweeps = sliding_window_view(pictures, (4, 4), axis=(1, 2))[:, ::2]
patches = sweeps.reshape(-1, 16)
starts = np.arange(0, len(patches), sweeps.shape[2])

coincidences = kernels.learn_coincidences(patches, max_distance=200, max_coincidences=300)
winners, _ = kernels.nearest(patches, coincidences)
adjacency = kernels.time_adjacency(winners, len(coincidences), memory=2, starts=starts)
groups = kernels.temporal_groups(adjacency, n_groups=12)
print(
    f"{len(patches):,} patches, {len(coincidences)} coincidences, group sizes {np.bincount(groups)}"
)

# A parent of two such nodes knows two coincidences, each in a group of its own.
messages = np.full((1, 2, 12), 0.02, np.float32)
messages[0, 0, 3] = messages[0, 1, 5] = 0.78
print("The parent's belief:", kernels.propagate(messages, [[3, 5], [3, 4]], np.eye(2))[0])
