import pickle
from datetime import date, datetime

import numpy as np
import pytest
from htm.bindings import encoders
from htm.bindings.sdr import SDR
from htm.encoders.date import DateEncoder

WEDNESDAY = datetime(2021, 7, 7, 18)
RANGE = {"minimum": 0, "maximum": 10, "activeBits": 3}


def scalar(**settings):
    return encoders.ScalarEncoder(encoders.ScalarEncoderParameters(**settings))


def rdse(**settings):
    return encoders.RDSE(encoders.RDSE_Parameters(**settings))


def bits(encoder, value):
    return encoder.encode(value).sparse.tolist()


@pytest.mark.parametrize("layout", [{"resolution": 1}, {"radius": 3}, {"size": 13}])
def test_the_scalar_layout(layout):
    encoder = scalar(**RANGE, **layout)
    filled = pickle.loads(pickle.dumps(encoder.parameters))
    assert (filled.size, filled.radius, filled.resolution, encoder.dimensions) == (13, 3, 1, [13])
    assert [bits(encoder, value)[0] for value in (0, 0.49, 0.5, 10)] == [0, 0, 1, 10]
    assert bits(encoder, np.nan) == []
    output = SDR(13)
    encoder.encode(10, output)
    assert output.sparse.tolist() == [10, 11, 12]


def test_periodic_clipped_and_category_scalars():
    periodic = scalar(**RANGE, resolution=1, periodic=True)
    assert (periodic.size, bits(periodic, 9), bits(periodic, 10)) == (10, [0, 1, 9], [0, 1, 2])
    assert bits(scalar(**RANGE, resolution=1, clipInput=True), 99) == [10, 11, 12]
    categories = scalar(**RANGE, category=True)
    assert (categories.size, bits(categories, 2)) == (33, [6, 7, 8])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: scalar(),
        lambda: scalar(**RANGE),
        lambda: scalar(**RANGE, size=13, radius=3),
        lambda: scalar(**RANGE, size=3),
        lambda: scalar(**RANGE, size=13, sparsity=0.2),
        lambda: scalar(**RANGE, size=13).encode(10.1),
        lambda: scalar(**RANGE, size=13).encode(1, SDR(12)),
        lambda: scalar(**RANGE, category=True).encode(1.5),
        lambda: scalar(**RANGE, size=13, clipInput=True, periodic=True),
        lambda: scalar(**RANGE, category=True, periodic=True),
        lambda: scalar(**RANGE, category=True, clipInput=True),
        lambda: rdse(size=10, sparsity=0.1, resolution=1),
        lambda: rdse(size=1000, sparsity=0.02, resolution=1).encode(np.inf),
        lambda: DateEncoder(customDays=(3, "Someday")),
    ],
)
def test_mistakes_raise_runtime_errors(mistake):
    with pytest.raises(RuntimeError):
        mistake()


def test_the_rdse_gives_distant_values_their_own_codes():
    encoder = rdse(size=1000, sparsity=0.02, resolution=1, seed=7)
    codes = [encoder.encode(value) for value in (0, 2**32, 2**64, 1e30, -1e30, 1e300)]
    assert max(a.getOverlap(b) for i, a in enumerate(codes) for b in codes[:i]) < 5
    assert encoder.encode(-0.9) != encoder.encode(0.9)
    assert (encoder.parameters.activeBits, encoder.parameters.radius) == (20, 20)
    categories = rdse(size=1000, activeBits=20, category=True, seed=7)
    assert categories.encode(1).getOverlap(categories.encode(2)) < 5


@pytest.mark.parametrize(
    ("field", "moment", "size", "active"),
    [
        ({"season": 5}, WEDNESDAY, 20, range(10, 15)),
        ({"dayOfWeek": 3}, WEDNESDAY, 21, range(7, 10)),
        ({"weekend": 4}, datetime(2021, 7, 9, 18), 8, range(4)),
        ({"weekend": 4}, datetime(2021, 7, 9, 18, 1), 8, range(4, 8)),
        ({"weekend": 4}, datetime(2021, 7, 11, 23), 8, range(4, 8)),
        ({"customDays": (3, ["Wed"])}, WEDNESDAY, 6, range(3, 6)),
        ({"holiday": 4}, datetime(2021, 12, 24, 12), 8, range(2, 6)),
        ({"holiday": 4}, datetime(2021, 12, 25, 12), 8, range(4, 8)),
        ({"holiday": 4}, datetime(2021, 12, 26, 12), 8, [0, 1, 6, 7]),
        ({"timeOfDay": 5}, WEDNESDAY, 30, range(23, 28)),
        ({"timeOfDay": (30, 1)}, WEDNESDAY, 720, range(540, 570)),
        ({"timeOfDay": 5}, None, 30, []),
    ],
)
def test_date_layouts(field, moment, size, active):
    encoder = DateEncoder(**field)
    assert (encoder.size, bits(encoder, moment)) == (size, list(active))


def test_the_bindings_date_encoder_joins_its_fields_in_order():
    parameters = encoders.DateEncoderParameters(season_width=5, dayOfWeek_width=3, weekend_width=4)
    parameters.custom_width, parameters.custom_days = 3, ["Mon, wednesday"]
    parameters.holiday_width, parameters.timeOfDay_width = 4, 5
    runs = [(10, 5), (20 + 6, 3), (41, 4), (49 + 3, 3), (55, 4), (63 + 23, 5)]
    expected = [start + i for start, count in runs for i in range(count)]
    encoder = encoders.DateEncoder(parameters)
    assert bits(encoder, WEDNESDAY) == expected
    assert bits(encoders.DateEncoder(encoder.parameters), WEDNESDAY) == expected


def test_wrong_types():
    with pytest.raises(ValueError, match="expected a datetime"):
        DateEncoder(season=5).encode(date(2021, 1, 1))
    with pytest.raises(TypeError):
        encoders.RDSE_Parameters().size = -1
    with pytest.raises(TypeError):
        scalar(**RANGE, size=13).encode("1")
    for field in (-3, (2.5, 1), "3", (3, "1")):
        with pytest.raises(TypeError):
            DateEncoder(timeOfDay=field)


def test_numpy_arrays_serve_as_values_and_fields():
    encoder = scalar(**RANGE, size=13)
    assert bits(encoder, np.array([10.0])) == [10, 11, 12]
    with pytest.raises(TypeError):
        encoder.encode(np.ones(2))
    assert DateEncoder(timeOfDay=np.array([30, 1])).size == 720


def test_an_encoder_prints_before_it_is_loaded():
    assert str(encoders.RDSE()) == "RDSE()"
