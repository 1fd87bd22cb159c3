"""The protocols' accuracy on real beats, and their tables and pages on simulated ones."""

import json

import numpy as np
import pytest

import htmrs
from htmrs import damage, ecg
from htmrs.evaluation.beats.splits import DS1, DS2
from htmrs.evaluation.pictures import clean, damaged, draws, learning_curve


def accuracies(result, table):
    """By condition and by model."""
    rows = {}
    for row in result.measured["results"]:
        if row["table"] == table.title:
            rows.setdefault(row["condition"], {})[row["model"]] = row["accuracy_percent"]
    return rows


@pytest.fixture(scope="module")
def real(data):
    return draws.load_records(data)


@pytest.fixture(scope="module")
def simulated():
    return {"100": ecg.simulate_beats(600, "NLR", random_state=0)}


def test_a_draw_has_the_stated_sizes_and_no_overlap(simulated):
    beats = draws.pooled(simulated)
    split = draws.split(beats, draw=0)
    for indices, counts in ((split.train, [100] * 3), (split.test, [300, 360, 200])):
        assert np.unique(beats.labels[indices], return_counts=True)[1].tolist() == counts
    assert len({*split.train, *split.test}) == 1160


def test_the_command_prints_json_and_writes_its_report(cli, simulated, tmp_path, monkeypatch):
    records = simulated | {"101": ecg.simulate_beats(460, "NLR", random_state=1)}
    monkeypatch.setattr(draws, "load_records", lambda data, progress: records)
    outcome = cli("evaluate", "pictures", "--draws", 1, "--json", "--report", tmp_path / "r.html")
    first = json.loads(outcome.out)["results"][0]
    assert np.sum(first["confusion"]) == 860
    assert first["accuracy_percent"] == pytest.approx(100 * np.trace(first["confusion"]) / 860)
    assert f"{first['accuracy_percent']:.2f}" in (tmp_path / "r.html").read_text()


def test_new_patients_are_tested_on_the_other_half_alone():
    labels = np.repeat(list("NLR"), 30)
    records = {name: ecg.Beats(np.full((90, 1), int(name)), labels) for name in [*DS1, *DS2, "107"]}
    halves = {"DS1": set(map(int, DS1)), "DS2": set(map(int, DS2))}
    ways = {
        way: (set(train.windows.flat), set(test.windows.flat), len(train), len(test))
        for way, train, test in clean.new_patients(records, draw=0)
    }
    assert ways == {
        "DS1 to DS2": (halves["DS1"], halves["DS2"], 300, 860),
        "DS2 to DS1": (halves["DS2"], halves["DS1"], 300, 860),
    }


def test_curves_rise_with_more_pictures(simulated, monkeypatch):
    monkeypatch.setattr(learning_curve, "SIZES", (6, 60))
    monkeypatch.setattr(learning_curve, "SWEEPS", learning_curve.SWEEPS[:1])
    result = learning_curve.evaluate(simulated, [0])
    few, many = accuracies(result, learning_curve.BY_SIZE).values()
    assert many["HTM"] > few["HTM"]
    assert "taken for" in result.as_html()


def test_damage_reaches_every_model(simulated):
    rows = accuracies(damaged.evaluate(simulated, [0]), damaged.TESTED)
    assert rows["none"]["HTM"] > rows["40% hidden"]["HTM"] > rows["40% hidden"]["no feedback"]


def test_real_beats_meet_the_targets_and_the_hierarchy_earns_them(real):
    result = clean.evaluate(real)
    tested, learned = accuracies(result, clean.TESTED), accuracies(result, clean.LEARNED)
    for paper in ("plain", "grid"):
        errors = {model: 100 - accuracy for model, accuracy in tested[paper].items()}
        assert errors["HTM"] <= min(0.8, 0.75 * errors["top node on pixels"])
        assert learned[paper]["HTM"] == 100
    # One paper alone gives some forty errors, too few to show a difference of a sixth.
    assert sum(row["HTM"] - row["random groups"] for row in tested.values()) > 0.1


def test_real_beats_are_seen_through_damage(real):
    targets = {(damage.speckle, 0.1): 99.2, (damage.speckle, 0.3): 98.7}
    targets |= {(damage.hide, 0.1): 98.7, (damage.hide, 0.25): 95, (damage.hide, 0.4): 88}
    by_draw = []
    for draw in draws.DRAWS:
        rng = np.random.default_rng([draw, 1])
        train, test = draws.train_and_test(draws.pooled(real), draw)
        model = htmrs.ImageClassifier(random_state=draw).fit(
            ecg.draw_beats(train.windows), train.labels
        )
        whole = ecg.draw_beats(test.windows)
        by_draw.append(
            [100 * model.score(spoil(whole, share, rng), test.labels) for spoil, share in targets]
        )
    assert np.all(np.mean(by_draw, axis=0) >= list(targets.values()))
