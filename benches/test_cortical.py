"""The second generation through its own names and the command line, small and large."""

import numpy as np
import pandas as pd
import pytest

from htmrs.cli import main
from htmrs.cortical import SDR, AnomalyDetector, Region, SpatialPooler, run_streams


def stream(rows, seed=0):
    values = np.sin(np.arange(rows) * np.pi / 144) + np.random.default_rng(seed).normal(
        0, 0.1, rows
    )
    return np.datetime64("2024-01-01") + np.arange(rows) * np.timedelta64(5, "m"), values


@pytest.mark.parametrize(
    ("inputs", "columns", "settings"),
    [
        ((1000,), (2048,), {}),
        ((20_000,), (10_000,), {}),
        ((32, 32), (64, 64), {"potential_radius": 8, "global_inhibition": False}),
        ((256, 256), (128, 128), {"potential_radius": 5, "global_inhibition": False}),
    ],
    ids=["small", "large", "local", "large local"],
)
def test_200_pooler_steps(benchmark, inputs, columns, settings):
    size = np.prod(inputs)
    batch = [SDR.random(size, size // 50, seed) for seed in range(200)]
    benchmark.pedantic(SpatialPooler(inputs, columns, **settings).run, [batch], rounds=3)


def test_1000_region_steps(benchmark):
    batch = [SDR.random(1000, 40, step % 100) for step in range(1000)]
    benchmark(Region(1000).run, batch)


@pytest.mark.parametrize("streams", [1, 16])
def test_detectors_on_10000_rows(benchmark, streams):
    times, values = zip(*(stream(10_000, seed) for seed in range(streams)), strict=True)
    benchmark(lambda: run_streams([AnomalyDetector() for _ in values], times, values))


@pytest.mark.parametrize("rows", [5000, 500_000])
def test_anomalies_command(benchmark, tmp_path, rows):
    times, values = stream(rows)
    pd.DataFrame({"timestamp": times, "value": values}).to_csv(tmp_path / "in.csv", index=False)

    def command():
        with pytest.raises(SystemExit) as ended:
            main(["anomalies", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv")])
        assert not ended.value.code

    benchmark.pedantic(command, rounds=2)
