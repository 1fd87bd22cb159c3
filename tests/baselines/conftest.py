from importlib.util import find_spec

import numpy as np
import pytest

# `make test-baselines` installs what these need.
collect_ignore_glob = [] if find_spec("torch") and find_spec("hmmlearn") else ["test_*.py"]


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Such small networks only lose by more."""
    import torch

    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tones():
    """Makes noisy sines of any phase, whose pitch is their label."""

    def make(count, samples, seed):
        rng, pitches = np.random.default_rng(seed), np.arange(count) % 3
        turns = np.array([0.03, 0.11, 0.3])[pitches, None] * np.arange(samples)
        signals = np.sin(2 * np.pi * (turns + rng.random((count, 1))))
        signals += rng.normal(0, 0.2, signals.shape)
        return signals.astype(np.float32), np.array(["low", "middle", "high"])[pitches]

    return make
