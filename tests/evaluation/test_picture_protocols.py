"""The protocols' accuracy on real beats, and their tables and pages on simulated ones."""

import json

import numpy as np
import pytest

import htmrs
from htmrs import damage, ecg
from htmrs.evaluation.page import evaluation_page
from htmrs.evaluation.pictures import damaged, learning_curve
from htmrs.evaluation.pictures import protocol as pictures
from htmrs.evaluation.pictures.plots import exhibits


@pytest.fixture(scope="module")
def real(data):
    return pictures.load_beats(data)


@pytest.fixture(scope="module")
def simulated():
    return ecg.simulate_beats(600, "NLR", random_state=0)


def test_a_draw_has_the_stated_sizes_and_no_overlap(simulated):
    split = pictures.split(simulated, draw=0)
    for indices, counts in ((split.train, [100] * 3), (split.test, [300, 360, 200])):
        assert np.unique(simulated.labels[indices], return_counts=True)[1].tolist() == counts
    assert len({*split.train, *split.test}) == 1160


def test_the_command_prints_json_and_writes_its_report(cli, simulated, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "load_beats", lambda data, progress: simulated)
    outcome = cli("evaluate", "pictures", "--draws", 1, "--json", "--report", tmp_path / "r.html")
    first = json.loads(outcome.out)["results"][0]
    assert np.sum(first["confusion"]) == 860
    assert first["accuracy_percent"] == pytest.approx(100 * np.trace(first["confusion"]) / 860)
    assert f"{first['accuracy_percent']:.2f}" in (tmp_path / "r.html").read_text()


def test_curves_rise_with_more_pictures(simulated, monkeypatch):
    monkeypatch.setattr(learning_curve, "SIZES", (6, 60))
    monkeypatch.setattr(learning_curve, "SWEEPS", learning_curve.SWEEPS[:1])
    result = learning_curve.evaluate(simulated, [0])
    few, many = result.tables[0].rows.values()
    assert many["HTM"].accuracy > few["HTM"].accuracy
    assert "taken for" in evaluation_page(result.result(), exhibits(result))


def test_damage_reaches_every_model(simulated):
    rows = damaged.evaluate(simulated, [0]).tables[0].rows
    assert (
        rows["none"]["HTM"].accuracy
        > rows["40% hidden"]["HTM"].accuracy
        > rows["40% hidden"]["no feedback"].accuracy
    )


def test_real_beats_meet_the_targets_and_the_hierarchy_earns_them(real):
    tested, learned = pictures.evaluate(real).tables
    for paper in ("plain", "grid"):
        errors = {model: 100 - tally.accuracy for model, tally in tested.rows[paper].items()}
        assert errors["HTM"] <= min(0.8, 0.75 * errors["top node on pixels"])
        assert learned.rows[paper]["HTM"].accuracy == 100
    # One paper alone gives some forty errors, too few to show a difference of a sixth.
    assert (
        sum(row["HTM"].accuracy - row["random groups"].accuracy for row in tested.rows.values())
        > 0.1
    )


def test_real_beats_are_seen_through_damage(real):
    targets = {(damage.speckle, 0.1): 99.2, (damage.speckle, 0.3): 98.7}
    targets |= {(damage.hide, 0.1): 98.7, (damage.hide, 0.25): 95, (damage.hide, 0.4): 88}
    accuracies = []
    for draw in pictures.DRAWS:
        split, rng = pictures.split(real, draw), np.random.default_rng([draw, 1])
        train, test = real[split.train], real[split.test]
        model = htmrs.ImageClassifier(random_state=draw).fit(
            ecg.draw_beats(train.windows), train.labels
        )
        clean = ecg.draw_beats(test.windows)
        accuracies.append(
            [100 * model.score(spoil(clean, share, rng), test.labels) for spoil, share in targets]
        )
    assert np.all(np.mean(accuracies, axis=0) >= list(targets.values()))
