"""Forecasting New York's taxi passengers, counted every half hour (Cui, Ahmad & Hawkins 2016).

Every setting here was chosen on the rows before `FIRST_SCORED`.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from htmrs import cortical
from htmrs._utils.files import StrPath
from htmrs.evaluation.result import Result, cell
from htmrs.evaluation.streams import nab
from htmrs.jobs import HERE, Jobs

Values = NDArray[np.float64]
Stage = Literal["cells", "columns", "encoders"]

# In rows of half an hour. The horizon is that of Cui et al.
HORIZON = 5
FIRST_SCORED = 5000
WEEK = 7 * 48

# The classes: how much the logarithm of the count changes over the horizon.
_CHANGES = np.linspace(-2.5, 2.5, 251)
# An example also teaches the classes beside its own, the nearer the more.
_NEIGHBOURS = np.repeat(np.arange(-4, 5), [1, 2, 3, 4, 5, 4, 3, 2, 1])
_LEARNING_RATES: dict[Stage, float] = {"cells": 0.025, "columns": 0.1, "encoders": 0.22}


def load(data: StrPath | None = None) -> nab.Stream:
    stream = nab.read_stream(nab.folder(data) / "data" / "realKnownCause" / "nyc_taxi.csv")
    if len(stream.values) <= FIRST_SCORED:
        raise ValueError(f"expected over {FIRST_SCORED} rows, got {len(stream.values)}")
    return stream


def error(forecasts: Values, values: Values, first: int = FIRST_SCORED) -> float:
    """Summed absolute error over summed value, in percent. A row's forecast is for a later row."""
    misses = np.abs(forecasts[first - HORIZON : -HORIZON] - values[first:])
    return float(100 * misses.sum() / values[first:].sum())


def htm(stream: nab.Stream, stage: Stage = "cells") -> Values:
    """Each row's forecast, from that row and those before it. The predictor reads `stage`."""
    level = np.log1p(stream.values)
    encoder = cortical.Concatenation(
        cortical.DateEncoder(time_of_day=(45, 3), day_of_week=(5, 0.5), weekend=11),
        cortical.ScalarEncoder(0, 12, resolution=0.5 / 11, active_bits=11, clip=True),
    )
    patterns = encoder.encode_many([stream.timestamps, level])
    if stage != "encoders":
        # A pooler that learns keeps moving the columns on which the memory builds.
        pooler = cortical.SpatialPooler(encoder.size, density=0.08, potential_fraction=0.3)
        patterns = pooler.run(patterns, learn=False)
    if stage == "cells":
        memory = cortical.TemporalMemory(
            cells_per_column=8, initial_permanence=0.41, punishment=0.05
        )
        patterns = memory.run_cells(patterns)

    change = np.nan_to_num(level - _delayed(level, HORIZON))
    classes = np.digitize(change, (_CHANGES[1:] + _CHANGES[:-1]) / 2)
    taught = np.clip(classes[:, None] + _NEIGHBOURS, 0, len(_CHANGES) - 1)
    probabilities = cortical.Predictor(HORIZON, _LEARNING_RATES[stage]).run(patterns, taught)[:, 0]
    # The median, because that minimises the absolute error.
    median = (probabilities.cumsum(axis=1) >= 0.5).argmax(axis=1)
    return np.asarray(np.expm1(level + _CHANGES[median]))


def _delayed(values: Values, rows: int) -> Values:
    return np.concatenate([np.full(rows, np.nan), values[:-rows]])


FORECASTERS: dict[str, Callable[[nab.Stream], Values]] = {
    "htmrs": htm,
    "without the temporal memory": partial(htm, stage="columns"),
    "without the pooler too": partial(htm, stage="encoders"),
    "same time last week": lambda stream: _delayed(stream.values, WEEK - HORIZON),
    "last value": lambda stream: stream.values,
}


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    """The `taxi` protocol: the error of each of `FORECASTERS`."""
    found = jobs.map(partial(_error_of, load(data)), list(FORECASTERS), "Forecasting")
    errors = dict(zip(FORECASTERS, found, strict=True))
    return Result(
        "taxi",
        f"New York's taxi passengers, forecast {HORIZON} half-hours ahead while learning. The "
        f"error is the summed absolute error over the summed value, from row {FIRST_SCORED:,} on.",
        nab.CREDIT,
        {"Error": (["forecaster", "error %"], [[name, cell(errors[name])] for name in errors])},
        {"steps_ahead": HORIZON, "error_percent": errors},
    )


def _error_of(stream: nab.Stream, forecaster: str) -> float:
    return error(FORECASTERS[forecaster](stream), stream.values)
