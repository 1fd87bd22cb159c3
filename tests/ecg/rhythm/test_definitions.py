from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htmrs import ecg
from htmrs.ecg.rhythm.beat_classes import BeatClasses

CALM = "N" * 20


def episodes(labels, ectopic_rr=0.8):
    rr = [0.8 if label in "NQ" else ectopic_rr for label in labels]
    return ecg.find_rhythms(np.cumsum(rr), list(labels))


@pytest.mark.parametrize(
    ("middle", "rr", "name"),
    [
        ("VV", 0.4, None),
        ("VVV", 0.4, "vt"),
        ("VVV", 0.59, "vt"),
        ("VVV", 0.6, "idioventricular"),
        ("SS", 0.4, None),
        ("SSS", 0.4, "svt"),
        ("SSSS", 0.7, "other"),
        ("VNV", 0.5, None),
        ("VNVNV", 0.5, "bigeminy"),
        ("VNNVNNV", 0.5, "trigeminy"),
        ("VNNNVNNNV", 0.5, None),
        ("QQ", 0.8, None),
        ("Q" * 15, 0.8, "paced"),
    ],
)
def test_each_definition(middle, rr, name):
    found = episodes(CALM + middle + CALM, rr)
    assert [episode.name for episode in found] == (["sinus", name, "sinus"] if name else ["sinus"])
    if name and len(set(middle)) == 1:
        assert found[1].rate == pytest.approx(60 / rr)
        assert found[1].duration == pytest.approx(len(middle) * rr + (0.8 - rr) / 2)


@pytest.mark.parametrize(("middle", "beats"), [("FVVV", 4), ("VVFVV", 5), ("FVV", 0), ("VFFV", 0)])
def test_fusion_beats_count_in_a_run_of_three_v_beats(middle, beats):
    runs = [x for x in episodes(CALM + middle + CALM, 0.5) if x.name == "vt"]
    assert sum(run.duration for run in runs) == pytest.approx(beats * 0.5, abs=0.2)


@pytest.mark.parametrize(
    ("rr", "expected"),
    [
        ([0.5, 0.5, 0.5, 1.4, 1.4], ["vt"]),
        ([1.4] * 5 + [0.4] * 8, ["idioventricular", "vt"]),
        ([0.9, 0.4, 0.9, 0.9], ["idioventricular"]),
    ],
)
def test_the_fast_part_of_a_slow_run_is_a_tachycardia(rr, expected):
    found = ecg.find_rhythms(
        np.cumsum([0.8] * 20 + rr + [0.8] * 20), [*CALM, *"V" * len(rr), *CALM]
    )
    assert [episode.name for episode in found[1:-1]] == expected


def test_a_run_outranks_the_bigeminy_around_it():
    found = episodes(CALM + "VNVNVNVVVNVNVNV" + CALM, 0.5)
    assert [episode.name for episode in found] == ["sinus", "bigeminy", "vt", "bigeminy", "sinus"]


@given(st.lists(st.tuples(st.sampled_from("NNNSVVFQ"), st.sampled_from([0.3, 0.8, 0.8, 5, 20]))))
def test_episodes_cover_the_beats_once(beats):
    labels, rr = zip(*[("N", 0.8)] * (len(beats) + 2), *beats, strict=True)
    times = np.cumsum(rr)
    found = ecg.find_rhythms(times, labels)
    assert (found[0].start_s, found[-1].stop_s) == (0, times[-1])
    assert all(a.stop_s == b.start_s and a.name != b.name for a, b in pairwise(found))
    assert all(episode.duration > 0 and 0 <= episode.probability <= 1 for episode in found)


@pytest.mark.parametrize(("gap", "name"), [(4.5, "asystole"), (600, "unreadable")])
def test_a_gap_in_beat_times(gap, name):
    times = 1.7e9 + np.cumsum([0.8] * 20 + [gap] + [0.8] * 20)
    before, during, after = ecg.find_rhythms(times)
    assert (before.name, during.name, after.name, during.rate) == ("sinus", name, "sinus", None)
    assert (before.start_s, during.duration) == (times[0], pytest.approx(gap))


@pytest.mark.parametrize(
    ("times", "labels", "cause"),
    [
        ([0.8, 0.82, 0.79], None, "cumulative sum"),
        ([0, 800, 1600], None, "in seconds"),
        ([0, np.nan], None, "NaN"),
        ([[0, 1]], None, "list of seconds"),
        ([0, 1], ["N"], "a label for each"),
        ([0, 1], ["N", "PVC"], "'PVC'"),
    ],
)
def test_bad_beat_times_are_refused(times, labels, cause):
    with pytest.raises(ValueError, match=cause):
        ecg.find_rhythms(times, labels)


def test_a_users_labels_count_as_the_classes_of_their_symbols():
    by_symbol = {"N": "normal", "L": "LBBB", "A": "PAC", "V": "PVC", "F": "odd", "/": "odd"}
    classes = BeatClasses.of(["normal", "LBBB", "PAC", "PVC", "odd"], by_symbol)
    assert classes.aami.tolist() == list("NNSVN")
    moved = classes.moved(np.float32([[0.1, 0.2, 0.6, 0.1, 0]]), "S", "N", np.float32([1]))
    np.testing.assert_allclose(moved, [[0.1, 0.8, 0, 0.1, 0]])
