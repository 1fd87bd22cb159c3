import copy
import pickle

import numpy as np
import pytest
from htm.bindings.math import Random
from htm.bindings.sdr import SDR, ActivationFrequency, Metrics, Overlap, Sparsity
from hypothesis import given
from hypothesis import strategies as st


def sdr(dimensions, *bits):
    made = SDR(dimensions)
    made.sparse = bits
    return made


def test_the_three_forms_agree():
    x = sdr([3, 4], 7, 1)
    assert (x.sparse.tolist(), x.sparse.dtype, x.dense.dtype) == ([1, 7], np.uint32, np.int8)
    assert np.array_equal(x.coordinates, [[0, 1], [1, 3]])
    x.dense[2, 0] = 1
    x.dense = x.dense
    assert str(x) == "SDR( 3, 4 ) 1, 7, 8"
    x.coordinates = [[2], [3]]
    assert x.dense.ravel().tolist() == [0] * 11 + [1]
    assert SDR(x) == pickle.loads(pickle.dumps(x)) == x != SDR(x).flatten()
    assert str(x.zero()) == "SDR( 3, 4 )"


@pytest.mark.parametrize(
    ("form", "value", "error"),
    [
        ("sparse", [10], RuntimeError),
        ("sparse", [1, 1], RuntimeError),
        ("sparse", [-1], TypeError),
        ("sparse", [0.5], TypeError),
        ("sparse", "1", TypeError),
        ("dense", np.zeros(9), RuntimeError),
        ("coordinates", [[10]], RuntimeError),
        ("coordinates", [[1], [1]], RuntimeError),
    ],
)
def test_a_bad_assignment_changes_nothing(form, value, error):
    x = sdr(10, 3)
    with pytest.raises(error):
        setattr(x, form, value)
    assert x == sdr(10, 3)


def test_operations_change_the_object_and_return_it():
    a, b, x = sdr([2, 2], 0, 1), sdr([2, 2], 1, 3), SDR([2, 2])
    assert x.intersection(a, b) is x == sdr([2, 2], 1)
    assert x.union([x, a, b]) is x == sdr([2, 2], 0, 1, 3)
    assert (a.getOverlap(b), x.getSum(), x.getSparsity()) == (1, 3, 0.75)
    assert SDR([4, 2]).concatenate(a, b) == sdr([4, 2], 0, 1, 5, 7)
    assert SDR([2, 4]).concatenate([a, b], 1) == sdr([2, 4], 0, 1, 3, 7)
    for bad in (lambda: x.concatenate(a, b), lambda: x.reshape(5), lambda: x.setSDR(SDR(4))):
        with pytest.raises(RuntimeError):
            bad()


def test_seeds_repeat_and_zero_does_not():
    x = SDR(1000).randomize(0.1, 5)
    assert x == SDR(1000).randomize(0.1, seed=5) != SDR(1000).randomize(0.1)
    assert SDR(1000).randomize(0.1, Random(3)) == SDR(1000).randomize(0.1, rng=Random(3))
    assert SDR(x).addNoise(0.3).getOverlap(x) == 70
    survivors = SDR(1000).randomize(1).killCells(0.25, 9)
    assert survivors.getSum() == 750
    assert SDR(x).killCells(0.25, 9) == SDR(1000).intersection(x, survivors)


def test_metrics_follow_an_sdr_even_through_a_pickle():
    x = SDR(20)
    metrics = Metrics(x, 1000)
    x.sparse = [1, 5]
    x, metrics = pickle.loads(pickle.dumps((x, metrics)))
    x.sparse = [1, 6]
    assert str(metrics) == (
        "SDR( 20 )\n"
        "    Sparsity Min/Mean/Std/Max 0.1 / 0.1 / 0 / 0.1\n"
        "    Activation Frequency Min/Mean/Std/Max 0 / 0.1 / 0.254951 / 1\n"
        "    Entropy 0.213222\n"
        "    Overlap Min/Mean/Std/Max 0.5 / 0.5 / 0 / 0.5"
    )


def test_the_parts_of_metrics_work_alone():
    parts = Sparsity([4], 9), Overlap([4], 9), ActivationFrequency([4], 2, initialValue=0.5)
    for part in parts:
        for sample in (sdr(4, 0), sdr(4, 0, 1, 2)):
            part.addData(sample)
    sparsity, overlap, frequency = parts
    assert (sparsity.sparsity, sparsity.mean(), sparsity.std(), sparsity.samples) == (
        0.75,
        0.5,
        0.25,
        2,
    )
    assert overlap.overlap == 1 / 3
    assert frequency.activationFrequency.tolist() == [0.875, 0.625, 0.625, 0.125]
    with pytest.raises(RuntimeError):
        sparsity.addData(SDR(5))


