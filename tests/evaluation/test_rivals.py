"""What holds of the comparisons with neural networks whether torch is installed or not."""

import sys

import numpy as np
import pytest

from htmrs import baselines
from htmrs.evaluation import rivals
from htmrs.evaluation.eeg import bonn
from htmrs.evaluation.eeg.rivals import fold_strings


@pytest.fixture
def without_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


@pytest.mark.usefixtures("without_torch")
def test_the_missing_extra_is_named(cli):
    with pytest.raises(ImportError, match=r'pip install "htmrs\[baselines\]"'):
        from htmrs.baselines import NeuralClassifier  # noqa: F401
    assert cli("evaluate", "beats", "--model", "tcn").refused("htmrs[baselines]")
    assert rivals.chosen(["htm"], None, "beats", "beats") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("pictures --model tcn", "tcn does not suit pictures; choose from cnn2d, htm or all"),
        ("svdb --model cnn1d,lstm", "lstm does not suit svdb; choose from cnn1d, tcn"),
        ("eeg --model resnet", "no model is 'resnet'"),
        ("patients --schedule restarts", "name one with --model"),
        ("beats --model tcn --schedule cosine", "one-cycle"),
    ],
)
def test_a_wrong_model_is_refused(cli, arguments, cause):
    assert cli("evaluate", *arguments.split()).refused(cause)


def test_each_network_is_named_once(monkeypatch):
    monkeypatch.setattr(baselines, "require_extra", lambda: None)
    found = rivals.chosen(["TCN, htm", "all"], "both", "beats", "beats")
    assert list(map(str, found)) == ["tcn", "tcn, restarts", "cnn1d", "cnn1d, restarts"]


@pytest.mark.parametrize(
    ("truth", "transcribed", "edits"),
    [("Z", "Z", 0), ("ZON", "", 3), ("", "S", 1), ("kitten", "sitting", 3), ("ZOS", "OSZ", 2)],
)
def test_the_label_error_rate_is_edits_over_true_labels(truth, transcribed, edits):
    rate = baselines.label_error_rate([truth, "NF"], [transcribed, "NF"])
    assert rate == edits / (len(truth) + 2)


def test_strings_keep_to_their_side_of_a_fold():
    sets = np.repeat(list(bonn.SETS), 10)
    numbered = np.arange(50, dtype=np.float32)[:, None].repeat(8, axis=1)
    segments = bonn.Segments(numbered, sets, sets.tolist())
    fold = segments.folds()[0]
    for side, drawn in zip(fold, fold_strings(segments, fold), strict=True):
        assert set(np.concatenate(drawn.signals)) == set(side)
        for signal, labels in zip(drawn.signals, drawn.labels, strict=True):
            rows = signal[np.diff(signal, prepend=-1) != 0].astype(int)
            assert sets[rows].tolist() == labels
