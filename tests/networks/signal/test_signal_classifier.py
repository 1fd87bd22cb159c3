from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.utils.estimator_checks import parametrize_with_checks

import htmrs
from htmrs import Branch, SignalClassifier

TIME = np.arange(200)


def waves(count, seed, kinds=("sine", "square", "loud")):
    """Waves of any phase in the second of two channels. A loud one differs only in amplitude."""
    rng = np.random.default_rng(seed)
    labels = np.resize(kinds, count)
    sines = np.sin(rng.uniform(0.2, 0.4, (count, 1)) * TIME + rng.uniform(0, 7, (count, 1)))
    signals = rng.normal(0, 0.1, (count, 2, len(TIME)))
    signals[:, 1] += np.where(labels[:, None] == "square", 0.7 * np.sign(sines), sines)
    signals[labels == "loud"] *= 2
    return signals, labels


def hums(count, seed):
    """Long noise of any strength, in three kinds whose pitches differ a little."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 3
    noises = rng.normal(size=(count, 2048)) * rng.uniform(0.5, 2, (count, 1))
    poles = [[1, -1.8 * np.cos(0.3 + 0.06 * label), 0.81] for label in labels]
    return np.array([lfilter([1], *pair) for pair in zip(poles, noises, strict=True)]), labels


@parametrize_with_checks([SignalClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
def test_shape_and_amplitude_count_in_any_unit(unit):
    (seen, labels), (unseen, truth) = waves(60, 0), waves(90, 1)
    model = SignalClassifier().fit(seen * unit, labels)
    assert model.score(unseen * unit, truth) == 1
    np.testing.assert_allclose(np.linalg.norm(model.transform(unseen * unit), axis=1), 1, 1e-4)


def test_timing_counts_where_it_is_all_that_differs():
    rng, labels = np.random.default_rng(0), np.arange(80) % 2
    bumps = np.exp(-(((TIME - 80 - 30 * labels[:, None]) / 4) ** 2)) + rng.normal(0, 0.1, (80, 200))
    assert SignalClassifier().fit(bumps[:40], labels[:40]).score(bumps[40:], labels[40:]) == 1


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_long_unaligned_signals_are_pooled_over_all_time(unit):
    (seen, labels), (unseen, truth) = hums(60, 0), hums(60, 1)
    model = SignalClassifier().fit(seen * unit, labels)
    assert all(branch.cells == 1 and branch.contrast for branch in model.branches_)
    assert model.score(unseen * unit, truth) > 0.95


def test_timing_counts_in_long_signals_too():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    bumps = np.exp(-(((np.arange(2048) - 700 - 300 * labels[:, None]) / 60) ** 2))
    signals = bumps + rng.normal(0, 0.5, bumps.shape)
    assert SignalClassifier().fit(signals[:30], labels[:30]).score(signals[30:], labels[30:]) == 1


def responses(count, seed, channels=32):
    """Slow noise in every channel. Classes 1 and 2 each add a bump to a channel of their own."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 3
    signals = lfilter([0.5], [1, -0.85], rng.normal(size=(count, channels, len(TIME))))
    for label, channel in ((1, 2), (2, 5)):
        signals[labels == label, channel] += 3 * np.exp(-(((TIME - 80) / 12) ** 2))
    return signals, labels


def test_channels_that_say_nothing_do_not_drown_those_that_do(tmp_path):
    (seen, labels), (unseen, truth) = responses(90, 0), responses(150, 1)
    model = SignalClassifier().fit(seen, labels)
    assert model.channels_ == [2, 5]
    assert model.score(unseen, truth) > 0.85
    assert SignalClassifier(drop_channels=False).fit(seen, labels).score(unseen, truth) < 0.8

    model.save(tmp_path / "model.htmrs")
    loaded = htmrs.load(tmp_path / "model.htmrs")
    np.testing.assert_array_equal(loaded.predict_proba(unseen), model.predict_proba(unseen))
    np.savetxt(tmp_path / "one.txt", unseen[1].T)
    verdict = htmrs.signals.Marker.load(tmp_path / "model.htmrs").classify(tmp_path / "one.txt")
    assert verdict.probability == pytest.approx(model.predict_proba(unseen[1:2]).max(), abs=1e-3)


