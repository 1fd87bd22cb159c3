import numpy as np
import pytest
from scipy import ndimage, special

from htmrs.ecg import filters, stretches


def cases(count=150):
    """Arrays of up to three axes, a width that may exceed their length, and an axis."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        values = rng.normal(size=rng.integers(1, 14, rng.integers(1, 4))).astype(np.float32)
        axis = int(rng.integers(-1, values.ndim))
        yield values, int(rng.integers(1, 2 * values.shape[axis] + 1)), axis


def test_means_and_sums_are_scipys():
    for values, width, axis in cases():
        means = ndimage.uniform_filter1d(values, width, axis)
        np.testing.assert_allclose(filters.running_mean(values, width, axis), means, atol=1e-6)
        sums = ndimage.uniform_filter1d(values, width, axis, mode="constant") * width
        np.testing.assert_allclose(filters.running_sum(values, width, axis), sums, atol=1e-5)


@pytest.mark.parametrize(
    ("ours", "percentile"),
    [
        (filters.running_min, 0),
        (lambda values, width, axis: filters.running_percentile(values, width, 35, axis), 35),
        (filters.running_median, 50),
        (filters.running_max, 100),
    ],
)
def test_percentiles_are_scipys(ours, percentile):
    for numbers, width, axis in cases():
        sizes = np.ones(numbers.ndim, int)
        sizes[axis] = width
        for values in (numbers, numbers > 0):
            expected = ndimage.percentile_filter(values.astype(np.float32), percentile, sizes)
            found = ours(values, width, axis)
            np.testing.assert_array_equal(found, expected.astype(values.dtype), strict=True)


@pytest.mark.parametrize("ours", [filters.running_mean, filters.running_sum, filters.running_max])
@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0)])
def test_no_values_give_none(ours, shape):
    assert ours(np.zeros(shape), 5).shape == shape


def test_the_logistic_function_is_scipys():
    log_odds = np.array([-np.inf, -1e4, -30, -1, 0, 2, 1e4, np.inf], np.float32)
    expected = special.expit(log_odds)
    np.testing.assert_allclose(filters.logistic(log_odds), expected, rtol=1e-5, strict=True)


def test_touching_stretches_are_those_that_a_seed_spreads_over():
    for seed, mask in np.random.default_rng(0).random((100, 2, 30)) < [[0.15], [0.6]]:
        found = stretches.touching(stretches.runs_of(mask), stretches.runs_of(seed))
        expected = stretches.runs_of(ndimage.binary_propagation(seed & mask, mask=mask))
        np.testing.assert_array_equal(found, expected)
