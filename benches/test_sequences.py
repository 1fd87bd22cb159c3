"""The sequence memory beside PPMd, a variable-order Markov model in C, and a stream network."""

import numpy as np
import pyppmd
import pytest
from log_loss import context_tree, phrases

from htmrs import SequenceMemory, StreamNetwork

LENGTH = 3_000_000
STREAMS = {
    "a loop of 100": lambda random: np.resize(random.integers(20, size=100), LENGTH),
    "4 random symbols": lambda random: random.integers(4, size=LENGTH),
    "50 random symbols": lambda random: random.integers(50, size=LENGTH),
    "256 random symbols": lambda random: random.integers(256, size=LENGTH),
    "1000 random symbols": lambda random: random.integers(1000, size=LENGTH),
    "tree of depth 7": lambda _: context_tree(LENGTH, 7, 4, 7, 0.35),
    "100 phrases": lambda _: phrases(LENGTH, 7, 26, 100),
    "100 phrases, 2% noise": lambda _: phrases(LENGTH, 7, 26, 100, 0.02),
}


@pytest.fixture(scope="module", params=STREAMS)
def stream(request):
    return request.param, STREAMS[request.param](np.random.default_rng(7))


@pytest.mark.parametrize("contender", ["htmrs", "PPMd"])
@pytest.mark.parametrize("length", [30_000, LENGTH])
def test_learning(race, threads, stream, length, contender):
    name, symbols = stream[0], stream[1][:length]
    if threads > 1 or (contender == "PPMd" and symbols.max() > 255):
        pytest.skip("both run on one thread, and PPMd takes only bytes")
    # PPMd cannot learn without also range-coding each symbol.
    text = symbols.astype(np.uint8).tobytes()
    contenders = {
        "htmrs": lambda: SequenceMemory().learn(symbols),
        "PPMd": lambda: pyppmd.compress(text, max_order=6, mem_size=256 << 20),
    }
    race(f"learn {length:,}: {name}", contender, contenders)


def test_10000_steps(benchmark):
    memory, symbols = SequenceMemory(), phrases(10_000, 7, 26, 100).tolist()
    benchmark(lambda: [memory.step(symbol) for symbol in symbols])


def test_a_prediction_from_20_symbols(benchmark):
    symbols = phrases(100_000, 7, 26, 100)
    benchmark(SequenceMemory().learn(symbols).predict, symbols[500:520])


@pytest.mark.parametrize("fed", ["at once", "one at a time"])
def test_1000_samples_of_56_channels(benchmark, fed):
    recordings = np.random.default_rng(7).normal(size=(8, 1000, 56)).cumsum(axis=1)
    stream = StreamNetwork(relative=True).fit(recordings, [0, 1] * 4).stream()
    feeds = {"at once": stream.run, "one at a time": lambda rows: [*map(stream.step, rows)]}
    benchmark(feeds[fed], recordings[0])
