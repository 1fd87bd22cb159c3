"""Calls into Rust that are right but for one argument."""

import copy
import json
from dataclasses import asdict

import numpy as np
import pytest
from fuzzing import (
    PLAIN,
    SPOILERS,
    STORED,
    USUAL,
    call,
    faults,
    places,
    replaced,
    sample,
    tolerating_errors,
    usual_calls,
)

import htmrs
from htmrs import _core, cortical, ecg, kernels
from htmrs.compat import (
    anomaly,
    classifier,
    connections,
    date,
    encoders,
    memory,
    parameters,
    pooler,
)
from htmrs.compat.sdr import SDR

ODD = {repr(value): value for value in [*PLAIN, b"x", cortical.SDR(0), SDR(0)]}
ODD["a vast SDR"] = cortical.SDR(2**32 - 1, [2**32 - 2])
# These cost their caller nothing.
VAST = {
    "a vast range": range(2**40),
    "a vast empty array": np.zeros((2**40, 0), np.float32),
    "a vast row": np.broadcast_to(1.0, 2**40),
    "a vast table": np.broadcast_to(True, (2**20, 2**20)),
}
RANDOM = np.random.default_rng(0)
FLOATS, WHOLES = RANDOM.random((6, 6), np.float32), RANDOM.integers(3, size=(6, 2))


def changes(arguments, odd=(*ODD, *VAST)):
    """Each way to spoil one part of `arguments`: its path, and the name of a way."""
    for path in places(arguments):
        part = arguments
        for key in path:
            part = part[key]
        ways = [*odd, *(SPOILERS if isinstance(part, np.ndarray) else ())]
        yield from ((path, way) for way in ways)


def spoiled(arguments, path, way):
    change = SPOILERS.get(way, lambda _: (ODD | VAST)[way])
    return tolerating_errors(replaced, arguments, path, change) or arguments


@pytest.mark.parametrize("file", STORED, ids=lambda file: file.stem)
def test_methods(file):
    check_methods(htmrs.load(file))


@pytest.mark.parametrize("model", [USUAL[0], USUAL[2]], ids=["cortical", "compat"])
def test_the_methods_of_an_sdr(model):
    check_methods(model)


def check_methods(model):
    calls = {name: arguments for name, arguments in usual_calls(model) if arguments}

    def attempt(case):
        name, path, way = case
        own = copy.deepcopy(model)
        tolerating_errors(call, own, name, spoiled(calls[name], path, way))
        for name, arguments in calls.items():
            tolerating_errors(call, own, name, arguments)

    cases = [(name, *change) for name, arguments in calls.items() for change in changes(arguments)]
    assert not faults(sample(cases, 30), attempt)


def stored_settings(name):
    return htmrs.load(STORED[0].with_name(f"cortical-{name}.htmrs")).settings


def with_parameters(encoder, kind):
    return lambda **settings: encoder(kind(**settings))


