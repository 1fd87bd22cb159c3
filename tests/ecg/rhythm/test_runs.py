import numpy as np
import pytest

from htmrs.ecg.rhythm.arrests.model import CLASSES
from htmrs.ecg.rhythm.beat_classes import BeatClasses
from htmrs.ecg.rhythm.origin.runs import with_whole_runs

AAMI = np.array(list("NSVFQ"))
CALM = "N" * 20


def relabelled(labels, shapes, rr=0.55, trace="organised", sure=0.9):
    """Each of `shapes` is a letter, and beats with different letters have nothing in common."""
    labels, shapes = (np.array(list(CALM + x + CALM)) for x in (labels, shapes))
    intervals = np.where(shapes == "N", 0.7, rr).astype(np.float32)
    probabilities = np.where(labels[:, None] == AAMI, sure, (1 - sure) / 4).astype(np.float32)
    found = with_whole_runs(
        (shapes[:, None] == np.unique(shapes)).astype(np.float32),
        intervals,
        probabilities,
        BeatClasses(tuple(AAMI), AAMI),
        lambda beats: np.tile(np.array(CLASSES) == trace, (len(beats), 1)).astype(np.float32),
    )
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-6)
    return "".join(AAMI[found.argmax(axis=1)])[len(CALM) : -len(CALM)]


@pytest.mark.parametrize(
    ("labels", "shapes", "expected"),
    [
        ("NSVVNNN", "aaaaaaa", "VVVVVVV"),
        ("FVVNN", "aaaaN", "FVVVN"),
        ("VVNV", "aabc", "VVVV"),
        ("VVNV", "aaNa", "VVNV"),
        ("VVNN", "aabb", "VVNN"),
        ("NVNN", "aaaa", "NVNN"),
    ],
)
def test_a_run_takes_in_the_beats_of_its_shape_and_the_odd_ones_in_it(labels, shapes, expected):
    assert relabelled(labels, shapes) == expected


@pytest.mark.parametrize(
    ("other", "rr", "cycles", "is_run"),
    [("b", 0.55, 40, True), ("N", 0.4, 40, False), ("b", 0.65, 40, False), ("b", 0.55, 3, False)],
)
def test_a_fast_bigeminy_of_two_odd_shapes_is_a_run(other, rr, cycles, is_run):
    labels = "VN" * cycles + "V"
    found = relabelled(labels, f"a{other}" * cycles + "a", rr=rr)
    assert found == ("V" * len(labels) if is_run else labels)


def test_but_not_if_noise_gives_each_beat_between_another_shape():
    assert relabelled("VNVNVNVNVNV", "abacadaeafa") == "VNVNVNVNVNV"


def test_a_run_does_not_reach_across_a_long_interval():
    assert relabelled("VVNN", "aaaa", rr=0.9) == "VVNN"


@pytest.mark.parametrize(("trace", "expected"), [("vt", "VVVV"), ("organised", "SNSN")])
def test_fast_odd_beats_are_v_where_the_trace_shows_a_run(trace, expected):
    assert relabelled("SNSN", "abcd", rr=0.35, trace=trace) == expected


@pytest.mark.parametrize(("sure", "expected"), [(0.85, "NNN"), (0.99, "VVV")])
def test_only_a_plain_run_is_believed_in_artefact(sure, expected):
    assert relabelled("VVV", "abc", trace="artefact", sure=sure) == expected
