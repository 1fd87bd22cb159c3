import json
from math import exp

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htmrs.evaluation.streams import nab, taxi

PROFILE = nab.Profile(detection=1, false_alarm=0.11, miss=2)
WINDOWS = [(20, 24), (50, 58)]


def naive_total(alarms):
    """NAB's rules, word for word, for 100 rows."""

    def s(p):
        return -1 if p > 3 else 2 / (1 + exp(5 * p)) - 1

    total = 0
    for first, last in WINDOWS:
        inside = [
            s(-(last - row + 1) / (last - first + 1)) for row in alarms if first <= row <= last
        ]
        total += max(inside) / s(-1) if inside else -PROFILE.miss
    for row in alarms:
        if row >= 15 and not any(first <= row <= last for first, last in WINDOWS):
            past = [s((row - last) / (last - first)) for first, last in WINDOWS if last < row]
            total += PROFILE.false_alarm * (past[-1] if past else -1)
    return total


@given(st.lists(st.integers(0, 6), min_size=100, max_size=100))
def test_the_scorer_matches_trying_every_threshold(levels):
    scores, stream = np.array(levels, float), nab.Stream(None, np.zeros(100), WINDOWS)
    best = max(naive_total(np.flatnonzero(scores >= threshold)) for threshold in range(8))
    assert nab.score([stream], [scores], PROFILE) == pytest.approx(100 * (best + 4) / 6, abs=1e-9)


def test_the_detector_beats_the_record_and_the_scorer_checks_out(data):
    corpus = nab.load(data)
    scores = {
        detector: nab.by_profile(corpus, detector(corpus.streams))
        for detector in (nab.htm, nab.perfect, nab.silent, nab.plain_threshold)
    }
    assert len(corpus.streams) == 58
    assert scores[nab.htm]["standard"] >= 75
    assert list(scores[nab.perfect].values()) == pytest.approx([100] * 3)
    assert list(scores[nab.silent].values()) == [0] * 3
    assert scores[nab.plain_threshold]["standard"] == pytest.approx(50.8, abs=0.05)


def test_each_part_of_the_htm_lowers_the_taxi_error(cli, data):
    errors = json.loads(cli("evaluate", "taxi", "--data", data, "--json").out)["error_percent"]
    assert (
        errors["htmrs"] < errors["without the temporal memory"] < errors["without the pooler too"]
    )
    assert errors["htmrs"] < 8.5
    assert errors["same time last week"] == pytest.approx(12.4, abs=0.1)


def test_taxi_forecasts_use_the_past_alone():
    times = np.datetime64("2024-01-01") + np.arange(400) * np.timedelta64(30, "m")
    values = 1000 + 900 * np.sin(np.arange(400) * np.pi / 24)
    whole = taxi.htm(nab.Stream(times, values, []))
    changed = taxi.htm(nab.Stream(times, np.where(np.arange(400) < 300, values, 5), []))
    assert np.array_equal(whole[:300], changed[:300])


def test_missing_data_is_explained(cli, monkeypatch):
    monkeypatch.delenv("HTMRS_DATA", raising=False)
    assert cli("evaluate", "nab").refused("--data")
