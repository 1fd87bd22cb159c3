import numpy as np
import pytest

from htmrs.ecg.review import disputes
from htmrs.ecg.rhythm.atrial import AtrialModel
from htmrs.ecg.rhythm.level import EVIDENCE


@pytest.fixture
def early(start):
    return np.flatnonzero(start().annotation.labels == "S")


@pytest.fixture
def mistaken(start, early, monkeypatch):
    """Starts a review in which every beat has this evidence of fibrillation."""

    def make(odds):
        monkeypatch.setattr(
            AtrialModel, "evidence", lambda _, strip, *__: np.full(len(strip.rr), odds, "f")
        )
        return start()

    return make


def af_seconds(review):
    return sum(x.stop_s - x.start_s for x in review.annotation.rhythms if x.name == "af")


def test_two_s_labels_bring_back_the_others_and_one_does_not(mistaken, early):
    review = mistaken(2.4)
    review.correct(early[0], "S")
    assert review.annotation.counts["S"] == 1
    review.correct(early[1], "S")
    assert set(review.annotation.labels[early]) == {"S"}
    review.undo()
    assert review.annotation.counts["S"] == 1


def test_a_doubtful_episode_yields_to_them(mistaken, early):
    review = mistaken(0.5)
    assert af_seconds(review) > 0.9 * review.recording.duration
    review.correct(early[:2], "S")
    assert af_seconds(review) < 0.1 * review.recording.duration


@pytest.mark.parametrize("odds", [2.6, 5])
def test_plain_fibrillation_stands_and_gets_no_other_s_beats(mistaken, early, odds):
    review = mistaken(odds)
    whole = af_seconds(review)
    review.correct(early[:2], "S")
    assert (af_seconds(review), review.annotation.counts["S"]) == (whole, 2)


def test_six_labels_dispute_plain_fibrillation_too(mistaken, early):
    review = mistaken(5)
    review.correct(early[:5], "S")
    assert review.annotation.counts["S"] == 5
    review.correct(early[5], "S")
    assert review.annotation.counts["S"] >= len(early) > 6


def test_confirming_the_episode_ends_the_dispute(mistaken, early):
    review = mistaken(2.4)
    review.correct(early[:2], "S")
    review.mark(0, review.recording.duration, "af")
    assert review.annotation.counts["S"] == 2


def test_beats_that_look_ectopic_are_asked_about_until_it_is_confirmed(mistaken, early):
    review = mistaken(2.4)
    assert np.isin(review.suggest(5), early).any()
    review.mark(0, review.recording.duration, "af")
    assert not np.isin(review.suggest(5), early).any()


def test_a_dispute_does_not_reach_hours_away():
    labelled = np.isin(np.arange(20000), [100, 200])
    found = disputes.disputed(np.ones(20000, bool), labelled, np.zeros(20000, EVIDENCE))
    assert np.flatnonzero(found)[[0, -1]].tolist() == [0, 4100]
