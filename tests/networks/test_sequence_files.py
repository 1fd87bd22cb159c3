import copy
import pickle
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import htmrs
from htmrs import SequenceMemory, _core

STORED = Path(__file__).parents[1] / "stored"
ODD = [None, ("a", (np.int64(1), 2.5)), frozenset({1, "x"}), b"\xff", True, 2**80, "é", -3]


def streaming():
    memory = SequenceMemory(200, horizon=50).learn(ODD, range(1, 9))
    memory.run(np.random.default_rng(0).integers(3, size=500), times=np.arange(500))
    return memory.learn(ODD, range(1, 9))


def saved_and_loaded(memory, folder):
    memory.save(folder / "memory.htmrs")
    return htmrs.load(folder / "memory.htmrs")


@pytest.mark.parametrize(
    "duplicate",
    [saved_and_loaded, lambda m, _: pickle.loads(pickle.dumps(m)), lambda m, _: copy.copy(m)],
    ids=["file", "pickle", "copy"],
)
def test_a_duplicate_resumes_bit_for_bit(duplicate, tmp_path):
    memory = streaming()
    twin = duplicate(memory, tmp_path)
    assert twin.recall(ODD[:2]) == memory.recall(ODD[:2])
    assert twin.recall(ODD[:2]).symbols == ODD
    more = [*np.random.default_rng(1).integers(4, size=3000), "new", *ODD]
    np.testing.assert_array_equal(twin.run(more), memory.run(more))
    assert (twin.symbols, twin.max_states, twin.horizon) == (memory.symbols, 200, 50)


def test_a_symbol_that_no_file_can_hold_is_named_and_still_pickles(tmp_path):
    memory = SequenceMemory().learn([date(2000, 1, 1), "A"])
    with pytest.raises(TypeError, match=r"date\(2000.*pickle"):
        memory.save(tmp_path / "memory.htmrs")
    assert not list(tmp_path.iterdir())
    assert pickle.loads(pickle.dumps(memory)).symbols == memory.symbols


STORE = streaming()._memory.store()


@settings(max_examples=400)
@given(
    st.sampled_from(sorted(STORE[1])),
    st.integers(0, 10**6),
    st.integers(0, 200) | st.sampled_from([-1, 2**24, 0.5, np.nan, 1e30]),
)
def test_altered_contents_are_refused_or_harmless(name, place, value):
    arrays = {key: array.copy() for key, array in STORE[1].items()}
    with np.errstate(all="ignore"):
        arrays[name][place % len(arrays[name])] = np.array(value).astype(arrays[name].dtype)
    memory = SequenceMemory(200)
    with suppress(ValueError):
        memory._memory = _core.SequenceMemory.restore((STORE[0], arrays))
    memory.recall([0, 1, {}, 2], [1, 2, 1])
    assert np.isfinite(memory.run(np.random.default_rng(0).integers(4, size=600))).all()
    assert sum(memory.predict([0, 1], 2).values()) == pytest.approx(1)


def test_stored_files_still_open():
    memory = SequenceMemory.load(STORED / "sequence-memory-v1.htmrs")
    found = memory.recall([None, ("a", (1, 2.5))])
    assert (found.symbols, found.durations) == (ODD, pytest.approx(range(1, 9)))
    assert memory.predict("ABCD")["E"] == pytest.approx(0.9646, abs=1e-4)
    assert memory.step("D") == pytest.approx(0.0128, abs=1e-4)

    network = htmrs.load(STORED / "stream-network-v1.htmrs")
    saw = np.arange(60) / 20 % 1
    assert network.predict([saw, saw[::-1]]).tolist() == ["rises", "falls"]
    assert network.respond(saw).groups.mean(axis=0).max() == pytest.approx(0.8455, abs=1e-3)
