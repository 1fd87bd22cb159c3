"""Long signals in which things happen at no fixed time: learn them, then mark a recording."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import htmrs
from htmrs import signals

FS = 128
KINDS = ("rest", "rhythm", "spikes")
rng = np.random.default_rng(0)


def simulate(kind, seconds):
    """Drifting noise of any strength: alone, with a 10 Hz rhythm, or with a spike now and then."""
    noise, other = rng.normal(size=(2, seconds * FS))
    trace = lfilter([1], [1, -0.9], noise)
    if kind == "rhythm":
        trace += lfilter([0.2], [1, -1.94 * np.cos(2 * np.pi * 10 / FS), 0.97**2], other)
    if kind == "spikes":
        trace += np.convolve(other > 2.5, [3, 9, 4, -5, -3], "same")
    return rng.uniform(10, 30) * trace


y = np.resize(KINDS, 120)
X = np.array([simulate(kind, 16) for kind in y])
model = htmrs.SignalClassifier().fit(X[:60], y[:60])
print(f"Unseen simulated signals: {model.score(X[60:], y[60:]):.0%}")

print("Two minutes of rest, one of spikes and two of rhythm are marked as:")
night = np.concatenate([simulate("rest", 120), simulate("spikes", 60), simulate("rhythm", 120)])
with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder, "model.htmrs"))
    np.savetxt(Path(folder, "night.txt"), night)
    marker = signals.Marker.load(Path(folder, "model.htmrs"))
    for stretch in marker.stretches(Path(folder, "night.txt"), fs=FS):
        print(f"{stretch.start_s:5.0f} to {stretch.stop_s:3.0f} s  {stretch.label}")
