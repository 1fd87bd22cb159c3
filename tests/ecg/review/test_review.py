from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from learn_a_patient import simulated_visit
from scipy.special import softmax

import htmrs
from htmrs import ecg
from htmrs.ecg.beats.adapter import Adapter
from htmrs.ecg.io.labelled import LabelledRecord, label_map, relabel
from htmrs.evaluation.review import protocol


def answer(review, truth, count=10):
    for _ in range(count // 5):
        for beat in review.suggest(5):
            review.correct(beat, truth[beat])
    return review


def assert_same(one, other):
    np.testing.assert_array_equal(one.samples, other.samples)
    np.testing.assert_array_equal(one.labels, other.labels)
    np.testing.assert_allclose(one.probabilities, other.probabilities, atol=1e-4)


def test_it_starts_from_what_annotate_gives(visit):
    review = ecg.Review(visit.recording)
    assert_same(review.annotation, ecg.annotate(visit.recording))
    assert_same(review.annotation, ecg.annotate(visit.recording, review.model))
    assert review.undo() is None


def test_ten_answers_put_the_other_beats_right(start, visit):
    review = start()
    assert len(visit.wrong(review.annotation)) > 20
    assert len(visit.wrong(answer(review, visit.truth).annotation)) == 0
    assert (review.sources == "beat").sum() == review.corrections == 10


def test_suggestions_are_distinct_and_run_out(start, visit):
    review = start()
    assert review.suggest(0) == []
    assert review.suggest(3) == review.suggest(7)[:3]
    assert sorted(review.suggest(1000)) == list(range(len(visit.beats)))
    review.correct(np.arange(2, len(visit.beats)), "N")
    assert sorted(review.suggest(5)) == [0, 1]
    review.correct([0, 1], None)
    assert review.suggest(5) == []


def test_families_hold_every_beat_once_and_are_pure(start, visit):
    review = start()
    members = np.concatenate([family.beats for family in review.families])
    assert sorted(members) == list(range(len(visit.beats)))
    for number, family in enumerate(review.families):
        assert family.typical in family.beats
        assert set(visit.truth[family.beats]) == {visit.truth[family.typical]}
        assert set(review.family_numbers[family.beats]) == {number}


STEP = st.tuples(st.integers(0, 40), st.sampled_from([*"NSVFQ", None, "undo"]), st.booleans())


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEP, max_size=10))
def test_given_labels_stand_and_undo_restores_all(start, steps):
    review, history = start(), []
    single, by_family = {}, {}
    for beat, label, family in steps:
        if label != "undo":
            history.append((review.annotation, single, by_family))
            review.correct(beat, label, family=family)
            kin = review.families[review.family_numbers[beat]].beats if family else []
            single, by_family = single | {beat: label}, by_family | dict.fromkeys(kin, label)
        elif history:
            review.undo()
            before, single, by_family = history.pop()
            assert_same(review.annotation, before)
        wanted = {beat: label or "" for beat, label in (by_family | single).items()}
        decided = np.flatnonzero(review.sources != "model")
        assert {beat: review.annotation.labels[beat] for beat in decided} == wanted


def test_a_family_spares_a_beat_with_a_label_of_its_own(start):
    review = start()
    family = review.families[0]
    review.correct(family.beats[3], "S")
    review.correct(family, "Q")
    assert review.annotation.labels[family.beats[3]] == "S"
    assert review.annotation.counts["Q"] >= len(family) - 1
    with pytest.raises(ValueError, match="another review"):
        start().correct(family, "N")


def test_a_false_mark_no_longer_makes_its_neighbours_early(general):
    """The marks fill two strips, and one false mark is the last of the first."""
    recording, beats, _ = simulated_visit(2, beats=3098)
    false = (beats[[700, 1548]] + beats[[701, 1549]]) // 2
    marks = np.sort([*beats, *false])
    review, places = ecg.Review(recording, general, marks), marks.searchsorted(false)
    before = review.annotation
    review.correct(places, None)

    clean, real = ecg.annotate(recording, general, beats), review.annotation.labels != ""
    np.testing.assert_array_equal(review.annotation.samples, marks)
    np.testing.assert_array_equal(review.annotation.intervals[real], clean.intervals)
    assert (before.labels[places + 1] != "N").all()
    assert (review.annotation.labels[places + 1] == clean.labels[[701, 1549]]).all()
    far = np.abs(np.arange(len(marks))[:, None] - places).min(axis=1) > 16
    np.testing.assert_array_equal(review.annotation.probabilities[far], before.probabilities[far])
    assert len(review.annotation.in_order()) == sum(review.annotation.counts.values()) == 3098
    assert review.undo() == places[0]
    assert_same(review.annotation, before)


