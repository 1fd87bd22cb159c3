import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from htmrs import kernels

RNG = np.random.default_rng(0)
BYTES = RNG.integers(256, size=(700, 24), dtype=np.uint8)
MESSAGES = RNG.random((50, 3, 5), np.float32)
TUPLES = RNG.integers(5, size=(20, 3))
MEMBERSHIP = RNG.random((20, 4), np.float32)


def misaligned(array):
    buffer = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    buffer[...] = array
    return buffer


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "read-only": lambda array: np.broadcast_to(array, array.shape),
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "misaligned": misaligned,
}


@given(st.data(), st.sampled_from([np.uint8, np.float32]), st.integers(1, 70))
def test_nearest_matches_numpy(data, dtype, width):
    rows = arrays(np.uint8, st.tuples(st.integers(1, 80), st.just(width)))
    patterns, coincidences = data.draw(rows), data.draw(rows)
    expected = np.square(patterns[:, None].astype(int) - coincidences).sum(axis=-1)
    index, distance = kernels.nearest(patterns.astype(dtype), coincidences.astype(dtype))
    np.testing.assert_array_equal(index, expected.argmin(axis=1))
    np.testing.assert_array_equal(distance, expected.min(axis=1))


@pytest.mark.parametrize("width", [8, 32, 200])
def test_float_search_is_exact_far_from_the_origin(width):
    values = (1e4 + RNG.standard_normal((3000, width))).astype(np.float32)
    patterns, coincidences = values[300:], values[:300]
    expected = [
        np.square(coincidences - pattern.astype(float)).sum(axis=1).argmin() for pattern in patterns
    ]
    np.testing.assert_array_equal(kernels.nearest(patterns, coincidences)[0], expected)


def test_a_pattern_at_exactly_max_distance_is_not_new():
    patterns = np.array([[0, 0], [3, 4], [3, 5], [9, 9], [50, 50]], np.uint8)
    assert kernels.learn_coincidences(patterns, 5, 3).tolist() == [[0, 0], [3, 5], [9, 9]]


def test_adjacency_weighs_lags_and_stops_at_sweep_boundaries():
    found = kernels.time_adjacency([0, 1, 2, 2, 0], 3, memory=2, starts=[3, 0])
    assert found.dtype == np.float32
    assert found.tolist() == [[0, 1, 0.5], [0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize("order", "CF")
def test_adjacency_adds_to_out_or_leaves_it_alone(order):
    out = np.full((2, 2), 2.0**24, np.float32, order=order)
    assert kernels.time_adjacency([0, 1, 0, 1, 1], 2, starts=[4], out=out) is out
    assert (out - 2**24).tolist() == [[0, 2], [0, 0]]
    for length in (3, 3000):
        with pytest.raises(ValueError, match="below 2, got 2"):
            kernels.time_adjacency([0, 1] * length + [2], 2, out=out)
    assert (out - 2**24).tolist() == [[0, 2], [0, 0]]


def test_groups_are_the_coincidences_that_follow_each_other():
    truth = RNG.permutation(np.arange(60) % 5)
    adjacency = RNG.poisson(np.where(truth[:, None] == truth, 3, 0.1))
    groups = kernels.temporal_groups(adjacency, 5)
    np.testing.assert_array_equal(groups[:, None] == groups, truth[:, None] == truth)


@pytest.mark.parametrize("rule", ["sum", "max"])
def test_propagation_matches_numpy(rule):
    terms = MESSAGES[:, np.arange(3), TUPLES].prod(-1)[..., None] * MEMBERSHIP
    expected = getattr(terms, rule)(axis=1)
    found = kernels.propagate(MESSAGES, TUPLES, MEMBERSHIP, rule)
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), rtol=1e-5)


