"""What the pooler, the memory and the readouts are for."""

import numpy as np
import pytest

import htmrs
from htmrs.cortical import (
    SDR,
    AnomalyLikelihood,
    Classifier,
    Predictor,
    SpatialPooler,
    TemporalMemory,
    log_likelihood,
)

SYMBOLS = {name: SDR(2048, range(40 * i, 40 * i + 40)) for i, name in enumerate("ABCDEXY")}


def noise(size, count, steps, start=0):
    return [SDR.random(size, count, seed) for seed in range(start, start + steps)]


def teach(memory, *words, times=20):
    for word in words * times:
        memory.reset()
        memory.run([SYMBOLS[letter] for letter in word])
    return memory


def expected_after(memory, word):
    memory.reset()
    memory.run([SYMBOLS[letter] for letter in word], learn=False)
    return "".join(k for k, sdr in SYMBOLS.items() if memory.predicted_columns.overlap(sdr) > 30)


def test_learning_makes_the_pooler_robust_to_noise():
    inputs, pooler = noise(1000, 100, 20), SpatialPooler(1000)

    def kept():
        clean = pooler.run(inputs, learn=False)
        noisy = pooler.run([sdr.with_noise(0.4, 1) for sdr in inputs], learn=False)
        return np.mean(list(map(SDR.overlap, clean, noisy))) / 40

    before = kept()
    pooler.run(inputs * 20)
    assert before < 0.5
    assert kept() > 0.85


def test_boosting_brings_idle_columns_into_use():
    inputs = noise(200, 20, 10) * 50
    plain, boosted = (SpatialPooler(200, 512, boost_strength=s).run(inputs) for s in (0, 30))
    assert SDR.stack(boosted).any(axis=0).sum() > 3 * SDR.stack(plain).any(axis=0).sum()


def test_with_topology_a_patch_activates_the_columns_over_it():
    pooler = SpatialPooler((32, 32), (32, 32), potential_radius=3, global_inhibition=False)
    picture = np.zeros((32, 32))
    picture[5:10, 20:25] = 1
    rows, columns = np.divmod(pooler.step(SDR.from_dense(picture)).active.astype(int), 32)
    assert len(rows) > 0
    assert (abs(rows - 7) <= 5).all()
    assert (abs(columns - 22) <= 5).all()


def test_a_large_pooler_activates_two_percent():
    pooler = SpatialPooler(20_000, 10_000)
    assert [columns.count for columns in pooler.run(noise(20_000, 400, 3))] == [200] * 3


def test_the_pooler_is_the_same_on_any_number_of_threads():
    outputs = []
    for threads in (1, 3, None):
        htmrs.set_num_threads(threads)
        outputs.append(SpatialPooler(1000, seed=5).run(noise(1000, 40, 5)))
    assert outputs[0] == outputs[1] == outputs[2]


def test_dense_rows_and_single_steps_give_the_same_as_a_batch():
    inputs = noise(100, 10, 30)
    stepped = list(map(SpatialPooler(100).step, inputs))
    assert SpatialPooler(100).run(SDR.stack(inputs).astype(float)) == stepped


def test_a_bad_batch_changes_nothing():
    pooler = SpatialPooler(100)
    with pytest.raises(ValueError, match="100 bits, got 99"):
        pooler.run([SDR(100, [1]), SDR(99)])
    assert pooler.steps == 0


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: SpatialPooler(100_000, 50_000), "at most 1073741824 permanences"),
        (lambda: SpatialPooler(10**7, 10**7), "inputs times columns"),
        (lambda: SpatialPooler(10, densty=0.1), "unknown field `densty`"),
        (lambda: SpatialPooler(10, density=np.nan), "finite"),
        (lambda: TemporalMemory(10**7), "at most 33554432 cells"),
        (lambda: TemporalMemory(cells_per_column=-1), "cells_per_column"),
        (lambda: Classifier().learn(SDR(10), 10**9), "must be below"),
    ],
)
def test_bad_settings_name_their_cause(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()


def test_cells_tell_high_order_sequences_apart():
    deep, flat = (
        teach(TemporalMemory(cells_per_column=cells, punishment=0.05), "ABCD", "XBCY", times=40)
        for cells in (8, 1)
    )
    assert [expected_after(deep, word) for word in ("ABC", "XBC", "BC")] == ["D", "Y", "DY"]
    assert expected_after(flat, "ABC") == "DY"


def test_an_unpredicted_column_bursts():
    memory = teach(TemporalMemory(), "AB")
    for letter, anomaly, cells in [("B", 0, 40), ("C", 1, 40 * 32)]:
        expected_after(memory, "A")
        assert memory.step(SYMBOLS[letter]) == anomaly
        assert (memory.active_cells.count, memory.winner_cells.count) == (cells, 40)


@pytest.mark.parametrize(("punishment", "expected"), [(0, "BC"), (0.05, "C")])
def test_punishment_removes_a_prediction_that_no_longer_holds(punishment, expected):
    memory = teach(teach(TemporalMemory(punishment=punishment), "AB"), "AC")
    assert expected_after(memory, "A") == expected


def test_noise_neither_evicts_what_was_learned_nor_grows_without_bound():
    memory = teach(TemporalMemory(cells_per_column=2, max_segments_per_cell=1), "ABCDE")
    memory.run(noise(2048, 40, 3000))
    assert memory.segment_count == 2048 * 2
    assert expected_after(memory, "ABCD") == "E"


def test_external_input_serves_as_context():
    memory, cues = TemporalMemory(external_inputs=2048), {"A": "X", "B": "Y"}
    for letter in "AB" * 6:
        memory.reset()
        memory.set_external(SYMBOLS[cues[letter]])
        memory.step(SYMBOLS[letter])
    memory.reset()
    memory.set_external(SYMBOLS["Y"])
    assert memory.predicted_columns == SYMBOLS["B"]


def test_the_classifier_matches_softmax_regression():
    patterns, classes = noise(50, 8, 60), np.arange(60)[::-1] % 4
    classifier, weights = Classifier(0.3), np.zeros((50, 4))

    def softmax(rows):
        odds = np.exp(rows @ weights)
        return odds / odds.sum(axis=-1, keepdims=True)

    for row, label in zip(SDR.stack(patterns), classes, strict=True):
        weights[row] += 0.3 * (np.eye(4)[label] - softmax(row))
    classifier.learn_many(patterns, classes)
    assert classifier.infer_many(patterns) == pytest.approx(softmax(SDR.stack(patterns)), abs=1e-5)


def test_the_predictor_looks_each_number_of_steps_ahead():
    classes = np.arange(200) % 5
    patterns = [SDR.random(200, 10, seed) for seed in classes]
    probabilities = Predictor([0, 1, 3], 0.1).run(patterns, classes)
    assert np.array_equal(probabilities[-5:].argmax(-1), (classes[-5:, None] + [0, 1, 3]) % 5)
    assert not probabilities[0].any()


def test_likelihood_waits_for_a_baseline_and_then_flags_a_run_of_surprises():
    scores = np.random.default_rng(0).uniform(0, 0.3, 1000)
    scores[100:110] = scores[900:910] = 1
    likelihoods = AnomalyLikelihood().run(scores)
    assert (likelihoods[:388] == 0.5).all()
    assert log_likelihood(likelihoods[:900].max()) < 0.5 < log_likelihood(likelihoods[909])