def test_deferred_work_ends_as_if_it_was_done_at_once(general, visit):
    general = replace(general, beats_a_strip=80)
    prompt, deferring = (ecg.Review(visit.recording, general, visit.beats) for _ in range(2))
    deferring.defer()
    for review in (prompt, deferring):
        review.correct(79, None)
        assert review.settled
        review.correct(range(3, 400, 37), None)
        review.settle(1)
        review.correct(review.add(visit.beats[300] + 90) - 1, "V")
    np.testing.assert_array_equal(deferring.annotation.intervals, prompt.annotation.intervals)
    assert (prompt.settled, deferring.settled) == (True, False)
    deferring.settle()
    assert_same(deferring.annotation, prompt.annotation)


@pytest.mark.parametrize(
    "read",
    [
        lambda review: review.annotation.probabilities,
        lambda review: list(review.belief(41).values()),
        lambda review: review.suggest(9),
        lambda review: review.model.probabilities(review.recording, [500, 800, 1100]),
    ],
)
def test_widespread_false_marks_are_followed_up_before_any_result_is_read(general, visit, read):
    general = replace(general, beats_a_strip=80)
    late, prompt = (ecg.Review(visit.recording, general, visit.beats) for _ in range(2))
    for beats, label in [(41, "V"), (range(3, 400, 37), None), (range(9, 400, 51), None)]:
        late.correct(beats, label)
        prompt.correct(beats, label)
        prompt.settle()
    assert not late.settled
    np.testing.assert_array_equal(read(late), read(prompt))
    assert late.settled


def test_a_missed_beat_is_added_and_judged_with_its_neighbours(general):
    """Two strips: one beat is missed before the first, one between them and one after the last."""
    recording, beats, _ = simulated_visit(2, beats=3098)
    missed = [3097, 0, 1548, 700]
    review = ecg.Review(recording, general, np.delete(beats, missed))
    before, largest = review.annotation, review.families[0]
    assert [review.add(beats[beat]) for beat in missed] == [3094, 3095, 3096, 3097]

    clean, found = ecg.annotate(recording, general, beats), review.annotation.in_order()
    np.testing.assert_array_equal(found.intervals, clean.intervals)
    near = np.abs(np.arange(3098)[:, None] - missed).min(axis=1) <= 16
    np.testing.assert_allclose(found.probabilities[near], clean.probabilities[near], atol=0.02)
    assert review.families[review.family_numbers[3097]].beats.tolist() == [3097]
    review.correct(review.families[-1], "Q")
    review.correct(largest, "F")
    assert review.annotation.labels[3097] == "Q"
    places = [review.undo() for _ in range(6)]
    assert places[2] in (698, 699)
    assert_same(review.annotation, before)


def test_a_beat_is_not_added_twice_nor_outside(start, visit):
    review = start()
    for sample in (visit.beats[5] + 9, len(visit.recording), -1, 2.5):
        with pytest.raises(ValueError, match=r"already|outside|sample"):
            review.add(sample)
    review.correct(5, None)
    with pytest.raises(ValueError, match="already"):
        review.add(visit.beats[5])
    assert review.add(visit.beats[5] + 9) == 400


def test_given_beats_keep_their_order_and_repeats(start, visit):
    order = np.append(np.random.default_rng(0).permutation(len(visit.beats)), 7)
    review = answer(start(beats=visit.beats[order]), visit.truth[order])
    np.testing.assert_array_equal(review.annotation.labels, visit.truth[order])
    review.correct(-1, "Q")
    assert review.annotation.labels[order == 7].tolist() == ["Q", "Q"]


