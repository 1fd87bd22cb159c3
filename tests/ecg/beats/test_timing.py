from dataclasses import replace

import numpy as np
import pytest

import htmrs
from htmrs._utils import storage
from htmrs.ecg.beats.model import default_model
from htmrs.ecg.beats.timing_training import Timed, learn_timing


def sinus(random, beats=600):
    rr = random.uniform(0.7, 1) * random.lognormal(0, 0.015, beats)
    return Timed(rr.astype(np.float32), np.full(beats, "N", "U2"))


def with_early_beats(random):
    rr, labels = sinus(random)
    early = random.choice(np.arange(5, len(rr) - 5, 5), 30, replace=False)
    rr[early] *= 0.65
    rr[early + 1] *= 1.15
    labels[early] = "S"
    return Timed(rr, labels)


def fibrillation(random):
    return Timed(random.gamma(16, 0.04, 600).astype(np.float32), np.full(600, "AF"))


def found(network, beats):
    return network.ectopic(beats.rr, beats.labels == "V") > 0.5


@pytest.mark.parametrize("shipped", [True, False])
def test_early_beats_are_s_and_those_of_fibrillation_are_not(shipped):
    random = np.random.default_rng(0)
    patients = (make(random) for make in [sinus, with_early_beats, fibrillation] * 6)
    network = default_model()._timing if shipped else learn_timing(patients)
    beats = with_early_beats(random)
    np.testing.assert_array_equal(found(network, beats), beats.labels == "S")
    assert found(network, fibrillation(random)).mean() < 0.05


def test_the_beat_after_an_interpolated_v_beat_is_not_early():
    beats = sinus(np.random.default_rng(0))
    beats.labels[20::20] = "V"
    beats.rr[20::20] *= 0.5
    beats.rr[21::20] *= 0.55
    assert not found(default_model()._timing, beats).any()


def test_a_network_with_an_unknown_feature_is_refused(tmp_path):
    state = default_model()._state()
    state.settings["timing"]["features"] = ["qt_interval"]
    storage.save(tmp_path / "later.htmrs", "BeatModel", state)
    with pytest.raises(ValueError, match="upgrade"):
        htmrs.load(tmp_path / "later.htmrs")


def test_a_users_model_keeps_the_timing_network_in_its_own_file(trained, tmp_path):
    trained.save(tmp_path / "with.htmrs")
    replace(trained, _timing=None).save(tmp_path / "without.htmrs")
    assert htmrs.load(tmp_path / "with.htmrs")._timing.features == default_model()._timing.features
    assert htmrs.load(tmp_path / "without.htmrs")._timing is None
