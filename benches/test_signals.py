import os

import numpy as np
import pytest
from scipy.signal import welch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import htmrs
from htmrs.evaluation.eeg import bonn

NAMES = ["htmrs", "extra trees"]


@pytest.fixture(scope="module")
def segments():
    if not os.environ.get("HTMRS_DATA"):
        pytest.skip("needs HTMRS_DATA")
    return bonn.load()


def untrained(name, threads):
    if name == "htmrs":
        return htmrs.SignalClassifier()
    spectra = FunctionTransformer(lambda signals: np.log(welch(signals)[1]))
    return make_pipeline(spectra, ExtraTreesClassifier(n_jobs=threads, random_state=0))


@pytest.mark.parametrize("name", NAMES)
def test_learning_eeg(race, threads, segments, name):
    model = untrained(name, threads)
    race("learn 500 EEG segments", name, {name: lambda: model.fit(segments.signals, segments.sets)})


@pytest.mark.parametrize("name", NAMES)
def test_classifying_eeg(race, threads, segments, name):
    model = untrained(name, threads).fit(segments.signals, segments.sets)
    race("classify 500 EEG segments", name, {name: lambda: model.predict(segments.signals)})


@pytest.mark.parametrize("channels", [1, 10, 64])
def test_explaining(race, channels):
    signals = np.random.default_rng(0).normal(size=(60, channels, 256))
    model = htmrs.SignalClassifier(drop_channels=False).fit(signals, np.arange(60) % 3)
    contenders = {"htmrs": lambda: model.explain(signals[:1])}
    race(f"explain a signal of {channels} channels", "htmrs", contenders)
