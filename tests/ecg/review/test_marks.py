"""Marking rhythms, moving beats, and finding the beats that were missed."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from htmrs import ecg
from htmrs.ecg import labelling
from htmrs.ecg.annotation import RHYTHMS
from htmrs.ecg.corrections import WITHOUT_BEATS
from htmrs.ecg.detection import Chunk
from htmrs.ecg.rhythm import atrial


def episode_at(review, seconds):
    return next(own for own in review.annotation.rhythms if own.start_s <= seconds < own.stop_s)


def labels_in(review, start_s, stop_s):
    beats = review.annotation
    return beats.labels[(beats.times >= start_s) & (beats.times < stop_s)]


def assert_same(one, other):
    np.testing.assert_array_equal(one.samples, other.samples)
    np.testing.assert_array_equal(one.labels, other.labels)
    np.testing.assert_array_equal(one.intervals, other.intervals)
    np.testing.assert_allclose(one.probabilities, other.probabilities, atol=1e-4)
    assert [(e.name, e.start_s) for e in one.rhythms] == [
        (e.name, e.start_s) for e in other.rhythms
    ]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("af", "NVF"),
        ("vt", "V"),
        ("idioventricular", "V"),
        ("svt", "S"),
        ("paced", "Q"),
        ("bigeminy", "NSVF"),
    ],
)
def test_a_mark_is_an_episode_and_its_beats_follow(start, name, labels):
    review = start()
    before = review.annotation
    review.mark(100, 160, name)
    inside = (before.times >= 100) & (before.times < 160)
    rate = 60 / np.diff(before.times[inside]).mean()
    assert episode_at(review, 130) == ecg.Episode(name, 100, 160, pytest.approx(rate), 1)
    assert set(review.annotation.labels[inside]) == set(labels)
    np.testing.assert_array_equal(review.annotation.labels[~inside], before.labels[~inside])
    assert ecg.Findings(review.annotation).episodes[name].longest().seconds.tolist() == [60]


@pytest.mark.parametrize("name", WITHOUT_BEATS)
def test_some_marks_leave_no_beats_until_they_are_overruled(start, name):
    review = start()
    before = review.annotation
    review.mark(100, 110, name)
    assert episode_at(review, 105) == ecg.Episode(name, 100, 110, None, 1)
    assert set(labels_in(review, 100, 110)) == {""}
    findings = ecg.Findings(review.annotation)
    assert len(findings.pauses) == (name == "asystole")
    assert findings.readable == pytest.approx(before.duration - 10 * (name == "unreadable"))
    with pytest.raises(ValueError, match="mark its rhythm first"):
        review.add(105 * 360)
    review.mark(90, 120, "other")
    np.testing.assert_array_equal(review.annotation.labels, before.labels)
    np.testing.assert_array_equal(review.annotation.intervals, before.intervals)


def test_a_mark_outranks_a_family_but_not_a_beat(start, visit):
    review = start()
    own, false = np.searchsorted(visit.beats, [102 * 360, 104 * 360])
    review.correct(review.families[0], "F")
    review.correct(own, "N")
    review.correct(false, None)
    review.mark(100, 110, "vt")
    assert sorted(set(labels_in(review, 100, 110))) == ["", "N", "V"]
    assert review.sources[[own, own + 1, false]].tolist() == ["beat", "rhythm", "beat"]
    assert own + 1 not in review.suggest(400)
    review.mark(100, 110, "unreadable")
    assert [label for label in labels_in(review, 100, 110) if label] == ["N"]


def test_overruling_af_brings_back_early_beats(start, monkeypatch):
    early = start().annotation.labels == "S"
    monkeypatch.setattr(atrial, "fibrillation", lambda evidence, *_: np.ones_like(evidence))
    review = start()
    assert review.annotation.counts["S"] == 0
    review.mark(0, 200, "sinus")
    beats = review.annotation
    assert [(own.name, own.start_s) for own in beats.rhythms] == [("sinus", 0), ("af", 200)]
    np.testing.assert_array_equal(beats.labels == "S", early & (beats.times < 200))


@pytest.mark.parametrize("label", "VSQ")
def test_sinus_leaves_no_run_but_spares_lone_beats(start, label):
    review = start()
    review.correct(review.families[0], label)
    assert {own.name for own in review.annotation.rhythms} - {"sinus"}
    review.mark(0, review.recording.duration, "sinus")
    findings = ecg.Findings(review.annotation)
    assert [own.name for own in review.annotation.rhythms] == ["sinus"]
    assert len(findings.runs["V"]) == len(findings.runs["S"]) == 0
    assert "QQQ" not in "".join(review.annotation.labels)
    assert review.annotation.counts["V" if label != "V" else "S"] > 10


def test_confirming_pacing_spares_the_hearts_own_beats(start, visit):
    review = start()
    review.correct(np.flatnonzero(visit.truth != "V"), "Q")
    before = review.annotation.labels
    review.mark(0, review.recording.duration, "paced")
    np.testing.assert_array_equal(review.annotation.labels, before)
    assert "V" in before


def test_resizing_is_one_action(start):
    review = start()
    review.mark(100, 120, "vt")
    before, old = review.annotation, episode_at(review, 110)
    review.resize(old, 105, 130)
    assert (episode_at(review, 110).start_s, episode_at(review, 110).stop_s) == (105, 130)
    assert episode_at(review, 102).name == "sinus"
    assert "N" in labels_in(review, 100, 105)
    with pytest.raises(ValueError, match="not among"):
        review.resize(old, 105, 130)
    review.undo()
    assert_same(review.annotation, before)


def test_the_agenda_has_the_serious_first_and_the_confirmed_last(start):
    review = start()
    for first, count, label in ((50, 4, "S"), (100, 3, "V"), (200, 6, "V")):
        review.correct(range(first, first + count), label)
    listed = [review.annotation.rhythms[place] for place in review.agenda]
    assert [own.name for own in listed[:2]] == ["idioventricular"] * 2
    assert listed[0].duration > listed[1].duration
    assert not review.confirmed.any()
    review.mark(listed[0].start_s, listed[0].stop_s, "vt")
    last = review.agenda[-1]
    assert np.flatnonzero(review.confirmed).tolist() == [last]
    assert review.annotation.rhythms[last].name == "vt"


SECOND = st.integers(0, 40)
ACTION = st.tuples(SECOND, SECOND, st.sampled_from([*RHYTHMS, "undo", "undo"]))


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ACTION, max_size=8))
def test_the_latest_mark_wins_and_undo_restores_all(start, actions):
    review, history, painted = start(), [], {}
    for one, other, name in actions:
        if name != "undo":
            history.append((review.annotation, painted))
            seconds = range(min(one, other), max(one, other) + 1)
            review.mark(seconds.start, seconds.stop, name)
            painted = painted | dict.fromkeys(seconds, name)
        elif history:
            review.undo()
            before, painted = history.pop()
            assert_same(review.annotation, before)
        rhythms = review.annotation.rhythms
        assert [own.start_s for own in rhythms[1:]] == [own.stop_s for own in rhythms[:-1]]
        assert {second: episode_at(review, second + 0.5).name for second in painted} == painted


@pytest.mark.parametrize(
    "arguments",
    [(5, 5, "af"), (-1, 5, "af"), (0, 1e4, "af"), (np.nan, 5, "af"), ("1", 5, "af"), (1, 5, "AF")],
)
def test_a_bad_mark_changes_nothing(start, arguments):
    review = start()
    with pytest.raises(ValueError, match="expected"):
        review.mark(*arguments)
    assert review.corrections == 0


@pytest.mark.parametrize("noise", [0, 0.15])
def test_the_beats_of_an_overruled_stretch_are_found(visit, general, monkeypatch, noise, tmp_path):
    """With `noise`, the detector gives up there, and the usual beats' shapes must do."""
    lost, survey = np.array([[100, 120]]) * 360, labelling.find_beats
    hidden = (visit.beats >= lost[0, 0]) & (visit.beats < lost[0, 1])

    def find_beats(recording, _, progress):
        return replace(survey(recording, visit.beats[~hidden], progress), unreadable=lost)

    monkeypatch.setattr("htmrs.ecg.review.engine.find_beats", find_beats)
    signal = visit.recording.signal.copy()
    signal[slice(*lost[0])] += np.random.default_rng(0).normal(0, noise, (7200, 2))
    recording, journal = ecg.Recording(signal, 360), tmp_path / "lost.review"
    review = ecg.Review(recording, general, journal=journal)
    if noise:
        given_up = Chunk(signal, 360, visit.beats[:0], None, np.array([[0, 10**6]]))
        monkeypatch.setattr(Chunk, "of", lambda *_: given_up)
    before = review.annotation
    review.mark(100, 120, "sinus")
    found = review.annotation.samples[len(before) :]
    apart = np.abs(found[:, None] - visit.beats[hidden])
    assert apart.min(axis=1).max() < 15
    assert apart.min(axis=0).max() < 15
    assert np.isfinite(review.annotation.intervals[1:]).all()
    assert len(review.annotation.unreadable) == 0
    assert_same(ecg.Review(recording, general, journal=journal).annotation, review.annotation)
    review.mark(100, 120, "unreadable")
    review.mark(100, 120, "sinus")
    assert len(review.annotation) == len(before) + len(found)
    for _ in range(3):
        review.undo()
    assert_same(review.annotation, before)


