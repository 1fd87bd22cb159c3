import subprocess
import sys

import numpy as np
import pytest

from htmrs.cortical import SDR, Hierarchy, Region, run_streams

SYMBOLS = {name: SDR.random(400, 20, seed) for seed, name in enumerate("ABCXY12")}


def region(seed=0):
    return Region(400, 1024, pooler={"density": 0.04, "seed": seed}, memory={"cells_per_column": 8})


def present(hierarchy, word, cue, learn=True):
    hierarchy.reset()
    return hierarchy.run([SYMBOLS[c] for c in word], [SYMBOLS[cue]] * len(word), learn=learn)


def surprise_at_each_ending(feedback):
    """After ABC comes X or Y, and only the other sensor's cue says which."""
    hierarchy = Hierarchy([region(1), region(2)], feedback=feedback)
    for word, cue in [("ABCX", "1"), ("ABCY", "2")] * 30:
        present(hierarchy, word, cue)
    return np.array(
        [[present(hierarchy, f"ABC{end}", cue, False)[-1, 0] for end in "XY"] for cue in "12"]
    )


def test_feedback_resolves_a_sequence_that_one_region_finds_ambiguous():
    assert (surprise_at_each_ending(feedback=False) == 0).all()
    resolved = surprise_at_each_ending(feedback=True)
    assert (resolved.diagonal() == 0).all()
    assert (np.fliplr(resolved).diagonal() > 0.7).all()


def test_each_level_changes_more_slowly_and_still_tells_places_apart():
    hierarchy, states = Hierarchy([Hierarchy([region()])]), []
    for seed in list(range(40)) * 5:
        hierarchy.step(SDR.random(400, 20, seed))
        states.append([level.active_columns.dense for level in hierarchy.regions])
    states = np.array(states[-80:])

    def kept(steps):
        return (states[steps:] & states[:-steps]).sum(axis=(0, 2)) / states[steps:].sum(axis=(0, 2))

    bottom, middle, top = kept(1)
    assert bottom < 0.1 < 0.5 < middle < top
    assert kept(20).max() < 0.2 < 0.7 < kept(40).min()


def test_bad_hierarchies_and_inputs_are_refused():
    child = region()
    with pytest.raises(ValueError, match="only once"):
        Hierarchy([child, child])
    hierarchy = Hierarchy([child, region()])
    with pytest.raises(ValueError, match=r"\[400, 400\] bits, got \[400\]"):
        hierarchy.step(SYMBOLS["A"])
    with pytest.raises(ValueError, match="same number of steps"):
        hierarchy.run([SYMBOLS["A"]], [])
    assert child.active_columns.count == 0


def test_streams_in_parallel_match_streams_in_turn():
    streams = [[SDR.random(400, 20, step % period) for step in range(80)] for period in (3, 5, 9)]
    together = run_streams([region() for _ in streams], streams)
    assert np.array_equal(together, [region().run(stream) for stream in streams])
    assert len({scores.tobytes() for scores in together}) == 3


def test_importing_needs_only_numpy_and_the_lazy_loader():
    program = (
        "import sys; before = set(sys.modules); import htmrs.cortical\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before}"
        " - set(sys.stdlib_module_names))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert set(loaded.split()) == {"htmrs", "lazy_loader", "numpy"}


def test_the_stub_matches_the_native_module():
    command = [sys.executable, "-m", "mypy.stubtest", "htmrs.cortical._native"]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout
