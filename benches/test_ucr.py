"""aeon pins numpy, so these run in an environment of their own: see docs/results.md."""

import os

import pytest

import htmrs
from htmrs.evaluation.ucr import archive

rockets = pytest.importorskip("aeon.classification.convolution_based")
pytestmark = pytest.mark.skipif(not os.environ.get("HTMRS_DATA"), reason="needs HTMRS_DATA")
NAMES = ["htmrs", "MiniRocket"]
SETS = ["ItalyPowerDemand", "SwedishLeaf", "GunPoint", "CricketX", "WormsTwoClass"]


@pytest.fixture(scope="module", params=SETS)
def named(request):
    return request.param, archive.read(archive.files()[request.param])


def trained(name, threads, split):
    model = htmrs.SignalClassifier()
    if name != "htmrs":
        model = rockets.MiniRocketClassifier(n_jobs=threads, random_state=0)
    return model.fit(split.X_train, split.y_train)


@pytest.mark.parametrize("name", NAMES)
def test_learning(race, threads, named, name):
    title, split = named
    trained(name, threads, split)
    race(f"learn {title}", name, {name: lambda: trained(name, threads, split)})


@pytest.mark.parametrize("name", NAMES)
def test_classifying(race, threads, named, name):
    title, split = named
    model = trained(name, threads, split)
    race(f"classify {title}", name, {name: lambda: model.predict(split.X_test)})
