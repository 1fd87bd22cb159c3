import os

import numpy as np
import pytest

from cnn import signal_cnn
from htmrs import ecg
from htmrs.ecg.beats.model import default_model
from htmrs.ecg.features import segments
from htmrs.ecg.features.windows import AFTER, BEFORE
from htmrs.evaluation.beats.splits import DS1
from htmrs.evaluation.datasets import physionet_records

pytestmark = pytest.mark.skipif(not os.environ.get("HTMRS_DATA"), reason="needs HTMRS_DATA")


@pytest.fixture(scope="module")
def located():
    """Five two-lead records end to end, and the samples of their beats."""
    paths = list(physionet_records("mitdb", DS1[:5]))
    signals = [ecg.read(path).signal for path in paths]
    marks = [ecg.read_reference(path)[0] + i * len(signals[0]) for i, path in enumerate(paths)]
    return ecg.Recording(np.concatenate(signals), 360), np.concatenate(marks)


def native_windows(recording, samples):
    """0.7 s of each lead at the recording's own rate, less its mean."""
    padded = np.pad(recording.signal.T, [(0, 0), (BEFORE, AFTER)], "edge")
    every = np.lib.stride_tricks.sliding_window_view(padded, BEFORE + AFTER, axis=1)
    windows = every.transpose(1, 0, 2)[samples]
    return windows - windows.mean(axis=2, keepdims=True)


def model_windows(recording, samples):
    """The very windows that the beat model cuts: 0.8 s of each lead at 100 Hz."""
    windows = segments.cut(recording, samples, np.ones(len(samples), np.float32)).segments
    return windows - windows.mean(axis=2, keepdims=True)


@pytest.mark.parametrize("name", ["htmrs", "onnxruntime"])
@pytest.mark.parametrize("filters", [16, 32])
@pytest.mark.parametrize("cut", [native_windows, model_windows])
def test_label(race, threads, located, cut, filters, name):
    recording, samples = located
    length = cut(recording, samples[:1]).shape[2]
    peer = signal_cnn(recording.n_leads, length, filters, 5, threads)

    def with_peer():
        windows = cut(recording, samples)
        # The peer is fastest on batches that fit in its cache.
        return [peer(windows[start : start + 64]) for start in range(0, len(windows), 64)]

    contenders = {
        "htmrs": lambda: default_model().probabilities(recording, samples),
        "onnxruntime": with_peer,
    }
    race(f"label {len(samples)}; CNN-{filters} on {length} points", name, contenders)


def test_train(race):
    paths = list(physionet_records("mitdb", DS1))
    race("train on DS1", "htmrs", {"htmrs": lambda: ecg.train(paths)})


@pytest.mark.parametrize("suffix", ["html", "pdf"])
def test_report_on_a_day(race, located, suffix, tmp_path):
    signal, fs = located[0].signal, located[0].fs
    result = ecg.annotate(ecg.Recording(np.resize(signal, (round(86_400 * fs), 2)), fs))
    write = {"htmrs": lambda: result.report(tmp_path / f"day.{suffix}")}
    race(f"report on a day as {suffix}", "htmrs", write)