def test_propagation_survives_underflow_and_impossible_evidence():
    messages = np.full((2, 64, 2), 1e-3, np.float32)
    messages[0, 0, 0], messages[1] = 3e-3, 0
    found = kernels.propagate(messages, np.repeat([[0], [1]], 64, axis=1), np.eye(2))
    np.testing.assert_allclose(found, [[0.75, 0.25], [0.5, 0.5]], rtol=1e-5)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layout_does_not_change_an_answer(layout):
    floats, square = BYTES.astype(np.float32), MEMBERSHIP @ MEMBERSHIP[::-1].T
    calls = [
        (kernels.nearest, (BYTES, BYTES[:9]), ()),
        (kernels.nearest, (floats, floats[:9]), ()),
        (kernels.learn_coincidences, (floats,), (450, 30)),
        (kernels.time_adjacency, (TUPLES.ravel(),), (5,)),
        (kernels.temporal_groups, (square,), (4,)),
        (kernels.propagate, (MESSAGES, TUPLES, MEMBERSHIP), ()),
    ]
    for kernel, inputs, rest in calls:
        np.testing.assert_array_equal(kernel(*map(layout, inputs), *rest), kernel(*inputs, *rest))


NAN = np.full((5, 24), np.nan, np.float32)
READ_ONLY = np.broadcast_to(np.zeros((2, 2), np.float32), (2, 2))


@pytest.mark.parametrize(
    ("kernel", "arguments", "cause"),
    [
        (kernels.nearest, (NAN, np.zeros_like(NAN)), "patterns hold NaN"),
        (kernels.nearest, (np.zeros_like(NAN), NAN), "coincidences hold NaN"),
        (kernels.nearest, (BYTES[:0], BYTES), "empty"),
        (kernels.nearest, (BYTES, BYTES[:, :3]), "24 dimensions"),
        (kernels.nearest, (BYTES[0], BYTES), "shape"),
        (kernels.nearest, (BYTES.astype(float), BYTES), "uint8 or float32"),
        (kernels.nearest, (BYTES.astype(np.float32), BYTES), "same dtype"),
        (kernels.learn_coincidences, (NAN, 1, 5), "NaN"),
        (kernels.learn_coincidences, (BYTES, np.nan, 5), "max_distance"),
        (kernels.learn_coincidences, (BYTES, 1, 0), "max_coincidences"),
        (kernels.time_adjacency, ([0, -1], 2), "got -1"),
        (kernels.time_adjacency, ([0.5, 1], 2), "integers"),
        (kernels.time_adjacency, ([0, 1], 10**6), "size"),
        (kernels.time_adjacency, ([0, 1], 2, 0), "memory"),
        (kernels.time_adjacency, ([0, 1], 2, 1, [-1]), "starts"),
        (kernels.time_adjacency, ([0, 1], 2, 1, None, np.zeros((2, 2))), "float32"),
        (kernels.time_adjacency, ([0, 1], 2, 1, None, READ_ONLY), "read-only"),
        (kernels.temporal_groups, (NAN[:, :5], 2), "NaN"),
        (kernels.temporal_groups, (-np.ones((3, 3)), 2), "negative"),
        (kernels.temporal_groups, (np.full((3, 3), np.inf), 2), "finite"),
        (kernels.temporal_groups, (BYTES, 2), "square"),
        (kernels.temporal_groups, (np.ones((3, 3)), 4), "n_groups"),
        (kernels.propagate, (MESSAGES * np.nan, TUPLES, MEMBERSHIP), "NaN"),
        (kernels.propagate, (MESSAGES, TUPLES + 3, MEMBERSHIP), "child groups"),
        (kernels.propagate, (MESSAGES, TUPLES[:, :1], MEMBERSHIP), "children"),
        (kernels.propagate, (MESSAGES, TUPLES, MEMBERSHIP[:3]), "3 rows"),
        (kernels.propagate, (MESSAGES, TUPLES, MEMBERSHIP, "mean"), "rule"),
    ],
)
def test_bad_input_names_its_cause(kernel, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        kernel(*arguments)
