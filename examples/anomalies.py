"""Watch eight machines' daily load on every core, and find the one that gets stuck."""

import numpy as np

from htmrs.cortical import AnomalyDetector, run_streams

times = np.arange("2024-03-01", "2024-03-29", np.timedelta64(15, "m"), dtype="datetime64[m]")
day = np.sin(np.arange(len(times)) * 2 * np.pi / 96)
loads = 50 + 20 * day + np.random.default_rng(0).normal(0, 1, (8, len(times)))
loads[5, 2040:2140] = 68

scores = np.array(run_streams([AnomalyDetector(0, 100) for _ in loads], [times] * 8, loads))
machine, row = np.unravel_index(scores.argmax(), scores.shape)
print(f"machine {machine} scores {scores.max():.2f} at {times[row]}; it stuck at {times[2040]}")
