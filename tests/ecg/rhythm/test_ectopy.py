import numpy as np
import pytest

from htmrs.ecg.rhythm.beat_classes import BeatClasses
from htmrs.ecg.rhythm.ectopy import with_ectopy_prior

CLASSES = BeatClasses(("N", "S", "V"), np.array(["N", "S", "V"]))


def doubtful_beat(beats, plain, af_evidence=-4):
    """What becomes of a beat as likely S as N, among `beats` of which every `plain`th is S."""
    probabilities = np.tile(np.float32([0.98, 0.01, 0.01]), (beats, 1))
    probabilities[plain - 1 :: plain] = 0.01, 0.98, 0.01
    probabilities[beats // 2] = 0.45, 0.45, 0.1
    weighed = with_ectopy_prior(probabilities, CLASSES, np.full(beats, af_evidence, np.float32))
    np.testing.assert_allclose(weighed.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_array_equal(weighed[:, 2], probabilities[:, 2])
    return weighed[beats // 2, 1]


def test_plain_early_beats_speak_for_a_doubtful_one():
    assert doubtful_beat(1000, plain=7) > 0.65
    assert doubtful_beat(1000, plain=2000) == pytest.approx(0.45)


def test_those_of_fibrillation_do_not():
    assert doubtful_beat(1000, plain=7, af_evidence=4) == pytest.approx(0.45)


def test_one_in_a_short_strip_says_little():
    assert 0.45 < doubtful_beat(12, plain=10) < 0.55
