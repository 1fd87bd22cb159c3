import csv
import io

import numpy as np
import pytest
import wfdb
from hypothesis import given
from hypothesis import strategies as st

from htmrs import ecg
from htmrs.ecg.io import writing
from htmrs.evaluation.beats import ec57
from htmrs.evaluation.metrics import Confusion
from htmrs.report.families import find_families
from htmrs.report.recording import recording_report

FS = 360


def labelled(times, labels=None, unreadable=(), classes="NSVFQ"):
    labels = np.array(list(labels or "N" * len(times)))
    samples, stretches = (np.rint(np.multiply(x, FS)).astype(int) for x in (times, unreadable))
    sure = (labels[:, None] == list(classes)).astype(np.float32)
    return ecg.Annotation(samples, labels, sure, tuple(classes), stretches.reshape(-1, 2), FS)


def test_couplets_runs_and_pauses_stop_at_unreadable_stretches():
    times = [0, 1, 2, 3, 4, 5, 6, 7, 20, 21, 24, 25]
    summary = ecg.Findings(labelled(times, "NVVNVVVVVNSS", [(8, 19)]), 26).summary()
    assert summary["counts"] == {"N": 3, "S": 2, "V": 7, "F": 0, "Q": 0}
    assert (summary["couplets"], summary["runs"]) == ({"S": 1, "V": 1}, {"S": 0, "V": 1})
    assert summary["pauses"] == [{"start_s": 21, "stop_s": 24}]
    assert summary["unreadable"] == [{"start_s": 8, "stop_s": 19}]
    assert summary["mean_heart_rate"] == 50


def test_only_a_rhythm_without_pattern_is_irregular():
    chaos = np.random.default_rng(0).uniform(0.4, 1.2, 200)
    times = np.cumsum([*[0.8] * 200, *chaos, *[0.5, 1.1] * 100, *[0.8, 0.5, 1.1] * 60])
    found = ecg.Findings(labelled(times), times[-1]).irregular
    np.testing.assert_allclose([found.start, found.stop], [[times[200]], [times[400]]], atol=15)


def test_families_part_unlike_shapes(minute):
    signal = minute.signal.copy()
    signal[round(48.1 * FS) :] *= -1
    beats = labelled(minute.beats / FS)
    families = find_families(ecg.Recording(signal, FS), beats, "N")
    assert [family.share for family in families] == pytest.approx([0.8, 0.2], abs=0.02)


def test_labels_of_the_users_choice_stay_text(minute, tmp_path):
    classes = ["L", '=SUM(1,"2")', "<b>$x^$"]
    beats = labelled([1, 2, 3], classes, classes=classes)
    rows = list(csv.DictReader(io.StringIO(writing.as_csv(beats).decode())))
    assert [row["label"] for row in rows] == ["L", f"'{classes[1]}", classes[2]]
    assert [row["rr_s"] for row in rows] == ["", "1.000", "1.000"]

    (tmp_path / "a.beats").write_bytes(writing.as_wfdb(beats))
    marks = wfdb.read_annotations(tmp_path / "a.beats")
    assert (marks.symbol, marks.aux_note[1:], marks.fs) == (["L", "Q", "Q"], classes[1:], FS)

    recording = ecg.Recording(minute.signal, FS, ["<i>II"])
    page = recording_report(recording, ecg.Findings(beats, 60), "<script>")
    for markup in ("<script>", "<i>", "<b>$"):
        assert markup not in page
        assert markup.replace("<", "&lt;").replace(">", "&gt;") in page


positions = st.lists(st.integers(0, 300), max_size=20, unique=True).map(sorted)


@given(positions, positions)
def test_matching_agrees_with_the_naive_way(reference, found):
    pairs = [(abs(a - b), i, j) for i, a in enumerate(reference) for j, b in enumerate(found)]
    expected = [-1] * len(reference)
    for distance, i, j in sorted(pairs):
        if distance <= 20 and expected[i] < 0 and j not in expected:
            expected[i] = j
    assert ec57.match(np.array(reference, int), np.array(found, int), 20).tolist() == expected


def test_ec57_counts_by_its_rules():
    marks = {10: "V", 301: "V", 302: "V", 303: "F", 304: "A", 305: "/", 306: "N", 307: "["}
    marks |= {308: "!", 309: "]", 310: "E"}
    found = {20: "V", 301.1: "V", 302.2: "V", 303: "V", 304: "V", 305: "S", 306: "S", 308: "V"}
    found |= {310: "N"}
    result = labelled(list(found), list(found.values()))
    pairs = ec57.compare(FS * np.array(list(marks)), np.array(list(marks.values())), result)
    expected = Confusion.of(ec57.CLASSES, np.array([*"VV-FSQNV"]), np.array([*"V-VVVSSN"]))
    np.testing.assert_array_equal(pairs.counts, expected.counts)
    assert ec57.scores(pairs) == {
        "QRS": ec57.Score(hits=6, misses=1, false_alarms=1),
        "VEB": ec57.Score(hits=1, misses=2, false_alarms=2),
        "SVEB": ec57.Score(hits=0, misses=1, false_alarms=1),
    }


def test_noise_is_scaled_to_the_ratio():
    signal, beats = np.zeros(400 * FS), np.arange(100, 400 * FS, FS)
    signal[beats] = np.sqrt(8)
    noise = ecg.Recording(np.random.default_rng(0).normal(0, 7, len(signal)), FS)
    noisy = ec57.with_noise(ecg.Recording(signal, FS), beats, noise, decibels=20)
    assert np.std(noisy.signal[:, 0] - signal) == pytest.approx(0.1, rel=0.02)
