"""The expected values are htm.core's: 2.1.15 for `anomalyProbability`, and 2.2.0 for `compute`."""

import pytest
from htm.algorithms.anomaly import Anomaly
from htm.algorithms.anomaly_likelihood import AnomalyLikelihood
from htm.bindings.sdr import SDR


def test_one_event_raises_one_alarm():
    model = AnomalyLikelihood()
    scores = [0] * 1010 + [1] * 4 + [0] * 20 + [1] * 3
    found = [model.anomalyProbability(0, score) for score in scores]
    assert found[1010:1014] == pytest.approx([0.99997, 1, 0.999, 0.999], abs=5e-6)
    assert found[-3:] == pytest.approx([0.99997, 1, 0.999], abs=5e-6)
    assert model.computeLogLikelihood(found[-1]) == pytest.approx(0.3)


def computed(scores):
    return list(map(AnomalyLikelihood(1000).compute, scores))


SPIKE, PAIR = [0] * 19 + [1], [0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("history", "scores", "expected"),
    [
        (SPIKE * 150, PAIR, [0.31, 0.04, 0.31, 0.58, 0.31, 0.04]),
        (SPIKE * 300, PAIR, [0.52, 0.05, 0.52, 0.96, 0.51, 0.05]),
        (SPIKE * 1000, PAIR, [0.55, 0.05, 0.54, 0.98, 0.53, 0.05]),
        ([0] * 1000, [1], [0.11]),
        ([0] * 6000, [0.1], [0.11]),
        ([0] * 6000, [1, 1, 0], [1, 1, 1]),
        ([0] * 20_000, [0.1, 0.1], [0.21, 0.40]),
    ],
)
def test_compute_has_the_scale_that_programs_expect(history, scores, expected):
    assert computed(history + scores)[len(history) :] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("repeats", "highest"), [(75, 0.27), (500, 0.39)])
def test_sensitivity_comes_gradually(repeats, highest):
    scores = ([0] * 30 + [0, 0, 1] * 3 + [0]) * repeats
    assert max(computed(scores)[-200:]) == pytest.approx(highest, abs=0.03)


def test_compute_is_zero_until_its_period():
    model = AnomalyLikelihood(period=50)
    assert (model.period, model.mean, model.n_records) == (50, 1, 0)
    assert [model.compute(0.5) == 0 for _ in range(50)] == [True] * 49 + [False]
    assert (model.n_records, model.std**2) == (50, pytest.approx(model.var))
    assert 0.5 < model.mean < 0.75


def test_the_raw_score_wants_equal_dimensions():
    with pytest.raises(ValueError, match="equal dimensions"):
        Anomaly.calculateRawAnomaly(SDR([2, 2]), SDR(4))