def test_a_moved_beat_is_judged_where_it_lies(start, visit, general):
    """The beat is the first of its strip, and moves to before where that began."""
    general = replace(general, beats_a_strip=200)
    beats = visit.beats.copy()
    beats[200] += 110
    review = start(beats=beats, model=general)
    before = review.annotation
    review.move(200, visit.beats[200])
    moved = review.annotation
    np.testing.assert_array_equal(moved.samples, visit.beats)
    np.testing.assert_array_equal(moved.intervals, start().annotation.intervals)
    assert moved.labels[200] == start().annotation.labels[200]
    review.correct(390, None)
    np.testing.assert_array_equal(review.annotation.probabilities[200], moved.probabilities[200])
    with pytest.raises(ValueError, match="already"):
        review.move(200, visit.beats[201] - 5)
    review.undo()
    assert review.undo() == 200
    assert_same(review.annotation, before)


def test_the_twins_of_a_missed_beat_are_suggested(start, visit):
    ventricular = np.flatnonzero(visit.truth == "V")[:8]
    normal = np.flatnonzero(visit.truth == "N")[-20]
    review = start(beats=np.delete(visit.beats, [*ventricular, normal]))
    beat = review.add(visit.beats[ventricular[0]])
    twins = review.twins(beat)
    np.testing.assert_allclose(sorted(twins), visit.beats[ventricular[1:]], atol=3)
    assert review.add(*twins) == beat + 1
    assert (review.twins(beat), review.corrections) == ([], 2)
