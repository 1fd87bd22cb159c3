import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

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
def test_long_unaligned_signals_of_any_strength(unit):
    (seen, labels), (unseen, truth) = hums(60, 0), hums(60, 1)
    model = SignalClassifier().fit(seen * unit, labels)
    assert all(branch.relative for branch in model.branches_)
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
        ({"branches": []}, "branches is empty"),
        ({"branches": [Branch(field=300)]}, "does not fit in 200 samples"),
        ({"branches": [Branch(field=8, cells=500)]}, "cannot fill 500 cells"),
        ({"branches": [Branch("level", cells=200, groups=1000)]}, "131072 beliefs at most"),
        ({"branches": [Branch("level", weight=0)]}, "weight"),
        ({"branches": "shape"}, "list of htmrs.Branch"),
        ({"branches": [Branch("slope", step=3)]}, "power of two"),
        ({"branches": [Branch("slope"), Branch("level")]}, "only with others that do"),
        ({"branches": [Branch("slope"), Branch("wave", cells=2)]}, "as many cells"),
        ({"branches": [Branch("slope", cells=999, groups=999)]}, "1048576 beliefs"),
        ({"ridge": -1}, "ridge"),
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
    model = SignalClassifier([Branch(field=8, cells=4)], landmarks=8).fit(
        signals[:30], np.arange(30)
    )
    model.partial_fit(signals[30:], np.arange(30, 60))
    assert len(set(model._model.network.top.node.store()[1]["landmark_classes"])) == 60


DESIGNS = ["auto", [Branch(field=8, cells=2), Branch("swing", field=8)]]


def test_the_branches_in_force_give_the_same_model():
    signals, labels = waves(30, 0)
    model = SignalClassifier().fit(signals, labels)
    again = SignalClassifier(model.branches_).fit(signals, labels)
    np.testing.assert_array_equal(again.predict_proba(signals), model.predict_proba(signals))
    with pytest.raises(ValueError, match="takes no field"):
        Branch("slope", field=12)


def test_threads_change_nothing():
    signals, labels, found = *waves(150, 0), []
    for count in (1, 3):
        htmrs.set_num_threads(count)
        with threadpool_limits(count):
            found.append(SignalClassifier(landmarks=64).fit(signals, labels).predict_proba(signals))
    htmrs.set_num_threads(None)
    np.testing.assert_array_equal(*found)


def cut(count, seed):
    signals, labels = waves(count, seed)
    lengths = np.random.default_rng(seed).integers(140, 201, count)
    return [signal[:, :length] for signal, length in zip(signals, lengths, strict=True)], labels


@pytest.mark.parametrize("branches", DESIGNS)
def test_signals_of_unequal_lengths(branches, tmp_path):
    SignalClassifier(branches).fit(*cut(90, 0)).save(tmp_path / "model")
    model, (unseen, truth) = htmrs.load(tmp_path / "model"), cut(60, 1)
    assert model.score(unseen, truth) > 0.95
    padded = np.full((60, 2, 230), np.nan)
    for row, signal in zip(padded, unseen, strict=True):
        row[:, : signal.shape[1]] = signal
    np.testing.assert_array_equal(model.predict_proba(padded), model.predict_proba(unseen))
    np.testing.assert_array_equal(
        model.predict_proba(pd.Series(unseen)), model.predict_proba(unseen)
    )
    assert [part.shape for part in model.explain(unseen[:3])] == [x.shape for x in unseen[:3]]
    assert model.predict([unseen[0][:, :1]]).shape == (1,)


@pytest.mark.parametrize("branches", DESIGNS)
def test_missing_samples(branches):
    (seen, labels), (unseen, truth) = waves(60, 0), waves(60, 1)
    for signals in (seen, unseen):
        signals[np.random.default_rng(0).random(signals.shape) < 0.1] = np.nan
        signals[::7, :, 50:70] = signals[3, 0] = np.nan
    before = unseen.copy()
    model = SignalClassifier(branches).fit(seen, labels)
    assert model.score(unseen, truth) > 0.95
    np.testing.assert_array_equal(unseen, before)
    np.testing.assert_allclose(
        model.predict_proba(unseen[3:4])[0], model.predict_proba(unseen)[3], 1e-5
    )


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        ([np.ones(9), np.ones(0)], "signal 1 is empty"),
        ([np.ones(9), np.full(7, np.nan)], "signal 1 has no samples"),
        ([np.ones(9), [1, np.nan, np.inf]], "no inf"),
        ([np.ones(9), np.ones((2, 9))], r"signal 1 must have shape \(samples\)"),
        ([np.ones((9, 2)), np.ones((7, 2))], "the same channels"),
        ([np.ones(9), ["a", "b"]], "real numbers"),
    ],
)
def test_bad_signals_are_refused(signals, cause):
    with pytest.raises(ValueError, match=cause):
        SignalClassifier().fit(signals, [0, 1])


