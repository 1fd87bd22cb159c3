from datetime import UTC, date, datetime
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htmrs.cortical import (
    SDR,
    CategoryEncoder,
    Concatenation,
    CoordinateEncoder,
    DateEncoder,
    GridCellEncoder,
    RandomDistributedEncoder,
    ScalarEncoder,
)


@given(st.floats(-5, 5), st.integers(2, 60), st.integers(1, 9), st.booleans())
def test_a_scalar_code_has_the_asked_size_and_count(value, spare, bits, periodic):
    encoder = ScalarEncoder(-5, 5, size=bits + spare, active_bits=bits, periodic=periodic)
    code = encoder.encode(value)
    assert (code.size, code.count) == (bits + spare, bits)


def test_values_out_of_range_are_refused_clipped_or_wrapped():
    with pytest.raises(ValueError, match="from 0 to 10, got 11"):
        ScalarEncoder(0, 10).encode(11)
    clipped, wrapped = (ScalarEncoder(0, 10, clip=True, periodic=p) for p in (False, True))
    assert clipped.encode(np.inf) == clipped.encode(10)
    assert wrapped.encode(-1) == wrapped.encode(9)


@given(st.integers(-(10**12), 10**12), st.integers(0, 21))
def test_distributed_codes_lose_at_most_one_bit_a_step(start, steps):
    encoder = RandomDistributedEncoder(0.5, size=2000)
    near, far = encoder.encode(start / 2), encoder.encode((start + steps) / 2)
    assert near.count == far.count == 21
    assert 21 - steps <= near.overlap(far) <= 25 - steps


@pytest.mark.parametrize(("size", "bits"), [(100, 10), (100, 21), (100, 33), (400, 40)])
def test_neighbouring_distributed_codes_differ_by_one_bit(size, bits):
    codes = RandomDistributedEncoder(1, size=size, active_bits=bits).encode_many(range(-250, 250))
    assert {a.overlap(b) for a, b in pairwise(codes)} == {bits - 1}
    assert len(set(codes)) == 500


def test_encoders_of_several_numbers_take_rows_and_join_others():
    cells, points = GridCellEncoder([5, 7]), CoordinateEncoder(axes=1)
    both = Concatenation(cells, points)
    expected = [SDR.concatenate([cells.encode((1, 2)), points.encode((-3, 4))]), SDR(both.size)]
    assert both.encode_many([[(1, 2), (np.nan, 0)], [(-3, 4), (0, np.nan)]]) == expected
    assert [both.encode(((1, 2), (-3, 4))), both.encode((None, None))] == expected
    with pytest.raises(ValueError, match="expected 2 values"):
        cells.encode((1, 2, 3))
    with pytest.raises(ValueError, match="finite"):
        cells.encode((np.inf, 2))


def test_categories_share_no_bits():
    encoder = CategoryEncoder(["cat", "dog", 3], active_bits=2)
    assert encoder.encode_many(["dog", 3, None]) == [SDR(6, [2, 3]), SDR(6, [4, 5]), SDR(6)]
    with pytest.raises(ValueError, match="'cow' is not one"):
        encoder.encode("cow")


def test_every_spelling_of_a_moment_has_one_code():
    encoder = DateEncoder(season=5, day_of_week=3, time_of_day=5)
    moments = [
        datetime(1961, 7, 7),
        datetime(1961, 7, 7, tzinfo=UTC),
        date(1961, 7, 7),
        np.datetime64("1961-07-07T00", "ns"),
        "1961-07-07 00:00+05:00",
        -267_840_000,
    ]
    assert len({*map(encoder.encode, moments), *encoder.encode_many(moments)}) == 1
    assert encoder.encode(None) == encoder.encode(np.datetime64("NaT")) == SDR(encoder.size)


def test_a_concatenation_encodes_rows_and_columns_alike():
    parts = ScalarEncoder(0, 9), CategoryEncoder("ab"), DateEncoder(time_of_day=5)
    columns = [1.5, np.nan, 9], list("aba"), np.arange(3).astype("datetime64[h]")
    encoder = Concatenation(*parts)
    rows = list(zip(*columns, strict=True))
    expected = [SDR.concatenate(list(map(lambda p, v: p.encode(v), parts, row))) for row in rows]
    assert encoder.encode_many(columns) == list(map(encoder.encode, rows)) == expected


def test_a_date_encoder_takes_one_day_and_an_array_for_a_field():
    encoder = DateEncoder(custom_days=np.array([2, 1]), days="Wed")
    assert encoder.encode("2021-07-07") == SDR(4, [2, 3])
