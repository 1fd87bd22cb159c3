import json

import numpy as np
import pytest

from htmrs import SignalClassifier
from htmrs.evaluation.ucr import archive


@pytest.fixture
def folder(tmp_path):
    """A set in each layout. One of the ten test signals has the wrong label."""
    rng, y = np.random.default_rng(0), np.arange(20) % 2
    X = np.sin(np.arange(60) / (2 + 3 * y[:, None])) + rng.normal(0, 0.1, (20, 60))
    y[-1] = 0
    (tmp_path / "ucr" / "Text").mkdir(parents=True)
    np.savez(tmp_path / "ucr/Packed", X_train=X[:10], y_train=y[:10], X_test=X[10:], y_test=y[10:])
    X[::3, 56:] = np.nan
    for part, rows in (("TRAIN", slice(10)), ("TEST", slice(10, 20))):
        np.savetxt(tmp_path / f"ucr/Text/Text_{part}.tsv", np.c_[y, X][rows], delimiter="\t")
    return tmp_path / "ucr"


def test_the_command_scores_each_model_beside_the_peer(cli, folder):
    (folder / "minirocket.csv").write_text("set,accuracy\nPacked,0.8\nText,0.9\nOther,0.1\n")
    found = json.loads(cli("evaluate", "ucr", "--data", folder, "--json").out)
    models = ["HTM", "random groups", "one cell", "top node on samples"]
    expected = dict.fromkeys(models, 90) | {"MiniRocket": 85}
    assert found["mean_accuracy_percent"] == pytest.approx(expected)


def test_a_peer_that_lacks_a_set_is_left_out(cli, folder):
    (folder / "minirocket.csv").write_text("set,accuracy\nPacked,0.8\n")
    assert "MiniRocket" not in cli("evaluate", "ucr", "--data", folder).out


def test_a_broken_set_is_named(folder):
    np.savez(folder / "Packed", X_train=np.zeros(3))
    with pytest.raises(ValueError, match=r"Packed\.npz is not a set"):
        archive.read(folder / "Packed.npz")


def test_half_of_a_training_part_against_the_other(data):
    scores = []
    for name in ("CricketX", "CricketZ", "SwedishLeaf", "WordSynonyms"):
        split = archive.read(archive.files(data)[name])
        X, y = split.X_train, split.y_train
        scores.append(SignalClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]))
    assert np.mean(scores) > 0.8
