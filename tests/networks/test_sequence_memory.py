import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from log_loss import SOURCES, chain_losses

from htmrs import SequenceMemory

ORDERINGS = ["in turn", "in blocks", "shuffled"]


def taught(sequences, repeats, ordering="in turn", memory=None):
    showings = list(sequences) * repeats
    if ordering == "in blocks":
        showings = [sequence for sequence in sequences for _ in range(repeats)]
    if ordering == "shuffled":
        random.Random(0).shuffle(showings)
    memory = memory or SequenceMemory()
    for sequence in showings:
        memory.learn(sequence)
    return memory


def sharing(middles, count=48):
    return [(f"in{i}", *middles[i % len(middles)], f"out{i}") for i in range(count)]


FAMILIES = {
    "one middle": sharing(["abcdefghijkl"]),
    "hundreds": sharing(["abcdefghijklmnopqrst"], 200),
    "several middles": sharing(["abcdefghijkl", "lkjihgfedcba", "abcdefmnopqr"]),
    "one symbol over and over": sharing(["a" * 12]),
    "two symbols": sharing(["abbabaabbaab", "abababababab"]),
    "told apart by six bits": [(*f"{i:06b}", *"abcdefghijkl", i) for i in range(64)],
}


@pytest.mark.parametrize("ordering", ORDERINGS)
def test_a_shared_middle_is_split(ordering):
    memory = taught(["ABCDE", "YBCDZ"], 30, ordering)
    assert memory.predict("ABCD")["E"] > 0.9
    assert memory.predict("YBCD")["Z"] > 0.9
    assert memory.predict("BCD")["E"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("ordering", ORDERINGS)
@pytest.mark.parametrize("family", FAMILIES)
def test_dozens_of_sequences_share_long_middles(family, ordering):
    memory = taught(FAMILIES[family], 200, ordering)
    assert min(memory.predict(s[:-1])[s[-1]] for s in FAMILIES[family]) > 0.8


@pytest.mark.parametrize("ordering", ["in blocks", "shuffled"])
def test_they_are_also_told_apart_in_a_stream_without_breaks(ordering):
    sequences, memory = FAMILIES["several middles"], SequenceMemory()
    showings = [sequence for sequence in sequences for _ in range(200)]
    if ordering == "shuffled":
        random.Random(0).shuffle(showings)
    memory.run(symbol for sequence in showings for symbol in sequence)
    assert min(memory.predict(s[:-1])[s[-1]] for s in sequences) > 0.8


def test_they_are_told_apart_when_the_showings_are_noisy_and_the_memory_crowded():
    random, memory = np.random.default_rng(0), SequenceMemory()
    memory.run(random.integers(400, size=200_000))
    sequences = np.array([[100 + i, *range(12), 200 + i] for i in range(36)])
    for sequence in np.tile(sequences, (200, 1)):
        memory.learn(np.where(random.random(14) < 0.01, random.integers(12, size=14), sequence))
    assert min(memory.predict(s[:-1])[s[-1]] for s in sequences) > 0.8


def test_one_showing_is_enough_for_a_sequence_that_shares_nothing():
    memory = SequenceMemory().learn(np.random.default_rng(0).integers(9, size=100_000))
    memory.learn("ABCDEFG")
    assert memory.recall("A").symbols == list("ABCDEFG")
    assert all(memory.predict("ABCDEFG"[:n])["ABCDEFG"[n]] > 0.5 for n in range(1, 7))


def test_a_young_memory_recalls_any_sequence_after_one_showing():
    text = "she sells sea shells by the sea shore, and the shells she sells are surely sea shells."
    assert "".join(SequenceMemory().learn(text).recall().symbols) == text


def test_probabilities_follow_frequencies_one_or_several_steps_ahead():
    memory = taught(["ABCD", "ABCD", "ABCD", "AXYZ"], 100, "shuffled")
    for steps, (usual, rare) in enumerate(["BX", "CY", "DZ"], 1):
        expected = memory.predict("A", steps)
        assert list(expected)[:2] == [usual, rare]
        assert [expected[usual], expected[rare]] == pytest.approx([0.75, 0.25], abs=0.02)
        assert sum(expected.values()) == pytest.approx(1)
    assert memory.predict("")["A"] > 0.9


@given(st.lists(st.integers(0, 3), max_size=200), st.integers(8, 100))
def test_steps_a_run_and_predictions_agree(symbols, cap):
    stepped, surprises = SequenceMemory(cap), []
    for symbol in symbols:
        expected, full = stepped.predict(), stepped.n_states + 2 > cap
        surprises.append(stepped.step(symbol))
        if symbol in expected and not full:
            # The surprise also leaves room for symbols that are not known yet.
            assert 0.5 * expected[symbol] < 2 ** -surprises[-1] <= 1.0001 * expected[symbol]
    assert SequenceMemory(cap).run(np.array(symbols, int)).tolist() == surprises


def test_surprise_marks_the_wrong_symbol_and_learns_nothing():
    memory = taught(["ABCDEFGH"], 30)
    states, surprises = memory.n_states, memory.surprise("ABC?EFGH")
    assert surprises[3] > 10
    assert surprises[[0, 1, 2, 5, 6, 7]].max() < 0.2
    np.testing.assert_array_equal(memory.run("ABC?EFGH", learn=False), surprises)
    assert (memory.n_states, memory.symbols) == (states, list("ABCDEFGH"))


@pytest.mark.parametrize("cap", [8, 500, 20_000])
@pytest.mark.parametrize("symbols", [2, 50, 10**9])
def test_an_endless_stream_stays_within_the_cap(cap, symbols):
    memory = SequenceMemory(cap)
    for stretch in np.random.default_rng(0).integers(symbols, size=(40, 2_000)):
        assert np.isfinite(memory.run(stretch)).all()
        assert memory.n_states <= cap


@pytest.mark.parametrize("cap", [300, 250_000])
def test_a_stream_is_learned_anew_after_noise_and_each_change(cap):
    random, memory = np.random.default_rng(0), SequenceMemory(cap)
    memory.run(random.integers(8, size=300_000))
    for _ in range(5):
        surprises = memory.run(np.tile(random.integers(8, size=30), 300))
        assert surprises[-300:].mean() < 0.1


def test_what_is_well_learned_outlasts_a_burst_of_noise_but_not_an_age():
    memory = taught(["ABCDE", "YBCDZ"], 200, memory=SequenceMemory(300))
    memory.run(np.arange(300))
    assert memory.predict("ABCD")["E"] > 0.9
    for symbol in range(20_000):
        memory.step(str(symbol))
    assert "E" not in memory.symbols
    assert len(memory._symbols) <= 601


def test_a_short_horizon_follows_a_change():
    memory = taught(["AB", "AC"], 200, "in blocks", SequenceMemory(horizon=20))
    assert memory.predict("A")["C"] > 0.9


def test_a_loop_takes_no_more_states_as_it_goes_on():
    memory = SequenceMemory()
    memory.run("ABCABD" * 1000)
    states = memory.n_states
    memory.run("ABCABD" * 10_000)
    assert memory.n_states == states < 100


@pytest.mark.parametrize("source", SOURCES)
def test_its_log_loss_beats_every_fixed_order(source):
    symbols = SOURCES[source](60_000, 0)
    loss = SequenceMemory().learn(symbols[:30_000]).surprise(symbols[30_000:]).mean()
    assert loss < min(chain_losses(symbols, 30_000).values())


def test_doubting_a_clean_cue_costs_almost_nothing():
    symbols = SOURCES["tree of depth 5, 4 symbols"](31_000, 0)
    memory = SequenceMemory().learn(symbols[:30_000])
    doubted = [memory.predict(symbols[i - 12 : i])[symbols[i]] for i in range(30_012, 31_000)]
    assert -np.log2(doubted).mean() < memory.surprise(symbols[30_000:])[12:].mean() + 0.002


def test_the_chains_that_it_competes_with_are_sound():
    coin = np.random.default_rng(0).integers(2, size=20_000)
    assert chain_losses(coin, 10_000) == pytest.approx(dict.fromkeys(range(1, 6), 1), abs=0.01)
    losses = chain_losses(np.tile([0, 0, 1, 1], 500), 1000)
    assert [losses[1], losses[2]] == pytest.approx([1, 0], abs=0.01)


@pytest.mark.parametrize(
    "symbols",
    [
        [(1, "a"), None, frozenset({2}), b"x", 2.5, object(), float("inf")],
        [-(2**63), 2**63 - 1, 2**100, -1, "-1"],
        np.array([2**64 - 1, 0, 2**63], np.uint64),
        np.array([-(2**63), 7, -(2**62) - 1]),
        np.arange(12, dtype=">i2")[::-2],
        np.array(["do", "re", "mi"]),
        np.array(["2020-01-01", "2021-01-01", "2022-01-01"], "M8[ns]"),
        b"bytes",
    ],
    ids=range(8),
)
def test_any_hashable_is_a_symbol(symbols):
    memory = SequenceMemory().learn(symbols)
    assert memory.recall(list(symbols)[:1]).symbols == list(symbols)
    assert next(iter(memory.predict(symbols[:-1]))) == symbols[-1]


def test_equal_symbols_are_one():
    memory = SequenceMemory().learn(np.array([1, 2], np.uint8)).learn([True, 2.0])
    memory.step(np.int64(1))
    assert memory.symbols == [1, 2]


def test_nothing_learned_and_nothing_given():
    memory = SequenceMemory().learn("").learn(np.array([]))
    assert memory.predict() == memory.predict("AB", 3) == memory.predict([{}]) == {}
    assert memory.recall().symbols == memory.run([]).tolist() == memory.surprise("").tolist() == []
    assert memory.time_to_next("A") is None
    assert memory.learn("AB").predict("??").keys() == {"A", "B"}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda memory: memory.learn([["A"], ["B"]]), "hashable"),
        (lambda memory: memory.learn({"A", "B"}), "sequence of symbols"),
        (lambda memory: memory.learn(5), "sequence of symbols"),
        (lambda memory: memory.learn(np.zeros((2, 2), int)), "one axis"),
        (lambda memory: memory.learn([1.0, float("nan")]), "NaN"),
        (lambda memory: memory.learn("ABC", [1]), "a duration for each"),
        (lambda memory: memory.learn("ABC", [1, 0, 1]), "positive"),
        (lambda memory: memory.run("ABC", [1, 3, 2]), "increase"),
        (lambda memory: memory.step("A", float("inf")), "finite"),
        (lambda memory: memory.predict("A", 0), "steps"),
        (lambda memory: memory.predict([{"A": -1}]), "not negative"),
        (lambda memory: memory.predict(durations=[1]), "need a cue"),
        (lambda memory: memory.recall("A", [1, 1]), "at most 1 durations"),
        (lambda memory: memory.recall("A", tempo=0), "tempo"),
        (lambda memory: SequenceMemory(max_states=3), "max_states"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, cause):
    memory = SequenceMemory().learn("XY")
    with pytest.raises((ValueError, TypeError), match=cause):
        call(memory)
    assert memory.symbols == ["X", "Y"]


def test_surprise_is_that_of_a_new_stream_that_learns_nothing():
    symbols = np.random.default_rng(0).integers(-20, 20, 9000) ** 2 // 9
    memory = SequenceMemory().learn(symbols[:4000] % 30)
    np.testing.assert_array_equal(memory.surprise(symbols), memory.run(symbols, learn=False))
