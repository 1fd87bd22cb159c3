"""htm.core's workloads through its own names, one step a call.

htm.core cannot be installed from a registry, so its times are stated here and scaled by a matrix
product that is timed in the same run. Each benchmark records its ratio as `speedup`.
"""

import time
import timeit
from datetime import datetime, timedelta
from itertools import count, islice

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import htmrs.compat

htmrs.compat.install()

from htm.algorithms.anomaly_likelihood import AnomalyLikelihood  # noqa: E402
from htm.bindings.algorithms import Predictor, SpatialPooler, TemporalMemory  # noqa: E402
from htm.bindings.sdr import SDR  # noqa: E402
from htm.encoders.date import DateEncoder  # noqa: E402
from htm.encoders.rdse import RDSE, RDSE_Parameters  # noqa: E402

STEPS = 5000
# On the machine where htm.core was timed, a product of two 1000x1000 float32 matrices took this.
REFERENCE_PRODUCT = 0.021
POOLERS = {"plain": {}, "boosted": {"potentialPct": 0.85, "boostStrength": 3.0}}


@pytest.fixture(scope="module")
def machine_scale():
    matrix = np.ones((1000, 1000), np.float32)
    htmrs.set_num_threads(1)
    with threadpool_limits(1):
        product = timeit.Timer(lambda: matrix @ matrix, timer=time.process_time)
        yield min(product.repeat(20, number=1)) / REFERENCE_PRODUCT
    htmrs.set_num_threads(None)


@pytest.fixture
def against_htm_core(benchmark, machine_scale):
    def measure(work, build, microseconds, steps=STEPS):
        result = benchmark.pedantic(work, setup=lambda: ((build(),), {}), rounds=5)
        ours = benchmark.stats["min"] / steps * 1e6
        benchmark.extra_info.update(microseconds=ours, speedup=microseconds * machine_scale / ours)
        return result

    return measure


def new_pooler(kind):
    return SpatialPooler([1000], [2048], 1000, globalInhibition=True, **POOLERS[kind])


@pytest.mark.parametrize(("kind", "microseconds"), [("plain", 1.5e6), ("boosted", 3.7e6)])
def test_build_pooler(against_htm_core, kind, microseconds):
    against_htm_core(new_pooler, lambda: kind, microseconds, steps=1)


@pytest.mark.parametrize(
    ("kind", "learn", "microseconds"),
    [("plain", True, 519), ("plain", False, 55), ("boosted", True, 801), ("boosted", False, 49)],
)
def test_pooler(against_htm_core, kind, learn, microseconds):
    inputs = [SDR(1000).randomize(0.04, seed + 1) for seed in range(STEPS)]
    columns = SDR(2048)

    def run(pooler, learn=learn):
        for sdr in inputs:
            pooler.compute(sdr, learn, columns)
        return pooler

    against_htm_core(
        run,
        lambda: run(new_pooler(kind), not learn) if not learn else new_pooler(kind),
        microseconds,
    )


def sequences(noise):
    """Ten sequences of ten patterns in random order, with a share of random patterns instead."""
    random = np.random.default_rng(0)
    seeds = 1 + (10 * random.integers(10, size=(STEPS // 10, 1)) + np.arange(10)).ravel()
    seeds = np.where(random.random(STEPS) < noise, 1000 + np.arange(STEPS), seeds)
    return [SDR(2048).randomize(40 / 2048, seed) for seed in seeds]


@pytest.mark.parametrize(
    ("noise", "learn", "microseconds"),
    [
        (0, True, 61),
        (0, False, 42),
        (0.1, True, 178),
        (0.1, False, 207),
        (1, True, 906),
        (1, False, 1029),
    ],
)
def test_memory(against_htm_core, benchmark, noise, learn, microseconds):
    inputs = sequences(noise)

    def run(memory, learn=learn):
        anomalies = []
        for columns in inputs:
            memory.compute(columns, learn)
            anomalies.append(memory.anomaly)
        return memory, anomalies

    def build():
        return TemporalMemory([2048]) if learn else run(TemporalMemory([2048]), learn=True)[0]

    memory, anomalies = against_htm_core(run, build, microseconds)
    benchmark.extra_info.update(
        segments=memory.connections.numSegments(), last_anomaly=np.mean(anomalies[-1000:])
    )


@pytest.mark.parametrize("learned", [5000, 30_000])
def test_memory_late_in_noise(benchmark, learned):
    inputs = (SDR(2048).randomize(40 / 2048, seed) for seed in count(1))
    memory = TemporalMemory([2048])
    for columns in islice(inputs, learned):
        memory.compute(columns)
    benchmark.pedantic(memory.compute, setup=lambda: ((next(inputs),), {}), rounds=300)


def test_local_pooler(benchmark):
    pooler, sdr = SpatialPooler([1000], [2048], 16), SDR(1000).randomize(0.04, 1)
    benchmark(pooler.compute, sdr, False, SDR(2048))


@pytest.mark.parametrize(
    "call",
    [
        "whole.concatenate(a, b)",
        "a.getOverlap(b)",
        "SDR(2048)",
        "rdse.encode(17.3)",
        "rdse.encode(17.3, code)",
        "a.sparse = bits",
        "a.dense = a.dense",
    ],
)
def test_1000_small_calls(benchmark, call):
    a, b = (SDR(2048).randomize(0.02, seed) for seed in (1, 2))
    rdse = RDSE(RDSE_Parameters(size=700, sparsity=0.02, resolution=0.88, seed=1))
    names = {"a": a, "b": b, "whole": SDR(4096), "code": SDR(700), "bits": a.sparse.tolist()}
    benchmark(timeit.Timer(call, globals=names | {"SDR": SDR, "rdse": rdse}).timeit, 1000)


def test_whole_loop(against_htm_core):
    hours = np.arange(STEPS)
    noise = np.random.default_rng(0).normal(0, 3, STEPS)
    values = 30 + 20 * np.sin(hours * np.pi / 12) * np.where(hours // 24 % 7 < 5, 1, 0.4) + noise
    rows = [(datetime(2021, 7, 5) + timedelta(hours=h), v) for h, v in enumerate(values.clip(0))]

    def build():
        parameters = RDSE_Parameters(size=700, sparsity=0.02, resolution=0.88, seed=1)
        pooler = SpatialPooler([1462], [1638], 1462, 0.85, True, 0.044, boostStrength=3.0)
        models = pooler, TemporalMemory([1638], 13), Predictor([1, 5], 0.1), AnomalyLikelihood()
        return RDSE(parameters), DateEncoder(timeOfDay=(30, 1), weekend=21), *models

    def run(models):
        numbers, dates, pooler, memory, predictor, likelihood = models
        for record, (moment, value) in enumerate(rows):
            code = SDR(1462).concatenate([numbers.encode(value), dates.encode(moment)])
            columns = SDR(pooler.getColumnDimensions())
            pooler.compute(code, True, columns)
            memory.compute(columns, learn=True)
            predictor.infer(memory.getActiveCells())
            likelihood.anomalyProbability(value, memory.anomaly)
            predictor.learn(record, memory.getActiveCells(), int(value))

    against_htm_core(run, build, 1422)
