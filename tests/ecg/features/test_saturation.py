import numpy as np
import pytest

from htmrs import ecg
from htmrs.ecg.features.saturation import without_saturation
from htmrs.ecg.filters import running_mean

FS = 360
LOOSE = slice(20 * FS, 40 * FS)


@pytest.fixture(scope="module")
def signal(minute):
    """Two leads, of which the second swings between its rails for a while."""
    drift = np.random.default_rng(0).normal(size=len(minute.signal))
    drift = running_mean(running_mean(drift, 91), 91)
    leads = np.outer(minute.signal, [1, -0.6])
    leads[LOOSE, 1] = np.clip(30 * drift / drift.std(), -5, 5)[LOOSE]
    return leads


def test_a_saturated_lead_does_not_spoil_a_clean_one(minute, signal):
    recording = ecg.Recording(signal, FS)
    given = ecg.annotate(recording, beats=minute.beats)
    for result in (ecg.annotate(recording), given, ecg.Review(recording).annotation):
        assert minute.has(result.samples)
        assert set(result.labels) == {"N"}
        assert result.recording is recording
    assert np.isfinite(recording.signal).all()


@pytest.mark.parametrize("size", [500, 4000, 60 * FS])
def test_only_its_surroundings_are_left_out_however_it_is_read(signal, size):
    screened = without_saturation(ecg.Recording(signal, FS))
    pieces = [screened.window(at, at + size) for at in range(0, len(signal), size)]
    lost = np.isnan(np.concatenate(pieces)[: len(signal)])
    assert lost[LOOSE, 1].all()
    assert lost.sum() == lost[12 * FS : 48 * FS, 1].sum()
    assert (lost == np.isnan(without_saturation(ecg.Recording(signal, FS)).signal)).all()


@pytest.mark.parametrize("kind", ["all clip", "other dead", "last bit", "smooth", "clipped beats"])
def test_what_may_be_the_heart_stays(signal, kind):
    first, second = signal.T
    leads = {
        "all clip": [second, -second],
        "other dead": [0.01 * first, second],
        "last bit": [first, 0.005 * np.sign(second)],
        "clipped beats": [first, np.clip(10 * first, 3.5, 5)],
        "smooth": [first, 2 * np.sin(np.arange(len(first)) * 2 * np.pi * 4.7 / FS)],
    }[kind]
    assert np.isfinite(without_saturation(ecg.Recording(np.transpose(leads), FS)).signal).all()
