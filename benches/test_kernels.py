from functools import cache

import faiss
import fastcluster
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import squareform

from htmrs import ecg, kernels

SEARCHERS = ["htmrs", "faiss", "numpy"]


def searchers(patterns, coincidences):
    """The peers get their input as float32 and their index built, free of charge."""
    floats, table = patterns.astype(np.float32), coincidences.astype(np.float32)
    index = faiss.IndexFlatL2(table.shape[1])
    index.add(table)
    halves, rows = 0.5 * np.square(table).sum(axis=1), max(256, 2**17 // len(table))

    def blocked_product():
        winners = np.empty(len(floats), np.intp)
        for start in range(0, len(floats), rows):
            scores = floats[start : start + rows] @ table.T
            scores -= halves
            winners[start : start + rows] = scores.argmax(axis=1)
        return winners

    return {
        "htmrs": lambda: kernels.nearest(patterns, coincidences),
        "faiss": lambda: index.search(floats, 1),
        "numpy": blocked_product,
    }


@pytest.mark.parametrize("name", SEARCHERS)
@pytest.mark.parametrize(("count", "patterns"), [(100, 50_000), (5000, 5000)])
@pytest.mark.parametrize("dimensions", [16, 32, 64, 256])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_dense_search(race, name, count, patterns, dimensions, dtype):
    rng = np.random.default_rng(0)
    values = (256 * rng.random((patterns + count, dimensions), np.float32)).astype(dtype)
    work = f"search {dtype}, {dimensions} dims, {count} coincidences"
    race(work, name, searchers(values[count:], values[:count]))


@pytest.mark.parametrize("name", SEARCHERS)
@pytest.mark.parametrize("side", [4, 8])
def test_patch_search(race, beats, name, side):
    pictures = ecg.draw_beats(beats[1].windows[::8])
    patches = sliding_window_view(pictures, (side, side), axis=(1, 2))[:, ::4, ::4].reshape(
        -1, side**2
    )
    coincidences = kernels.learn_coincidences(patches, 25 * side, 500)
    race(f"search beat patches, {side}x{side}", name, searchers(patches, coincidences))


@pytest.mark.parametrize("name", ["htmrs", "bincount"])
@pytest.mark.parametrize(
    ("steps", "size"), [(10**4, 500), (10**6, 500), (10**6, 3000), (10**7, 500)]
)
def test_adjacency(race, name, steps, size):
    winners = np.random.default_rng(0).integers(size, size=steps)
    contenders = {
        "htmrs": lambda: kernels.time_adjacency(winners, size),
        "bincount": lambda: np.bincount(winners[:-1] * size + winners[1:], minlength=size**2),
    }
    race(f"adjacency, {steps:,} steps, {size} coincidences", name, contenders)


@cache
def sparse_adjacency(share):
    rng = np.random.default_rng(0)
    adjacency = rng.random((3000, 3000), np.float32) * (rng.random((3000, 3000)) < share)
    similarity = squareform(adjacency + adjacency.T, checks=False).astype(np.float64)
    return adjacency, similarity.max() - similarity


@pytest.mark.parametrize("name", ["htmrs", "fastcluster"])
@pytest.mark.parametrize("share", [0.01, 0.05])
def test_grouping(race, name, share):
    adjacency, distances = sparse_adjacency(share)
    contenders = {
        "htmrs": lambda: kernels.temporal_groups(adjacency, 50),
        "fastcluster": lambda: fastcluster.linkage(distances, "average"),
    }
    race(f"grouping 3000, {share:.0%} non-zero", name, contenders)


@pytest.mark.parametrize("name", ["htmrs", "numpy"])
@pytest.mark.parametrize("weights", ["exclusive", "dense"])
def test_propagation(race, name, weights):
    rng = np.random.default_rng(0)
    messages, coincidences = (
        rng.random((10_000, 4, 40), np.float32),
        rng.integers(40, size=(500, 4)),
    )
    membership = rng.random((500, 40), np.float32)
    if weights == "exclusive":
        membership = np.eye(40, dtype=np.float32)[membership.argmax(axis=1)]

    def numpy_line():
        beliefs = messages[:, np.arange(4), coincidences].prod(-1) @ membership
        return beliefs / beliefs.sum(axis=1, keepdims=True)

    contenders = {
        "htmrs": lambda: kernels.propagate(messages, coincidences, membership),
        "numpy": numpy_line,
    }
    race(f"propagation, {weights} membership", name, contenders)
