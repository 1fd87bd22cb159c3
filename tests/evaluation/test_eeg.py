import json

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from htmrs import SignalClassifier
from htmrs.evaluation.eeg import bonn, protocol


@pytest.fixture(scope="module")
def levels(tmp_path_factory):
    """A data folder whose sets differ only in level. Z000 has that of S."""
    data = tmp_path_factory.mktemp("data")
    for level, name in enumerate(bonn.SETS):
        (data / "bonn" / name).mkdir(parents=True)
        for i in range(10):
            value = 450 if (name, i) == ("Z", 0) else 100 * level + i
            suffix = "TXT" if name == "N" else "txt"
            (data / "bonn" / name / f"{name}{i:03}.{suffix}").write_text(f"{value}\n" * 4097)
    return data


def test_folds_test_each_segment_once(levels):
    segments = bonn.load(levels)
    folds = segments.folds()
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(50))
    assert all(sorted(segments.sets[test]) == sorted(bonn.SETS) for _, test in folds)
    assert not any(set(train) & set(test) for train, test in folds)


def test_the_command_scores_segments_that_were_left_out(cli, levels, tmp_path, monkeypatch):
    monkeypatch.setattr(protocol, "MODELS", {"nearest": KNeighborsClassifier(1)})
    outcome = cli("evaluate", "eeg", "--data", levels, "--json", "--report", tmp_path / "a.html")
    results = json.loads(outcome.out)["results"]
    assert [(row["accuracy_percent"], row["mistakes"]) for row in results] == [(98, ["Z000"])] * 3
    assert results[0]["confusion"] == [[39, 1], [0, 10]]
    assert "Mistakes: 1" in (tmp_path / "a.html").read_text()


def test_five_sets_within_the_part_that_the_design_saw(data):
    segments = bonn.load(data)
    seen = segments.seen_in_design()
    X, y = segments.signals[seen], segments.sets[seen]
    model = SignalClassifier().fit(X[::2], y[::2])
    # This is a third of the protocol's training segments.
    assert model.score(X[1::2], y[1::2]) > 0.84
