"""Accuracy on real patients whom the model has not seen.

The floors catch regressions: each lies about 0.04 under the F1 measured when it was set. No record
of DS2 is scored, since that is the test set of the published results.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.metrics import f1_score

from htmrs import ecg

SYMBOLS = {"N": "NLRBej", "S": "AaJSn", "V": "VEr", "F": "F", "Q": "/fQ?"}
CLASS_OF = {symbol: label for label, symbols in SYMBOLS.items() for symbol in symbols}


@dataclass
class Record:
    recording: ecg.Recording
    beats: np.ndarray
    truth: np.ndarray

    @classmethod
    def read(cls, path):
        beats, symbols = ecg.read_reference(path)
        return cls(ecg.read(path), beats, np.array([CLASS_OF[symbol] for symbol in symbols]))


def f1(truth, predicted, label):
    return f1_score(truth == label, predicted == label)


def pooled_f1(model, paths):
    records = [Record.read(path) for path in paths]
    truth = np.concatenate([record.truth for record in records])
    predicted = np.concatenate(
        [ecg.annotate(record.recording, model, record.beats).labels for record in records]
    )
    return {label: f1(truth, predicted, label) for label in "SV"}


def before_and_after_review(record, model):
    """The truth, the first labels and the labels after 30 answers, of the beats not asked about."""
    review = ecg.Review(record.recording, model, record.beats)
    before, unasked = review.annotation.labels.copy(), np.ones(len(record.beats), bool)
    for _ in range(6):
        for beat in review.suggest(5):
            review.correct(beat, record.truth[beat])
            unasked[beat] = False
    return record.truth[unasked], before[unasked], review.annotation.labels[unasked]


@pytest.fixture(scope="module")
def trained(data):
    """A model of six DS1 records that are rich in ectopic beats."""
    records = [data / "mitdb" / name for name in ("106", "118", "201", "208", "209", "223")]
    return ecg.train(records, noise=[data / "nstdb/em"])


def test_the_built_in_model_finds_s_and_v_in_unseen_patients(data):
    """Record 208 brings the V beats, and CPSC 2021 the S beats."""
    names = ["0_1", "0_2", "25_24", "66_16", "101_6", "101_8", "101_9"]
    paths = [data / "mitdb/208", *(data / f"cpsc2021/data_{name}" for name in names)]
    scores = pooled_f1(None, paths)
    assert scores["S"] > 0.83
    assert scores["V"] > 0.85


def test_a_newly_trained_model_finds_s_and_v_in_another_database(data, trained):
    names = [800, 806, 812, 825, 841, 847, 853, 859, 865, 871, 877, 883, 889]
    scores = pooled_f1(trained, [data / f"svdb/{name}" for name in names])
    assert scores["S"] > 0.85
    assert scores["V"] > 0.87


def test_a_review_beats_its_first_labels_on_ventricular_beats(data):
    truth, before, after = before_and_after_review(Record.read(data / "mitdb/208"), None)
    assert np.sum(after != truth) < np.sum(before != truth) / 2
    assert f1(truth, after, "V") > max(f1(truth, before, "V"), 0.94)


def test_a_review_beats_its_first_labels_on_supraventricular_beats(data, trained):
    truth, before, after = before_and_after_review(Record.read(data / "svdb/881"), trained)
    assert np.sum(after != truth) < np.sum(before != truth) / 2
    assert f1(truth, after, "S") > max(f1(truth, before, "S"), 0.89)
