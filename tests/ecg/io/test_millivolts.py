import numpy as np
import pytest

from htmrs import ecg
from htmrs.ecg.io.journal import fingerprint
from htmrs.ecg.io.objects import recording_from

FS = 360


def span(recording):
    return np.median(np.ptp(recording.signal[:, 0].reshape(-1, FS), axis=1))


@pytest.mark.parametrize(("gain", "unit"), [(1, "mV"), (0.15, "mV"), (1000, "µV"), (0.001, "V")])
def test_values_of_a_usual_size_get_a_unit(minute, gain, unit):
    recording = recording_from(gain * minute.signal, FS)
    assert (recording.estimated_unit, recording.notes) == (unit, ())


@pytest.mark.parametrize("gain", [0.05, 15, 50, 200, 40_000])
def test_other_values_get_a_usual_size_whatever_their_drift(minute, gain):
    drift = np.linspace(1, 5, len(minute.signal))
    recording = recording_from(gain * (minute.signal + drift), FS)
    assert recording.estimated_unit == "arbitrary"
    assert "scale is unknown" in recording.notes[0]
    assert span(recording) == pytest.approx(2, rel=0.1)


def test_values_of_both_signs_may_be_a_small_ecg_and_are_enlarged_less(minute):
    assert span(recording_from(200 * minute.signal, FS)) == pytest.approx(1.2, rel=0.1)


def test_one_lead_of_a_usual_size_vouches_for_the_others(minute):
    recording = recording_from(np.outer(minute.signal, [100, 1000]), FS, ["I", "II"])
    assert recording.estimated_unit == "µV"


@pytest.mark.parametrize("beating", [0, 10])
def test_a_trace_that_is_nearly_all_flat_is_not_enlarged(minute, beating):
    signal = np.random.default_rng(0).normal(0, 0.01, 300 * FS)
    signal[: beating * FS] = minute.signal[: beating * FS]
    assert recording_from(signal, FS, "II").estimated_unit == "mV"


def test_a_stated_unit_is_believed(minute, write_record):
    recording = ecg.read(write_record(200 * minute.signal, ["II"], "uV"))
    np.testing.assert_allclose(recording.signal[:, 0], 0.2 * minute.signal, atol=1e-3)


def test_scaling_keeps_the_fingerprint_that_saved_reviews_have(minute):
    counts = np.rint(200 * minute.signal + 1024)
    as_microvolts = ecg.Recording(counts * 0.001, FS)
    assert fingerprint(recording_from(counts, FS)) == fingerprint(as_microvolts)
