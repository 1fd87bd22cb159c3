import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import htmrs
from htmrs import Level, StreamNetwork, _core

PHRASES = {"up": [0, 1, 2, 3, 4], "down": [5, 1, 2, 3, 6]}


def played(phrase, random, noise=0.05):
    """Each note sounds on a channel of its own, for two to four samples."""
    notes = np.repeat(PHRASES[phrase], random.integers(2, 5, 5))
    return np.eye(7)[notes] + random.normal(0, noise, (len(notes), 7))


def waves(count, seed):
    """Saws that rise slowly or fall slowly, of different lengths."""
    random, y = np.random.default_rng(seed), np.array(["rises", "falls"] * count)
    saws = [(np.arange(random.integers(80, 160)) / 20 + random.random()) % 1 for _ in y]
    X = [saw[:: 1 if label == "rises" else -1] for saw, label in zip(saws, y, strict=True)]
    return [saw + random.normal(0, 0.05, len(saw)) for saw in X], y


def phrase_network(order, groups=2):
    random = np.random.default_rng(0)
    level = Level(1, max_distance=0.7, groups=groups, rule="sum", order=order)
    return StreamNetwork([level]).fit([played(phrase, random) for phrase in [*PHRASES] * 30])


@pytest.fixture(scope="module")
def stacked():
    levels = [Level(4, 2, order="variable"), Level(3, 2, order=1)]
    return StreamNetwork(levels, landmarks=64).fit(*waves(10, 0))


def test_a_group_of_split_states_is_a_sequence_and_a_group_of_coincidences_is_not():
    def winners(network, phrase):
        notes = played(phrase, np.random.default_rng(1))
        return set(network.respond(notes).groups.argmax(axis=1).tolist())

    split = phrase_network("variable")
    assert split.levels_ == [(7, 10, 2)]
    assert sorted([winners(split, "up"), winners(split, "down")], key=min) == [{0}, {1}]
    for order in (0, 1):
        plain = phrase_network(order)
        assert plain.levels_ == [(7, 7, 2)]
        assert winners(plain, "up") & winners(plain, "down")


def test_the_prediction_settles_a_sample_that_could_be_either():
    def belief_in_the_true_end(order, phrase):
        network, notes = phrase_network(order, groups=10), np.eye(7)[PHRASES[phrase]].repeat(3, 0)
        true_end = network.respond(notes).groups[-1].argmax()
        notes[-3:] = (np.eye(7)[4] + np.eye(7)[6]) / 2
        return network.respond(notes).groups[-2, true_end]

    assert all(belief_in_the_true_end("variable", phrase) > 0.75 for phrase in PHRASES)
    # A first-order chain gives both phrases the same answer.
    assert sum(belief_in_the_true_end(1, phrase) for phrase in PHRASES) == pytest.approx(1, 0.01)


def test_a_sample_at_a_time_equals_the_batch(stacked):
    recording = waves(1, 1)[0][0]
    stream, other, batch = stacked.stream(), stacked.stream(), stacked.respond(recording)
    steps = []
    for sample in recording:
        steps.append(stream.step(sample))
        other.step(-sample)
    np.testing.assert_array_equal([step.groups for step in steps], batch.groups)
    np.testing.assert_array_equal([step.probabilities for step in steps], batch.probabilities)
    np.testing.assert_allclose(batch.groups.sum(axis=1), 1, rtol=1e-5)
    assert (batch.probabilities[:7] == 0.5).all()
    assert (batch.probabilities[7] != 0.5).all()


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e3, 1e6)])
def test_it_classifies_with_no_arguments_in_any_unit(scale, offset):
    (X, y), (unseen, truth) = waves(10, 0), waves(10, 1)
    network = StreamNetwork().fit([scale * x + offset for x in X], y)
    assert network.score([scale * x + offset for x in unseen], truth) == 1


def test_a_relative_network_ignores_offsets():
    (X, y), (unseen, truth) = waves(10, 0), waves(10, 1)
    assert StreamNetwork(relative=True).fit(X, y).score([x + 50 for x in unseen], truth) == 1


def test_flat_recordings_give_even_answers():
    network = StreamNetwork(relative=True).fit(np.ones((2, 20, 3)), [0, 1])
    np.testing.assert_allclose(network.predict_proba(np.ones((1, 9, 3))), [[0.5, 0.5]], atol=0.01)


def test_it_saves_and_pickles_and_is_the_same_on_any_threads(stacked, tmp_path):
    X, y = waves(10, 0)
    stacked.save(tmp_path / "network")
    htmrs.set_num_threads(3)
    again = StreamNetwork(stacked.levels, landmarks=64).fit(X, y)
    htmrs.set_num_threads(None)
    for twin in (htmrs.load(tmp_path / "network"), pickle.loads(pickle.dumps(stacked)), again):
        np.testing.assert_array_equal(twin.predict_proba(X), stacked.predict_proba(X))
        assert (twin.levels, twin.classes_.tolist()) == (stacked.levels, ["falls", "rises"])
    phrase_network(1).save(tmp_path / "unlabelled")
    assert htmrs.load(tmp_path / "unlabelled").stream().step(np.eye(7)[0]).probabilities.size == 0


@pytest.mark.parametrize("noise", [0, 0.001, 0.01])
@pytest.mark.parametrize("count", [2, 3, 6])
def test_steady_streams_are_told_apart(count, noise):
    random, y = np.random.default_rng(0), np.arange(count)
    seen, unseen = y[:, None] + random.normal(0, noise, (2, count, 200))
    assert StreamNetwork().fit(seen, y).score(unseen, y) == 1


@settings(max_examples=150)
@given(st.data(), st.integers(0, 10**6), st.sampled_from([0, 1, 7, 500, -1, np.nan, 3e38]))
def test_altered_contents_are_refused_or_harmless(stacked, data, place, value):
    values, arrays = stacked._learned.levels.store()
    array = arrays[data.draw(st.sampled_from(sorted(arrays)))]
    with np.errstate(all="ignore"):
        array[place % len(array)] = np.array(value).astype(array.dtype)
    try:
        levels = _core.StreamLevels.restore((values, arrays))
    except ValueError:
        return
    assert np.isfinite(_core.Stream(levels, None).run(np.ones((20, 1), np.float32))[0]).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda network: network.predict([np.zeros(7)]), "need 8 samples"),
        (lambda network: network.stream().step([1, 2]), "expected 1 channels"),
        (lambda network: network.stream().step(np.nan), "finite"),
        (lambda network: network.respond(np.zeros((2, 2, 2))), "samples, channels"),
        (lambda _: StreamNetwork().fit([]), "no recordings"),
        (lambda _: StreamNetwork().fit(np.arange(90.0)), "put it in a list"),
        (lambda _: StreamNetwork([]).fit([np.zeros(9)]), "levels"),
        (lambda _: StreamNetwork().fit([np.zeros((9, 1)), np.zeros((9, 2))]), "channels"),
        (lambda _: StreamNetwork().fit(np.zeros((2, 9)), [1]), "one label for each"),
        (lambda _: StreamNetwork([Level((2, 3))]).fit([np.zeros(9)]), "single numbers"),
        (lambda _: StreamNetwork().respond([1]), "not fitted"),
        (lambda _: phrase_network(0).predict([np.eye(7)]), "without labels"),
        (lambda _: Level(2, order=2), "order"),
        (lambda _: htmrs.Network([Level(2, order=1)]).fit([np.eye(8)] * 2), "StreamNetwork"),
    ],
)
def test_bad_input_is_refused(stacked, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(stacked)