def blips(count, seed):
    """Noise in two channels. Class 1 has a burst somewhere in the second."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    signals, starts = rng.normal(0, 0.5, (count, 2, 200)), rng.integers(10, 170, count)
    for signal, start in zip(signals[1::2], starts[1::2], strict=True):
        signal[1, start : start + 20] += 3 * np.sin(np.arange(20))
    return signals, labels, starts


@pytest.mark.parametrize("branches", DESIGNS)
def test_explain_finds_the_stretch_that_decided(branches):
    model = SignalClassifier(branches).fit(*blips(80, 0)[:2])
    signals, _, starts = blips(12, 1)
    found = model.explain(signals[1::2])
    assert found.shape == (6, 2, 200)
    for parts, start in zip(found, starts[1::2], strict=True):
        channel, peak = np.unravel_index(parts.argmax(), parts.shape)
        assert channel == 1
        assert start - 2 <= peak < start + 22


def test_a_model_that_ignores_size_explains_alike_at_any_size():
    signals, labels, _ = blips(80, 0)
    model = SignalClassifier([Branch("wave", relative=True)]).fit(signals, labels)
    expected = model.explain(signals[:4])
    for gain in (1e-3, 100):
        found = model.explain(gain * signals[:4])
        np.testing.assert_allclose(found, expected, atol=0.05 * abs(expected).max())


@pytest.mark.parametrize("relative", [False, True])
def test_swapping_all_channels_at_once_is_like_swapping_each(relative):
    rng, labels = np.random.default_rng(0), np.arange(30) % 3
    signals = (rng.normal(size=(30, 4, 90)) + np.sin(np.arange(90) * labels[:, None, None])).astype(
        np.float32
    )
    model = SignalClassifier([Branch("wave", relative=relative)]).fit(signals, labels)
    found = model._model.with_swaps(signals[0], signals[1:6], [3, 1], model.classes_)
    for place, channel in enumerate([3, 1]):
        swapped = np.repeat(signals[:1], 5, axis=0)
        swapped[:, channel] = signals[1:6, channel]
        np.testing.assert_allclose(found[:, place], model.predict_proba(swapped), atol=1e-5)


@pytest.mark.parametrize("samples", [1300, 3000])
def test_examples_can_be_added_to_many_that_are_alike(samples):
    rng, labels = np.random.default_rng(2), np.arange(1300) % 3
    signals = rng.normal(size=(1300, samples))
    signals += np.sin(np.arange(samples) * 0.1 * (1 + labels[:, None]))
    model = SignalClassifier([Branch("shape", field=8, cells=4)]).fit(signals[:280], labels[:280])
    before = model.score(signals[300:], labels[300:])
    for row in range(280, 300):
        model.partial_fit(signals[[row]], labels[[row]])
    assert model.score(signals[300:], labels[300:]) > before - 0.03 > 0.85


def test_probabilities_are_as_sure_as_they_are_right():
    rng, labels = np.random.default_rng(0), np.arange(1300) % 3
    signals = rng.normal(size=(1300, 40)) + 0.5 * np.sin(np.arange(40) / 4 + labels[:, None])
    model = SignalClassifier().fit(signals[:300], labels[:300])
    accuracy = model.score(signals[300:], labels[300:])
    assert 0.6 < accuracy < 0.9
    assert model.predict_proba(signals[300:]).max(axis=1).mean() == pytest.approx(
        accuracy, abs=0.05
    )


def test_the_model_stops_growing(tmp_path):
    model, sizes = SignalClassifier(landmarks=32), []
    for seed in range(4):
        model.partial_fit(*waves(45, seed)).save(tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    # Only the held-out scores grow, up to 1,024 of them.
    assert sizes[-1] < 1.01 * sizes[0]
    assert model.score(*waves(90, 9)) == 1


def test_many_channels_take_little_memory():
    signals = np.random.default_rng(0).standard_normal((240, 800, 32), np.float32)
    tracemalloc.start()
    SignalClassifier().fit(signals, np.arange(240) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def test_a_stored_network_of_motifs_still_classifies():
    model = htmrs.load(Path(__file__).parents[2] / "stored" / "signal-motifs-v1.htmrs")
    assert model.score(*waves(90, 1)) > 0.95
    likeliest = model.predict_proba(1.5 * waves(3, 1)[0]).max(axis=1)
    np.testing.assert_allclose(likeliest, [0.6165, 0.8731, 0.999], atol=5e-3)


def test_noise_in_many_channels_gives_no_confidence():
    seen, unseen = np.random.default_rng(0).normal(size=(2, 60, 100, 64))
    model = SignalClassifier().fit(seen, np.arange(60) % 2)
    assert model.predict_proba(unseen).max(axis=1).mean() < 0.62
