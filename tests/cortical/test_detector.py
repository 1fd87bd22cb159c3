import copy

import numpy as np
import pytest

from htmrs.cortical import AnomalyDetector

ROWS = np.arange(3000)
TIMES = np.datetime64("2024-01-01") + ROWS * np.timedelta64(15, "m")


def daily(seed=0):
    return 50 + 20 * np.sin(ROWS * np.pi / 48) + np.random.default_rng(seed).normal(0, 1, 3000)


def alarms(values, *extent, times=TIMES):
    return np.flatnonzero(AnomalyDetector(*extent).run(times, values) >= 0.5)


@pytest.mark.parametrize("extent", [(), (0, 100), (45, 55), (0, None)])
@pytest.mark.parametrize(
    ("rows", "value"),
    [(slice(2520, 2521), 95), (slice(2520, 2521), 30), (slice(2510, 2700), 68)],
    ids=["spike", "a night's value by day", "stuck"],
)
def test_an_anomaly_is_found_with_or_without_the_range(extent, rows, value):
    values = daily()
    values[rows] = value
    found = alarms(values, *extent)
    assert ((found >= rows.start) & (found < rows.stop)).any()
    assert (found < rows.start).sum() <= 1


def test_a_broken_order_is_found_without_timestamps():
    values = ROWS % 20.0
    values[2503] = 15
    assert alarms(values, times=None)[0] == 2503


def test_scores_depend_on_the_past_alone_and_not_on_units():
    values = daily()
    values[[700, 2000]] = 99, 400
    scores = AnomalyDetector().run(TIMES, values)
    stepped = list(map(AnomalyDetector().step, TIMES[:1500], values))
    assert np.array_equal(stepped, scores[:1500])
    assert np.array_equal(AnomalyDetector().run(TIMES, values / 2**40), scores)
    assert scores.min() == 0
    assert 0.5 < scores[700] <= scores.max() <= 1


def test_missing_values_change_nothing():
    values = daily()
    gappy = AnomalyDetector().run(np.repeat(TIMES, 2), np.c_[values, values * np.nan].ravel())
    assert np.array_equal(gappy[::2], AnomalyDetector().run(TIMES, values))
    assert not gappy[1::2].any()


def test_a_constant_stream_is_silent_until_it_moves():
    assert alarms(np.where(ROWS == 2000, 7.001, 7.0)).tolist() == [2000]


def test_a_glitch_is_forgotten_and_memory_stays_bounded():
    values = daily()
    values[[200, 2900]] = 1e12, 95
    detector = AnomalyDetector(history=1000)
    assert detector.run(TIMES, values)[2900] > 0.5
    assert len(detector._contents()[1]["values"]) < 2000


def test_a_bad_row_is_refused_before_any_is_learned():
    detector = AnomalyDetector()
    with pytest.raises(ValueError, match="got inf"):
        detector.run(TIMES[:2], [1, np.inf])
    assert not len(detector._contents()[1]["values"])


@pytest.mark.parametrize("extent", [(), (0, 100)])
@pytest.mark.parametrize("sentinel", [9999, -999, 3.4e38])
@pytest.mark.parametrize(
    "rows",
    [[0], [40], [1000], slice(1000, 1300), slice(200, 2000, 70)],
    ids=["first", "early", "lone", "a run", "recurring"],
)
def test_a_sentinel_hides_no_later_anomaly(extent, sentinel, rows):
    values = daily()
    values[rows] = sentinel
    values[[2300, 2700]] = 150, 5
    found = set(alarms(values, *extent))
    assert {2300, 2700} | ({1000} if rows == [1000] else set()) <= found


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [([], [2000]), ([0], [2000]), ([20], [2000]), ([400], [400, 2001]), ([400, 900], [400, 2001])],
)
def test_an_outage_is_reported_even_after_lone_sentinels(earlier, expected):
    values = 1000 + np.random.default_rng(0).normal(0, 10, 3000)
    values[earlier] = values[2000:2300] = 0
    assert [row for row in alarms(values) if values[row] == 0] == expected


def test_a_detector_that_has_met_a_sentinel_resumes_exactly():
    values = daily()
    values[[500, 990, 1500]] = 9999
    first = AnomalyDetector()
    first.run(TIMES[:1000], values[:1000])
    resumed = copy.deepcopy(first).run_in_detail(TIMES[1000:], values[1000:])
    assert np.array_equal(resumed, first.run_in_detail(TIMES[1000:], values[1000:]))
