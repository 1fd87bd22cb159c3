from collections import deque

import numpy as np
import pytest

from htmrs import SequenceMemory

TUNES = ["ABCDEFGHI", "XYCDEFGZW"]
RHYTHMS = [[1, 1, 2, 1, 1, 2, 4, 1, 3], [2, 2, 1, 3, 1, 1, 1, 2, 2]]


@pytest.fixture(scope="module", params=[5, 200], ids="{} showings".format)
def memory(request):
    memory = SequenceMemory()
    for _ in range(request.param):
        for tune, rhythm in zip(TUNES, RHYTHMS, strict=True):
            memory.learn(tune, rhythm)
    return memory


def test_a_sequence_is_completed_both_ways_from_its_middle(memory):
    found = memory.recall("YCD")
    assert found.symbols == list(TUNES[1])
    assert (found.symbols[found.cue], found.rest) == (list("YCD"), list("EFGZW"))
    assert found.confidence > 0.8


@pytest.mark.parametrize("cue", ["XYC?EFG", "XYCEFG", "XYCD?EFG", "XYCDEF?", "?YCDEFG", "YC?EFG"])
def test_a_symbol_may_be_wrong_missing_or_extra(memory, cue):
    assert next(iter(memory.predict(cue))) == "Z"
    assert "".join(memory.recall(cue).symbols) == TUNES[1]


def test_any_one_slip_in_a_long_shared_middle_is_repaired():
    sequences = [[100 + i, *range(12), 200 + i] for i in range(24)]
    memory = SequenceMemory()
    for sequence in sequences * 50:
        memory.learn(sequence)
    whole = sequences[7]
    for place in range(1, 11):
        for slip in ([], [999], [(place + 5) % 12], [103]):
            cue = [*whole[:place], *slip, *whole[place + 1 : -1]]
            if slip != [103] or place > 1:
                assert memory.recall(cue).symbols == whole, cue


def test_soft_evidence_weighs_the_sequences(memory):
    expected = memory.predict([{"A": 3, "X": 1}, {}, *"CDEFG"])
    assert expected["H"] / expected["Z"] > 1.3
    assert memory.predict(deque([{"A": 3, "X": 1}, {}, *"CDEFG"])) == expected
    if memory.predict("ABCDEFG")["H"] > 0.95:
        assert [expected["H"], expected["Z"]] == pytest.approx([0.75, 0.25], abs=0.03)


def test_weak_evidence_adds_up_in_an_array_of_likelihoods():
    memory = SequenceMemory()
    for sequence in [[0, 1, 2, 3, 4, 5], [5, 3, 1, 4, 2, 0]] * 20:
        memory.learn(sequence)
    assert memory.recall(np.eye(6)[[5, 3, 1, 4]] + 1).symbols == [5, 3, 1, 4, 2, 0]


def test_a_long_cue_and_a_loop():
    memory = SequenceMemory().learn("ABCABD" * 200)
    assert memory.predict("ABCABD" * 20_000 + "ABCAB")["D"] > 0.9
    assert memory.recall("DAB", limit=8).rest == list("CABDABCA")


@pytest.mark.parametrize("tempo", [1, 0.25, 3])
@pytest.mark.parametrize("tune", [0, 1])
def test_it_keeps_time_in_each_context_at_any_tempo(memory, tune, tempo):
    symbols, played = TUNES[tune], np.divide(RHYTHMS[tune], tempo)
    assert memory.time_to_next(symbols[:7]) == pytest.approx(RHYTHMS[tune][6])
    assert memory.time_to_next(symbols[:7], played[:6]) == pytest.approx(played[6], rel=0.01)
    found = memory.recall(symbols[1:4], played[1:4])
    assert found.tempo == pytest.approx(tempo, rel=0.01)
    assert found.durations == pytest.approx(played, rel=0.01)
    assert memory.recall(symbols[:2], tempo=tempo).durations == pytest.approx(played)


def test_rhythm_tells_apart_what_the_symbols_do_not(memory):
    for rhythm, end in zip(RHYTHMS, "HZ", strict=True):
        cue = [{}, {}, *"CDEFG"]
        assert next(iter(memory.predict(cue, durations=np.multiply(rhythm[:7], 0.4)))) == end


def test_a_stream_learns_its_timing_and_follows_a_change_of_tempo():
    memory, random = SequenceMemory(), np.random.default_rng(0)
    durations = np.tile([1, 2, 4], 100) * random.lognormal(0, 0.03, 300)
    memory.run("ABC" * 100, times=np.cumsum(durations) - durations)
    now = durations.sum()
    for symbol, duration in zip("ABCABCAB", [0.5, 1, 2] * 3, strict=False):
        memory.step(symbol, now, learn=False)
        now += duration
    assert memory.time_to_next() == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("showings", [1, 30])
@pytest.mark.parametrize("place", range(6))
def test_a_symbol_of_another_sequence_is_repaired_anywhere_in_a_cue(showings, place):
    sequences, memory = np.arange(200).reshape(20, 10).tolist(), SequenceMemory()
    for sequence in sequences * showings:
        memory.learn(sequence)
    for index, whole in enumerate(sequences):
        cue = whole[1:7]
        cue[place] = sequences[index - 1][index % 10]
        found = memory.recall(cue)
        assert found.symbols[-8:] == whole[2:], cue
        # A cue that opens on the last but one of another sequence may be read as the two in a row.
        assert found.symbols == whole or (place, index % 10) == (0, 8), cue


@pytest.mark.parametrize("slip", ["TOWE", "TWE", "TROOWE"])
def test_a_slip_is_repaired_before_the_cue_could_be_recognised(slip):
    memory = SequenceMemory()
    for word in ["TAB", "TOY", "TIN", "TEA", "TUG", "TWO", "STROWELS"] * 5:
        memory.learn(word)
    assert "".join(memory.recall(slip + "L").symbols) == "STROWELS"


@pytest.mark.parametrize("earlier", [0, 500])
@pytest.mark.parametrize("tune", ["GGGEFFFD", "EEEEEEEGCDE", "ABABABABC", "hello", "XAAAAAB"])
def test_one_showing_is_enough_for_a_sequence_that_repeats_itself(tune, earlier):
    memory = SequenceMemory()
    for other in np.random.default_rng(0).integers(0, 50, (earlier, 12)):
        memory.learn(other)
    assert "".join(memory.learn(tune).recall(tune[:3]).symbols) == tune
