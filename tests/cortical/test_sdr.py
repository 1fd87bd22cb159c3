import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htmrs.cortical import SDR

bit_sets = st.sets(st.integers(0, 59), max_size=30)


@given(bit_sets, bit_sets)
def test_operations_match_sets(a, b):
    left, right = SDR(60, a), SDR(60, b)
    assert (left & right, left | right, left - right) == (
        SDR(60, a & b),
        SDR(60, a | b),
        SDR(60, a - b),
    )
    assert left.overlap(right) == len(a & b)
    assert left.anomaly(right) == len(a - b) / max(len(a), 1)
    assert left.coarsen(4) == SDR(15, {bit // 4 for bit in a})
    assert SDR.concatenate([left, right]) == SDR(120, a | {60 + bit for bit in b})
    assert SDR.from_dense(left.dense) == pickle.loads(pickle.dumps(left)) == left
    assert np.array_equal(SDR.stack([left, right]), [left.dense, right.dense])


@given(bit_sets, st.floats(0, 1), st.integers(0, 99))
def test_noise_and_subsampling_keep_exact_counts(bits, fraction, seed):
    sdr = SDR(60, bits)
    noisy = sdr.with_noise(fraction, seed)
    assert noisy.count == sdr.count
    assert (noisy - sdr).count == int(fraction * sdr.count + 0.5)
    assert sdr.subsample(7, seed).overlap(sdr) == sdr.subsample(7, seed).count == min(7, sdr.count)


def test_random_bits_are_uniform():
    frequencies = SDR.stack(SDR.random(50, 10, seed) for seed in range(4000)).mean(axis=0)
    assert frequencies == pytest.approx(0.2, abs=0.03)


def test_dense_arrays_are_read_row_by_row_in_any_layout():
    picture = np.array([[0, 0.5, 0], [0, 0, 2]])
    assert SDR.from_dense(np.asfortranarray(picture)) == SDR(6, [1, 5])


@pytest.mark.parametrize(("bits", "cause"), [([10], "outside"), ([1, 1], "twice"), ([-1], "-1")])
def test_bad_bits_are_refused(bits, cause):
    with pytest.raises(ValueError, match=cause):
        SDR(10, bits)
