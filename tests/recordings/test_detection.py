import numpy as np
import pytest
import sleepecg

import htmrs
from htmrs import ecg
from htmrs.ecg import detection
from htmrs.evaluation.ec57 import match

FS = 360


def detect(signal, fs=FS):
    return ecg.detect(ecg.Recording(signal, fs))


@pytest.mark.parametrize("fs", [100, 128, 250, 360, 512, 2000])
@pytest.mark.parametrize("gain", [1, -1, 1000])
def test_any_rate_gain_and_polarity(minute, fs, gain):
    found = detect(gain * minute.at(fs), fs)
    assert minute.has(found.samples, fs)
    assert not len(found.unreadable)


@pytest.mark.parametrize("per_minute", [25, 40, 120, 200])
def test_slow_and_fast_hearts(simulate, per_minute):
    trace = simulate(np.arange(0.3, 59.8, 60 / per_minute), 60)
    assert trace.has(detect(trace.signal).samples)


@pytest.mark.parametrize("times", [[0.3, 1.1], [0.05, 0.85, 1.65], [0.4, 1.2, 1.95]])
def test_a_few_beats_up_to_the_edges(simulate, times):
    trace = simulate(times, 2)
    assert trace.has(detect(trace.signal).samples)


@pytest.mark.parametrize("stretch", [(0, 20), (20, 24), (20, 40), (40, 60)])
@pytest.mark.parametrize("filling", ["gap", "infinite", "flat", "rail", "hiss", "roar", "hum"])
def test_unreadable_stretches_have_no_beats(minute, stretch, filling):
    signal, (start, stop) = minute.signal.copy(), np.multiply(stretch, FS)
    noise = np.random.default_rng(1).normal(size=stop - start)
    hum = np.sin(2 * np.pi * 50 * np.arange(stop - start) / FS)
    fillings = {"gap": np.nan, "infinite": np.inf, "flat": 0, "rail": 5}
    signal[start:stop] = (fillings | {"hiss": 0.05 * noise, "roar": noise, "hum": hum})[filling]
    found = detect(signal)
    assert minute.has(found.samples, outside=stretch)
    np.testing.assert_allclose(found.unreadable / FS, [stretch], atol=0.6)


@pytest.mark.parametrize("kind", ["white", "brown", "flat", "gap"])
def test_nothing_but_noise(kind):
    white = np.random.default_rng(2).normal(size=120 * FS)
    found = detect(
        {"white": white, "brown": white.cumsum(), "flat": 0 * white}.get(kind, white * np.nan)
    )
    assert not len(found.samples)
    assert found.unreadable.tolist() == [[0, len(white)]]


def test_a_pause_is_readable_and_stays_empty(simulate):
    trace = simulate([*np.arange(0.5, 20, 0.8), *np.arange(25, 40, 0.8)], 40)
    found = detect(trace.signal)
    assert trace.has(found.samples)
    assert not len(found.unreadable)


def test_a_saturated_amplifier_makes_no_pause():
    found = detect(sleepecg.get_toy_ecg()[0])
    np.testing.assert_allclose(found.unreadable / FS, [[209, 213.4]], atol=0.5)


def test_the_good_lead_decides(minute):
    noise = np.random.default_rng(3).normal(size=len(minute.signal))
    assert minute.has(detect(np.column_stack([noise, 0 * noise, -0.2 * minute.signal])).samples)


def test_a_lead_that_falls_silent_does_not_drown_the_other(minute):
    rng = np.random.default_rng(4)
    silent = minute.signal.copy()
    silent[20 * FS : 25 * FS] = rng.normal(0, 0.001, 5 * FS)
    rough = minute.signal + rng.normal(0, 0.2, len(silent))
    assert minute.has(detect(np.column_stack([silent, rough])).samples)


def test_chunks_and_threads_leave_no_trace(monkeypatch):
    lead = sleepecg.get_toy_ecg()[0]
    signal = np.column_stack([lead, np.roll(lead, 2)])
    signal[65 * FS : 150 * FS] = np.nan
    whole = detect(signal)
    monkeypatch.setattr(detection, "_CHUNK_VALUES", 1)
    htmrs.set_num_threads(1)
    try:
        chunked = detect(signal)
    finally:
        htmrs.set_num_threads(None)
    np.testing.assert_array_equal(chunked.samples, whole.samples)
    np.testing.assert_array_equal(chunked.unreadable, whole.unreadable)
    assert whole.unreadable[0].tolist() == [65 * FS, 150 * FS]


@pytest.mark.parametrize("record", ["mitdb/108", "mitdb/119", "mitdb/208", "svdb/800"])
def test_real_records(data, record):
    recording = ecg.read(data / record)
    reference, _ = ecg.read_reference(data / record)
    found = ecg.detect(recording).samples
    hits = (match(reference, found, 0.15 * recording.fs) >= 0).sum()
    assert hits > 0.995 * max(len(reference), len(found))