@pytest.mark.parametrize("signal", [np.zeros(900), np.full((900, 3), np.nan), np.full(900, 1e30)])
@pytest.mark.parametrize("beats", [[0], [100, 400, 899]])
def test_a_few_beats_on_a_useless_signal(signal, beats):
    review = ecg.Review(ecg.Recording(signal, 250), beats=beats)
    review.correct(review.suggest(1), "V", family=True)
    assert np.isfinite(review.annotation.probabilities).all()
    review.correct(range(len(beats)), None)
    assert len(review.annotation.in_order()) == 0


@pytest.mark.parametrize(
    ("beat", "label", "cause"),
    [(400, "N", "no beat 400"), (1.5, "N", "index"), (True, "N", "index"), (0, "v", "one of N, S")],
)
def test_a_bad_correction_changes_nothing(start, beat, label, cause):
    review = start()
    with pytest.raises(ValueError, match=cause):
        review.correct(beat, label)
    assert review.corrections == 0


def test_there_must_be_beats():
    with pytest.raises(ValueError, match="no beats"):
        ecg.Review(ecg.Recording(np.zeros(5000), 250))


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(1, 2500))
def test_an_adapter_matches_its_definition(seed, beats):
    rng = np.random.default_rng(seed)
    embeddings, landmarks = (
        rng.normal(0, 0.2, (rows, 8)).astype(np.float32) for rows in (beats, 9)
    )
    weights, prior = rng.normal(0, 3, (9, 4)), rng.dirichlet(np.ones(4), beats)
    kernel = np.exp(-2 * ((embeddings[:, None] - landmarks) ** 2).sum(axis=2))
    expected = softmax(np.log(prior + 1e-3) + kernel @ weights, axis=1)
    found = Adapter(landmarks, weights.astype(np.float32)).applied(
        embeddings, prior.astype(np.float32)
    )
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_adapted_model_serves_the_next_recording(start, visit, next_visit, general, tmp_path):
    review = answer(start(), visit.truth)
    review.model.save(tmp_path / "patient.htmrs")
    model = htmrs.load(tmp_path / "patient.htmrs")
    again, others = ecg.annotate(visit.recording, model, visit.beats), review.sources == "model"
    np.testing.assert_allclose(
        again.probabilities[others], review.annotation.probabilities[others], atol=1e-4
    )
    recording, beats = next_visit.recording, next_visit.beats
    assert len(next_visit.wrong(ecg.annotate(recording, general, beats))) > 20
    assert len(next_visit.wrong(ecg.annotate(recording, model, beats))) == 0

    second = ecg.Review(recording, model, beats)
    second.correct(np.flatnonzero(next_visit.truth == "V")[:4], "Q")
    second.model.save(tmp_path / "patient.htmrs")
    both = ecg.BeatModel.load(tmp_path / "patient.htmrs")
    assert_same(ecg.annotate(recording, both, beats), ecg.annotate(recording, second.model, beats))
    assert ecg.annotate(visit.recording, both, visit.beats).counts["Q"] > 15


def test_a_stored_adapted_model_still_labels(stored, next_visit):
    model = htmrs.load(stored / "adapted-v1.htmrs")
    result = ecg.annotate(next_visit.recording, model, next_visit.beats)
    assert len(next_visit.wrong(result)) == 0
    np.testing.assert_allclose(
        result.probabilities.mean(axis=0), [0.8754, 0.0603, 0.063, 0.001, 0.0003], atol=1e-3
    )


def test_the_protocol_scores_only_the_other_beats(visit, next_visit, tmp_path):
    def labelled(own):
        return LabelledRecord(tmp_path / "p", "atr", own.recording, own.beats, own.truth)

    trials = {"simulated": protocol.measure([labelled(next_visit)], [labelled(visit)])}
    rows = trials["simulated"].rows()
    assert rows["no labels"].counts.sum() == 400
    assert rows["30 suggested"].counts.sum() == 370
    assert rows["30 suggested"].accuracy == 100
    assert rows["first five minutes"].counts.sum() == (visit.beats >= 300 * 360).sum()
    assert protocol.result(trials).as_html().count("<img") == 1


def test_thirty_labels_learn_a_real_patient(data):
    """The built-in model has not seen this record."""
    record = LabelledRecord.read(data / "mitdb" / "208")
    truth = relabel(record.symbols, label_map())
    review = ecg.Review(record.recording, beats=record.samples)
    assert np.mean(answer(review, truth, 30).annotation.labels == truth) > 0.97