def test_channels_stay_if_none_tells_or_more_classes_may_come():
    signals, labels = responses(60, 0, channels=8)
    assert len(SignalClassifier().partial_fit(signals, labels).channels_) == 8
    assert len(SignalClassifier().fit(signals, np.arange(60) % 2).channels_) == 8


def test_partial_fit_adds_a_class_and_keeps_the_others():
    model = SignalClassifier().partial_fit(*waves(40, 0, ["sine", "square"]), classes=["never"])
    model.partial_fit(*waves(20, 2, ["loud"]))
    assert model.classes_.tolist() == ["loud", "never", "sine", "square"]
    unseen, truth = waves(90, 1)
    assert model.score(unseen, truth) > 0.95
    assert not model.predict_proba(unseen)[:, 1].any()


@pytest.mark.parametrize(
    "branches", ["auto", [Branch(field=8, mixed=True, slope=True), Branch("level", contrast=True)]]
)
def test_a_saved_classifier_is_the_same_and_goes_on_learning(tmp_path, branches):
    signals, labels = waves(30, 0)
    model = SignalClassifier(branches).fit(signals, labels)
    model.save(tmp_path / "waves.htmrs")
    loaded = htmrs.load(tmp_path / "waves.htmrs")
    assert loaded.get_params() == model.get_params()
    for own in (model, loaded):
        own.partial_fit(*waves(9, 1))
    np.testing.assert_array_equal(loaded.predict_proba(signals), model.predict_proba(signals))


def test_a_stored_classifier_still_classifies():
    model = htmrs.load(Path(__file__).parents[2] / "stored" / "signals-v1.htmrs")
    assert model.score(*waves(90, 1)) > 0.95


def test_a_stored_classifier_still_looks_at_its_own_channel():
    model = htmrs.load(Path(__file__).parents[2] / "stored" / "signals-one-channel-v1.htmrs")
    signals, labels = waves(90, 1, ["sine", "square"])
    signals[:, 0] *= 100
    assert model.channels_ == [1]
    assert model.score(signals, labels) > 0.95


def test_a_failed_fit_leaves_the_classifier_as_it_was():
    signals, labels = waves(30, 0)
    model = SignalClassifier().fit(signals, labels)
    with pytest.raises(ValueError, match="one label for each"):
        model.fit(signals[:, 0], labels[1:])
    assert model.score(signals, labels) == 1
    with pytest.raises(ValueError, match=r"shaped \(2, 200\), got \(2, 100\)"):
        model.predict(signals[..., :100])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"branches": []}, "no signals|1 to 64 branches"),
        ({"branches": [Branch(field=300)]}, "does not fit in 200 samples"),
        ({"branches": [Branch(field=8, cells=500)]}, "cannot fill 500 cells"),
        ({"branches": [Branch("level", cells=200, groups=1000)]}, "131072 beliefs at most"),
        ({"branches": [Branch("level", weight=0)]}, "weight"),
        ({"branches": "shape"}, "list of htmrs.Branch"),
        ({"cells": 0}, "cells"),
        ({"landmarks": 10**6}, "landmarks"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        SignalClassifier(**options).fit(*waves(6, 0))


def test_a_saved_classifier_knows_its_columns_and_names_its_beliefs(tmp_path):
    values = np.random.default_rng(0).normal(size=(20, 16))
    table = pd.DataFrame(values, range(5, 25)).add_prefix("t")
    SignalClassifier().fit(table, np.arange(20) % 2).save(tmp_path / "model")
    model = htmrs.load(tmp_path / "model")
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.iloc[:, ::-1])
    beliefs = model.set_output(transform="pandas").transform(table)
    assert beliefs.index.equals(table.index)
    assert beliefs.columns.tolist() == model.get_feature_names_out().tolist()


def test_every_class_gets_a_landmark():
    signals = np.random.default_rng(0).normal(size=(60, 32))
    model = SignalClassifier(landmarks=8, cells=4).fit(signals[:30], np.arange(30))
    model.partial_fit(signals[30:], np.arange(30, 60))
    assert len(set(model._model.top.node.store()[1]["landmark_classes"])) == 60
