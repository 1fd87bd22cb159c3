import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from htmrs import ecg
from htmrs.baselines import NAMES, NeuralClassifier
from htmrs.baselines.catalogue import suited_to

SIGNAL_NAMES = [name for name in NAMES if name != "cnn2d"]


def quick(name, **parameters):
    return NeuralClassifier(name, **{"epochs": 2, "width": 8} | parameters)


@pytest.mark.parametrize("name", suited_to("eeg"))
def test_a_network_tells_long_signals_apart(name, tones):
    model = NeuralClassifier(name, epochs=20, width=16, batch_size=16, learning_rate=0.02)
    assert model.fit(*tones(48, 2048, 0)).score(*tones(30, 2048, 1)) > 0.95


@pytest.mark.parametrize("schedule", ["one-cycle", "restarts"])
@pytest.mark.parametrize("name", ["cnn1d", "tcn"])
def test_a_network_tells_beats_apart(name, schedule):
    seen, unseen = (ecg.simulate_beats(40, "NLR", random_state=seed) for seed in (1, 2))
    model = NeuralClassifier(name, epochs=8, width=12, batch_size=16, schedule=schedule)
    assert model.fit(seen.windows, seen.labels).score(unseen.windows, unseen.labels) > 0.85


def test_the_2d_cnn_tells_pictures_apart(seen, unseen):
    model = NeuralClassifier("cnn2d", epochs=8, width=8).fit(seen.X, seen.y)
    assert model.score(unseen.X, unseen.y) > 0.9


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_gives_one_model_which_survives_pickling(name, tones):
    X, y = tones(24, 60, 0)
    X, before = X.reshape(24, 2, 30), torch.get_rng_state()
    model = quick(name).fit(X, y)
    assert torch.equal(torch.get_rng_state(), before)
    expected = model.predict_proba(X)
    np.testing.assert_allclose(expected.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(model.predict_proba(X[5:6]), expected[5:6], atol=1e-5)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), expected)
    assert "_measures" in vars(model._front), "pickles of 0.1.0 need this name"
    assert np.array_equal(clone(model).fit(X, y).predict_proba(X), expected)
    assert not np.array_equal(quick(name, random_state=1).fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("shape", [(2, 1), (3, 2, 1100)])
@pytest.mark.parametrize("name", SIGNAL_NAMES)
def test_a_few_flat_signals_give_probabilities(name, shape):
    X = np.full(shape, 7)
    assert np.isfinite(quick(name).fit(X, np.arange(len(X))).predict_proba(X)).all()


def test_it_passes_the_checks_of_scikit_learn():
    check_estimator(quick("sda", epochs=8, batch_size=32, learning_rate=0.1), on_skip=None)


def test_features_beside_the_signal_are_used():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 9))).add_prefix("column ")
    y = X["column 8"] > 0
    model = quick("tcn", epochs=10, batch_size=32, input_shape=(2, 4)).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.9


def test_class_weights_move_the_decisions():
    X, y = np.zeros((100, 4)), np.repeat(["common", "rare"], [80, 20])
    for weights, share in ((None, 0.2), ("balanced", 0.5), ({"rare": 16}, 0.8)):
        model = quick("sda", epochs=30, learning_rate=0.05, class_weight=weights).fit(X, y)
        assert model.predict_proba(X[:1])[0, 1] == pytest.approx(share, abs=0.07)


def test_training_stops_early_on_labels_that_are_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 32)), rng.integers(2, size=60)
    model = quick("lstm", epochs=200, learning_rate=0.1, validation_fraction=0.3, patience=3)
    assert len(model.fit(X, y).loss_curve_) < 100


def test_weight_noise_disturbs_the_loss_and_leaves_no_trace(tones):
    X, y = tones(24, 32, 0)
    calm, noisy = (quick("rnn", learning_rate=1e-12, weight_noise=n).fit(X, y) for n in (0, 1))
    assert noisy.loss_curve_ != pytest.approx(calm.loss_curve_, rel=0.01)
    np.testing.assert_allclose(noisy.predict_proba(X), calm.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"name": "resnet"}, "name must be one of 'cnn2d'"),
        ({"name": "cnn2d"}, "grey pictures"),
        ({"schedule": "cosine"}, "schedule"),
        ({"epochs": 0}, "epochs"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"learning_rate": 1e30, "epochs": 5}, "diverged"),
        ({"validation_fraction": 1}, "below 1"),
        ({"device": "abacus"}, "device"),
        ({"class_weight": {"low": -1}}, "class weights"),
        ({"input_shape": (2, 9)}, "18 columns or more"),
        ({"name": "lstm", "input_shape": (2, 4)}, "8 columns, got"),
    ],
)
def test_bad_parameters_are_refused(parameters, cause, tones):
    with pytest.raises(ValueError, match=cause):
        quick("cnn1d").set_params(**parameters).fit(*tones(6, 16, 0))


def test_bad_input_is_refused_and_loses_nothing(tones):
    X, y = tones(6, 16, 0)
    X = X.reshape(6, 2, 8)
    model = quick("lstm").fit(X, y)
    expected = model.predict_proba(X)
    for inputs, labels, cause in [
        (X * np.nan, y, "NaN"),
        (X[..., None], y, "channels, samples"),
        (X, y[1:], "one label for each"),
        (X, ["a"] * 6, "two classes"),
        (X, [["a", "b"]] * 6, "only dblstm-ctc and transducer"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(inputs, labels)
    with pytest.raises(ValueError, match=r"shaped \(2, 8\), got \(2, 7\)"):
        model.predict(X[..., 1:])
    with pytest.raises(ValueError, match="beyond the scale"):
        quick("lstm").fit(*tones(6, 1024, 0)).predict(tones(1, 1024, 0)[0] * 1e14)
    assert np.array_equal(model.predict_proba(X), expected)
    assert not hasattr(model, "transcribe")
