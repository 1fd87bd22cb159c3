from itertools import pairwise

import numpy as np
import pytest
from htm.bindings.sdr import SDR
from htm.encoders.coordinate import CoordinateEncoder
from htm.encoders.grid_cell_encoder import GridCellEncoder

PERIODS = [24, 6, 8.5, 12, 17]


def grid_cells(seed=42):
    return GridCellEncoder(200, 0.25, PERIODS, seed)


@pytest.mark.parametrize("seed", [1, 2, 42])
def test_grid_cells_along_a_line(seed):
    encoder = grid_cells(seed)
    codes = [encoder.encode([-step, 0]) for step in range(1000)]
    dense = np.array([code.dense for code in codes])
    shared = np.array([a.getOverlap(b) / 50 for a, b in pairwise(codes)])
    assert (dense.reshape(1000, 5, 40).sum(axis=2) == 10).all()
    assert 0.52 <= shared.min() <= shared.max() <= 0.92
    assert shared.mean() == pytest.approx(0.73, abs=0.02)
    assert 0.2 <= dense.mean(axis=0).min() <= dense.mean(axis=0).max() <= 0.3


def test_a_grid_cell_has_six_nearest_spots():
    encoder, angles = GridCellEncoder(100, 0.05, [20], 3), np.radians(np.arange(0, 360, 0.5))
    centre = encoder.encode((0, 0))
    ring = (encoder.encode((0.87 * 20 * np.cos(a), 0.87 * 20 * np.sin(a))) for a in angles)
    alike = np.array([centre.getOverlap(code) >= 2 for code in ring])
    assert (alike & ~np.roll(alike, 1)).sum() == 6


def test_grid_cell_settings_and_seeds():
    encoder, output = grid_cells(), SDR(200)
    assert (encoder.dimensions, encoder.periods) == ((200,), (6, 8.5, 12, 17, 24))
    assert encoder.encode(np.array([1, 2]), output) is output == grid_cells().encode((1, 2))
    assert grid_cells(0).encode((1, 2)) != grid_cells(0).encode((1, 2))
    assert encoder.encode((np.nan, 2), output).getSum() == 0


def encoded(point, radius):
    output = SDR(1000)
    assert CoordinateEncoder().encode((np.array(point), radius), output) is None
    return output


def test_coordinates_share_bits_within_two_radii():
    starts = range(-10_000, 10_000, 50)
    codes = [[encoded([x + step, -3], 5) for step in (0, 1, 5, 10, 11)] for x in starts]
    shared = np.mean([[here.getOverlap(code) for code in rest] for here, *rest in codes], axis=0)
    assert shared == pytest.approx([19, 11, 2, 0.5], rel=0.05, abs=0.5)
    assert np.mean([here.getSum() == 21 for here, *_ in codes]) == pytest.approx(0.8, abs=0.06)


def test_coordinates_have_no_more_bits_than_points():
    counts = [encoded(point, r).getSum() for point, r in (([4, 5], 0), ([4, 5], 1), ([4], 2))]
    assert counts == [1, 9, 5]
    assert (CoordinateEncoder().name, CoordinateEncoder(3, 19).getWidth()) == ("[1000:21]", 19)


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda: GridCellEncoder(200, 0.25, []), AssertionError),
        (lambda: GridCellEncoder(200, 0.25, [3.9]), AssertionError),
        (lambda: GridCellEncoder(200, 1.1, PERIODS), AssertionError),
        (lambda: GridCellEncoder(200, 1, PERIODS).encode((0, 0)), ValueError),
        (lambda: grid_cells().encode((1, 2, 3)), AssertionError),
        (lambda: grid_cells().encode((1, 2), SDR([2, 100])), AssertionError),
        (lambda: encoded([1, 2], 1.0), AssertionError),
        (lambda: encoded([1, 2], np.int64(1)), AssertionError),
        (lambda: encoded([1, 2], 10**6), RuntimeError),
        (lambda: CoordinateEncoder(w=20), ValueError),
        (lambda: CoordinateEncoder(w=-1), ValueError),
        (lambda: CoordinateEncoder(n=126), ValueError),
        (lambda: CoordinateEncoder(n=1000.0), ValueError),
    ],
)
def test_mistakes(mistake, error):
    with pytest.raises(error):
        mistake()
