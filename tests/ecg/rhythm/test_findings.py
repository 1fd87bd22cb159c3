import csv
import io
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import wfdb
from hypothesis import given
from hypothesis import strategies as st

from htmrs import ecg
from htmrs.ecg.io import writing
from htmrs.ecg.rhythm.episodes import Episodes
from htmrs.evaluation.beats import ec57
from htmrs.evaluation.metrics import Confusion
from htmrs.report.families import find_families
from htmrs.report.recording import recording_report

FS = 360


def labelled(times, labels=None, unreadable=(), classes="NSVFQ"):
    labels = np.array(list(labels or "N" * len(times)), str)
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


def test_fusion_beats_count_in_a_run_of_three_ventricular_beats():
    findings = ecg.Findings(labelled(np.arange(13) / 2, "NVFVVNVVFNFVN"))
    assert (findings.runs["V"].start.tolist(), findings.runs["V"].beats.tolist()) == ([0.5], [4])
    assert findings.couplets["V"].start.tolist() == [3]


def with_rhythms(beats, *pieces):
    """`pieces` are (name, stop, rate), from time 0."""
    starts = [0, *(piece[1] for piece in pieces)]
    pairs = zip(starts, pieces, strict=False)
    return replace(beats, rhythms=tuple(ecg.Episode(n, a, b, r) for a, (n, b, r) in pairs))


def test_af_runs_through_brief_interruptions_but_not_through_sinus_rhythm():
    times = [t for t in np.arange(0.25, 1000, 0.5) if not (300 < t < 320 or 700 < t < 800)]
    beats = with_rhythms(
        labelled(times, unreadable=[(300, 320), (700, 800)]),
        *[("sinus", 100, 70), ("af", 200, 90), ("vt", 204, 150), ("af", 300, 90)],
        *[("unreadable", 320, None), ("af", 516, 130), ("sinus", 526, 70), ("af", 700, 100)],
        *[("unreadable", 800, None), ("af", 1000, 100)],
    )
    findings = ecg.Findings(beats)
    af = findings.episodes["af"]
    assert (af.start.tolist(), af.stop.tolist()) == ([100, 526, 800], [516, 700, 1000])
    assert af.rate.tolist() == pytest.approx([110, 100, 100])
    assert (findings.duration, findings.readable) == (1000, 880)
    assert findings.af_burden == pytest.approx(770 / 880)
    assert findings.seconds_in("af", np.array([0, 310, 1000.0])).tolist() == [200, 570]
    assert findings.episodes["vt"].beats.tolist() == [8]
    assert findings.burden_within_af("vt") == pytest.approx(4 / 880)
    assert findings.burden_within_af("sinus") == 0


def test_a_pause_of_any_length_counts_but_fibrillation_is_none():
    times = [*range(10), *range(50, 60), *range(80, 90)]
    beats = with_rhythms(
        labelled(times),
        *[("sinus", 9.5, 60), ("asystole", 49.5, None), ("sinus", 60, 60), ("vf", 79, None)],
        *[("sinus", 90, 60), ("asystole", 120, None)],
    )
    summary = json.loads(json.dumps(ecg.Findings(beats).summary(), allow_nan=False))
    assert summary["pauses"] == [{"start_s": 9, "stop_s": 50}, {"start_s": 90, "stop_s": 120}]
    assert summary["lowest_heart_rate"] == summary["highest_heart_rate"] == 60
    assert summary["bradycardia"] == []


def test_bradycardia_and_the_extreme_rates_have_their_times():
    times = np.cumsum([*[1] * 60, *[1.5] * 40, *[1] * 60, *[1.25] * 10, *[1] * 30, *[0.5] * 30])
    findings = ecg.Findings(labelled(times))
    slow, windows = findings.bradycardia, findings.rate_windows()
    np.testing.assert_allclose([slow.start, slow.stop, slow.rate], [[60], [120], [41]], atol=3)
    assert (windows.slowest().rate[0], windows.slowest().start[0]) == (40, 60)
    assert (windows.fastest().rate[0], windows.fastest().start[0]) == (120, 222.5)


def test_no_beats_give_empty_findings():
    summary = ecg.Findings(labelled([], unreadable=[(0, 10)])).summary()
    assert (summary["duration_s"], summary["af_burden"], summary["pauses"]) == (10, 0, [])


def test_an_annotation_pickles_without_its_signal(minute):
    result = ecg.annotate(ecg.Recording(minute.signal, FS))
    copy = pickle.loads(pickle.dumps(result))
    assert copy.recording is None
    assert ecg.Findings(copy).summary() == ecg.Findings(result).summary()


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
    page = (
        recording_report(ecg.Findings(replace(beats, recording=recording)), "<script>")
        .html()
        .decode()
    )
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


@pytest.mark.parametrize("count", [0, 1, 3, 19, 20, 25])
def test_the_slowest_episodes_are_the_first_of_a_stable_sort(count):
    rates = np.random.default_rng(count).choice([40, 50, 60, np.nan], 20)
    starts = np.arange(20.0)
    found = Episodes(starts, starts + 1, np.ones(20, int), rates).slowest(count)
    np.testing.assert_array_equal(found.start, np.argsort(rates, kind="stable")[:count])


def test_a_table_is_the_same_in_pieces_of_any_size(monkeypatch):
    beat = ecg.simulate_beats(1, "N", random_state=0).windows[0]
    beats = ecg.annotate(np.tile(beat, 20), fs=360)
    whole = writing.as_csv(beats)
    monkeypatch.setattr(writing, "_ROWS_AT_A_TIME", 7)
    assert writing.as_csv(beats) == whole
    assert whole.count(b"\n") == 21