POOLER, MEMORY = stored_settings("pooler"), stored_settings("memory")
SMALL = {"cells_per_column": 2, "external_inputs": 36}
MAKERS = {
    "pooler": (cortical.SpatialPooler, POOLER),
    "global pooler": (cortical.SpatialPooler, POOLER | {"global_inhibition": True, "winners": 4}),
    "memory": (cortical.TemporalMemory, MEMORY | SMALL),
    "region": (cortical.Region, {"input_shape": 36, "column_shape": 24, "memory": SMALL}),
    "hierarchy": (
        lambda columns: cortical.Hierarchy([cortical.Region(36, 24)], columns),
        {"columns": 16},
    ),
    "detector": (cortical.AnomalyDetector, stored_settings("detector")),
    "likelihood": (cortical.AnomalyLikelihood, stored_settings("likelihood")),
    "predictor": (cortical.Predictor, {"steps": [1, 2], "learning_rate": 0.1}),
    "scalar": (cortical.ScalarEncoder, {"minimum": 0, "maximum": 9, "size": 50, "active_bits": 5}),
    "periodic": (
        cortical.ScalarEncoder,
        {"minimum": 0, "maximum": 9, "resolution": 0.5, "active_bits": 5, "periodic": True},
    ),
    "distributed": (
        cortical.RandomDistributedEncoder,
        {"resolution": 0.5, "size": 50, "active_bits": 5, "seed": 1},
    ),
    "grid cells": (cortical.GridCellEncoder, {"periods": [5, 9], "size": 50, "sparsity": 0.2}),
    "coordinate": (cortical.CoordinateEncoder, {"axes": 2, "size": 50, "active_bits": 5}),
    "connections": (cortical.Connections, {"cells": 4, "connected_permanence": 0.5}),
    "category": (cortical.CategoryEncoder, {"categories": [1, "N"], "active_bits": 3}),
    "date": (
        cortical.DateEncoder,
        {"season": (3, 90), "weekend": 3, "holiday": 3, "holidays": [(2024, 5, 1)]},
    ),
    "sdr": (cortical.SDR, {"size": 36, "active": [1, 2]}),
    "random sdr": (cortical.SDR.random, {"size": 36, "count": 2, "seed": 1}),
    "compat sdr": (SDR, {"dimensions": [6, 6]}),
    "compat pooler": (
        pooler.SpatialPooler,
        {"inputDimensions": [6, 6], "columnDimensions": [5, 5], "potentialRadius": 2},
    ),
    "compat memory": (memory.TemporalMemory, {"columnDimensions": [6, 6], "cellsPerColumn": 2}),
    "compat connections": (connections.Connections, {"numCells": 4, "connectedThreshold": 0.5}),
    "compat predictor": (classifier.Predictor, {"steps": [1], "alpha": 0.1}),
    "compat likelihood": (
        anomaly.AnomalyLikelihood,
        {"learningPeriod": 3, "estimationSamples": 2, "historicWindowSize": 9},
    ),
    "compat date": (date.DateEncoder, {"season": (3, 90), "customDays": (3, "Mon")}),
    "compat scalar": (
        with_parameters(encoders.ScalarEncoder, parameters.ScalarEncoderParameters),
        {"minimum": 0, "maximum": 9, "activeBits": 3, "radius": 1},
    ),
    "compat rdse": (
        with_parameters(encoders.RDSE, parameters.RDSE_Parameters),
        {"size": 100, "sparsity": 0.1, "resolution": 1},
    ),
}


@pytest.mark.parametrize("name", MAKERS)
def test_settings(name):
    make, settings = MAKERS[name]
    calls = usual_calls(make(**settings))

    def attempt(case):
        if (model := tolerating_errors(make, **spoiled(settings, *case))) is not None:
            for method, arguments in calls * 2:
                tolerating_errors(call, model, method, arguments)

    assert not faults(sample(list(changes(settings)), 30), attempt)


