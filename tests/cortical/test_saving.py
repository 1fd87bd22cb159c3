import contextlib
import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import htmrs
from htmrs import cortical
from htmrs.cortical import SDR

STORED = Path(__file__).parents[1] / "stored"
SMALL = {
    "cells_per_column": 2,
    "activation_threshold": 3,
    "matching_threshold": 2,
    "sample_size": 4,
}
LOCAL = {"potential_radius": 2, "global_inhibition": False, "boost_strength": 2, "density": 0.2}
HOURS = np.arange(10_000).astype("datetime64[h]")


def patterns(steps):
    return [SDR.random(36, 6, step % 7) for step in steps]


def on_patterns(model, steps):
    return model.run(patterns(steps))


def hierarchy():
    bottom = cortical.Region(36, 24, pooler={"winners": 4}, memory=SMALL)
    return cortical.Hierarchy([bottom], 16, pooler={"winners": 4}, memory=SMALL)


def concatenation():
    return cortical.Concatenation(
        cortical.ScalarEncoder(0, 1000, size=99),
        cortical.RandomDistributedEncoder(0.3, seed=4),
        cortical.CategoryEncoder([0, 1, "other"]),
        cortical.DateEncoder(time_of_day=5, holiday=3, holidays=[(1970, 1, 3)]),
    )


def classify(classifier, steps):
    classifier.learn_many(patterns(steps), steps % 3)
    return classifier.infer_many(patterns(steps))


def rewire(connections, steps):
    for step, pattern in zip(steps, patterns(steps), strict=True):
        segment = connections.create_segment(step % 5, limit=3)
        connections.grow(segment, pattern.active, 0.4 + step % 3 / 10, count=4, seed=step)
        connections.adapt(0, pattern, 0.1, 0.05)
    return connections.activity(pattern)


# How to build each model, and how to run it on the steps with the given numbers.
MODELS = {
    "pooler": (lambda: cortical.SpatialPooler((6, 6), (5, 5), **LOCAL), on_patterns),
    "memory": (lambda: cortical.TemporalMemory(36, punishment=0.05, **SMALL), on_patterns),
    "region": (lambda: hierarchy().children[0], on_patterns),
    "hierarchy": (hierarchy, on_patterns),
    "classifier": (cortical.Classifier, classify),
    "predictor": (lambda: cortical.Predictor([1, 4]), lambda m, s: m.run(patterns(s), s % 3)),
    "likelihood": (
        lambda: cortical.AnomalyLikelihood(learning_period=5, baseline=20, refit_period=7),
        lambda model, steps: model.run(np.sin(steps) ** 2),
    ),
    "detector": (
        lambda: cortical.AnomalyDetector(history=70, alarm={"warm_up": 9, "hold": 3}),
        lambda model, steps: model.run(HOURS[steps], np.sin(steps) * steps),
    ),
    "paired": (lambda: cortical.PairedLikelihood(20), lambda m, s: m.run(np.sin(s) ** 2)),
    "connections": (lambda: cortical.Connections(5), rewire),
    "grid-cells": (
        lambda: cortical.GridCellEncoder([5, 9], size=40),
        lambda model, steps: model.encode_many(np.c_[steps, -steps]),
    ),
    "coordinate": (
        cortical.CoordinateEncoder,
        lambda model, steps: model.encode_many(np.c_[steps, -steps, steps % 4]),
    ),
    "encoders": (concatenation, lambda m, s: m.encode_many([s, s, s % 2, HOURS[s]])),
}
WITHOUT_ARRAYS = ("encoders", "grid-cells", "coordinate", "paired")
BEFORE, AFTER = np.arange(111), np.arange(111, 222)


def trained(name):
    build, run = MODELS[name]
    model = build()
    run(model, BEFORE)
    return model, run


@pytest.mark.parametrize("name", MODELS)
def test_saved_pickled_and_copied_models_continue_bit_for_bit(name, tmp_path):
    model, run = trained(name)
    model.save(tmp_path / "model")
    twins = [
        htmrs.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ]
    expected = run(model, AFTER)
    for twin in twins:
        assert type(twin) is type(model)
        assert np.array_equal(run(twin, AFTER), expected)


def with_settings(values, changes):
    def change(settings):
        return {name: changes.get(name, value) for name, value in settings.items()}

    return json.loads(json.dumps(values), object_hook=change)


# These are the settings that 0.1.0 did not have, as they were then.
FIRST_RELEASE = {"keep_winners": False, "shuffle_ties": True, "distinct_neighbours": False}


@pytest.mark.parametrize("name", MODELS)
def test_stored_files_still_resume(name):
    build, run = MODELS[name]
    values, arrays = build()._contents()
    model = type(build())._from_contents(with_settings(values, FIRST_RELEASE), arrays)
    run(model, BEFORE)
    stored = htmrs.load(STORED / f"cortical-{name}.htmrs")
    assert np.array_equal(run(stored, AFTER), run(model, AFTER))


@pytest.mark.parametrize("name", [name for name in MODELS if name not in WITHOUT_ARRAYS])
def test_altered_arrays_are_refused_or_harmless(name):
    model, run = trained(name)
    values, arrays = model._contents()
    names = sorted(name for name, array in arrays.items() if array.size)

    @given(st.sampled_from(names), st.integers(0, 9999), st.sampled_from([0, 1, 40, -1, None]))
    def load_and_run(key, place, number):
        altered = np.delete(arrays[key], 0) if number is None else arrays[key].copy()
        if number is not None:
            altered[place % altered.size] = np.array(number).astype(altered.dtype)
        # A panic is no ValueError, so it would fail the test.
        with contextlib.suppress(ValueError):
            run(type(model)._from_contents(values, arrays | {key: altered}), AFTER[:10])

    load_and_run()
    with pytest.raises(ValueError, match="missing"):
        type(model)._from_contents(values, {})