def test_random():
    random, numbers = Random(42), np.arange(50, dtype=np.uint32)
    assert (random.getSeed(), random.min(), random.max()) == (42, 0, Random.MAX32)
    assert random == Random(42) != Random(0)
    assert {random.getUInt32(3) for _ in range(99)} == {0, 1, 2}
    assert len(set(random.sample(numbers, 30))) == 30
    random.shuffle(numbers)
    assert sorted(numbers) == list(range(50)) != numbers.tolist()
    random.initializeUInt32Array(numbers, 2)
    assert set(numbers) == {0, 1}
    with pytest.raises(ValueError, match="uint32"):
        random.shuffle(np.arange(3))
    with pytest.raises(RuntimeError):
        random.sample(numbers, 51)


def test_a_held_dense_array_keeps_its_edits_from_one_assignment_to_the_next():
    x = SDR([2, 3])
    held = x.dense
    for column in range(3):
        held[1, column] = 1
        x.dense = x.dense
    assert x == sdr([2, 3], 3, 4, 5)


def test_bits_come_from_any_collection_of_numbers():
    for bits in ({3, 1}, {1: 0, 3: 0}.keys(), iter([3, 1]), np.array([1, 3], object)):
        x = SDR(4)
        x.sparse = bits
        assert x == sdr(4, 1, 3)
    x.dense = np.array([True, 0, 0.5, 0], object)
    assert x == sdr(4, 0, 2)
    for form in ("sparse", "dense"):
        for bad in (None, [None] * 4, x):
            with pytest.raises(TypeError):
                setattr(x, form, bad)


def test_copied_metrics_count_each_sample_once():
    x = SDR(4)
    metrics = Metrics(x, 9)
    twin = copy.copy(metrics)
    x.sparse = [1]
    assert metrics.sparsity.samples == twin.sparsity.samples == 1


def test_keywords():
    a, b, joined = sdr(2, 0), sdr(2, 1), sdr(4, 0, 3)
    assert SDR(sdr=a) == a == SDR(dimensions=[2]).setSDR(a)
    assert SDR(4).concatenate(input1=a, input2=b, axis=0) == joined
    assert SDR(4).concatenate(inputs=[a, b], axis=0) == SDR(4).concatenate((a, b)) == joined
    assert not hasattr(a, "saveToFile")
    with pytest.raises(RuntimeError, match="dimensions"):
        joined.getOverlap(SDR([2, 2]))


def test_a_dense_array_assigned_to_itself_shows_everywhere():
    def edited():
        x = sdr(6, 1)
        x.dense[4] = 1
        x.dense = x.dense
        return x

    assert edited().getOverlap(edited()) == edited().getSum() == 2
    assert SDR(edited()) == pickle.loads(pickle.dumps(edited(), 0)) == sdr(6, 1, 4)
    assert SDR(12).concatenate(edited(), edited()) == sdr(12, 1, 4, 7, 10)
    assert edited().reshape([2, 3]).dense.tolist() == [[0, 1, 0], [0, 1, 0]]
    assert edited().zero().dense.tolist() == [0] * 6
    x = edited()
    metrics = Sparsity(x, 9)
    x.dense[0] = 1
    x.dense = x.dense
    assert metrics.sparsity == 0.5


class Labelled(SDR):
    def __init__(self, label, *, size):
        super().__init__(size)
        self.label = label


def test_a_subclass_has_arguments_of_its_own():
    twin = copy.deepcopy(Labelled("a", size=5).randomize(1))
    assert (type(twin), twin.label, twin.getSum()) == (Labelled, "a", 5)


@given(st.sets(st.integers(0, 99)), st.sets(st.integers(0, 99)))
def test_overlap_counts_the_shared_bits(a, b):
    x, y = SDR(100), SDR(100)
    x.sparse, y.sparse = list(a), list(b)
    assert x.getOverlap(y) == len(a & b)
    x.sparse = [bit for bit in range(100) if bit not in a]
    assert x.getOverlap(y) == y.getOverlap(x) == len(b - a)