def core_calls():
    """Each function and method of `_core` outside `cortical`, and the kernels over them."""
    pictures = [ecg.draw_beats(ecg.simulate_beats(2, "NV", random_state=0).windows)]
    network, labels = htmrs.load(STORED[0].with_name("pictures-v1.htmrs")), np.uint32([0, 1, 0, 1])
    design, seeing, top = network.design_, network._model.levels, network._model.top.node
    settings = {"landmarks": 8, "sharpness": 1.0, "ridge": 0.1, "feedback": False}
    plan = json.loads(design.plan(0))
    training = {"top": settings, "variations": plan["sweeps"][0], "variations_each": 1, "seed": 0}
    plans = [asdict(htmrs.Branch(field=4, coincidences=6, groups=3))]
    signals = [RANDOM.random((4, 2, 30), np.float32)]
    branches = _core.Branches.learn(json.dumps(plans), signals, 0)
    above = branches.learn_top(None, json.dumps(settings), signals, labels, 0)
    motif = {"step": 2, "stride": 1, "differences": 1, "groups": 3}
    motif |= {"envelope": False, "relative": True, "random_groups": False}
    values, spans = signals[0].ravel(), np.uint64([[0, 30], [60, 7]])
    motifs = _core.Motifs.learn(json.dumps([motif]), 2, "[1]", (values, spans, 2), 0)
    ones = np.ones((2, 27), np.float32)

    def learn_motifs(plan, cells, channel, *batch):
        return _core.Motifs.learn(json.dumps([plan]), cells, json.dumps([channel]), batch, 0)

    cutter = {"before": 5, "length": 20, "spacing": 1.0, "blur": 2.0, "reach": 3.0}
    lead = np.ascontiguousarray(USUAL[-2].signal[:, None])
    retina = {"shape": [12, 12], "centred": True, "tones": [0, 255]}
    return {
        "nearest": (kernels.nearest, FLOATS, FLOATS),
        "learn_coincidences": (kernels.learn_coincidences, FLOATS, 0.5, 4),
        "time_adjacency": (kernels.time_adjacency, WHOLES[:, 0], 3, 2, np.array([0, 2])),
        "temporal_groups": (kernels.temporal_groups, FLOATS, 2),
        "propagate": (kernels.propagate, FLOATS.reshape(6, 2, 3), WHOLES, FLOATS, "max"),
        "detect_qrs": (_core.detect_qrs, lead, 360.0),
        "viterbi_margins": (_core.viterbi_margins, FLOATS[0], 2.0),
        "segments": (as_json(_core.segments, 0), cutter, lead, np.array([100, 352])),
        "retina": (as_json(lambda own: _core.Hierarchy(own).transform(pictures), 0), retina),
        "learn_level": (as_json(design.bare_retina().learn_level, 0), plan, pictures),
        "pooled": (lambda pool: seeing.pooled(pool).transform(pictures), (2, 2)),
        "learn_top": (as_json(seeing.learn_top, 1), None, training, pictures, labels),
        "classify": (seeing.classify, top, pictures),
        "reconstruct": (seeing.reconstruct, top, pictures),
        "explain": (seeing.explain, top, pictures),
        "typical": (seeing.typical, top, 0, (9, 9)),
        "select": (seeing.select, pictures, 2, 0),
        "learn branches": (as_json(_core.Branches.learn, 0), plans, signals, 0),
        "learn above": (as_json(branches.learn_top, 1), above, settings, signals, labels, 0),
        "classify signals": (branches.classify, above, signals),
        "learn motifs": (learn_motifs, motif, 2, 1, values, spans, 2),
        "score motifs": (
            lambda *own: motifs.score(*own[:3], own[3:]),
            *ones,
            ones,
            values,
            spans,
            2,
        ),
    }


def as_json(function, place):
    return lambda *arguments: function(*replaced(arguments, [place], json.dumps))


def test_the_first_generation():
    calls = core_calls()
    for function, *arguments in calls.values():
        function(*arguments)

    def attempt(case):
        function, *arguments = calls[case[0]]
        tolerating_errors(function, *spoiled(arguments, *case[1:]))

    # Only htmrs calls `_core`, and it makes the lists itself.
    cases = [(name, *change) for name, own in calls.items() for change in changes(own[1:], ODD)]
    assert not faults(sample(cases, 400), attempt)


@pytest.mark.parametrize("vast", VAST)
def test_a_length_that_is_only_claimed_ends_no_process(vast):
    """Each of these once made Rust abort, or filled the memory."""
    bits, given = USUAL[0], VAST[vast]
    calls = {
        "SDR": lambda: cortical.SDR(36, given),
        "concatenate": lambda: cortical.SDR.concatenate(given),
        "from_dense": lambda: cortical.SDR.from_dense(given),
        "stack": lambda: cortical.SDR.stack(given),
        "learn": lambda: cortical.Classifier().learn(bits, given),
        "learn_many": lambda: cortical.Classifier().learn_many([bits], given),
        "memory": lambda: cortical.TemporalMemory(36).run(given),
        "likelihood": lambda: cortical.AnomalyLikelihood().run(given),
        "holidays": lambda: cortical.DateEncoder(holiday=3, holidays=given),
        "dimensions": lambda: SDR(given),
        "dense": lambda: ODD["a vast SDR"].dense,
    }
    assert not faults(list(calls), lambda name: tolerating_errors(calls[name]))
