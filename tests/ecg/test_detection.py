import numpy as np
import pytest
import sleepecg
from scipy.signal import lfilter

import htmrs
from htmrs import ecg
from htmrs.ecg import detection
from htmrs.ecg.features.windows import BEFORE
from htmrs.ecg.io.reading import read_noise
from htmrs.evaluation.beats.ec57 import match, with_noise

FS = 360


def detect(signal, fs=FS):
    return ecg.detect(ecg.Recording(signal, fs))


def pops(kind, seconds, per_second=1.0):
    """What a loose electrode makes: jumps of any size and sign, at random times."""
    rng = np.random.default_rng(5)
    count = seconds * FS
    sizes = rng.choice([-1, 1], count) * rng.lognormal(0, 0.6, count)
    jumps = sizes * (rng.random(count) < per_second / FS)
    decay_seconds = {"steps": 3, "pops": 0.15, "spikes": 0.003}[kind]
    return lfilter([1], [1, -np.exp(-1 / FS / decay_seconds)], jumps) + rng.normal(0, 0.01, count)


def hum(count, hertz, phase):
    return np.sin(2 * np.pi * hertz * np.arange(count) / FS + phase)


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
    noises = {"hiss": 0.05 * noise, "roar": noise, "hum": hum(stop - start, 50, 0)}
    fillings = {"gap": np.nan, "infinite": np.inf, "flat": 0, "rail": 5}
    signal[start:stop] = (fillings | noises)[filling]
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


@pytest.mark.parametrize("per_second", [0.4, 1.5])
@pytest.mark.parametrize("kind", ["steps", "pops", "spikes"])
def test_a_loose_electrode_is_unreadable_and_spoils_no_other_lead(minute, kind, per_second):
    loose = pops(kind, 60, per_second)
    assert np.diff(detect(loose).unreadable).sum() > 0.9 * len(loose)
    found = detect(np.column_stack([loose, minute.signal])).samples
    assert (match(minute.beats, found, 0.15 * FS) >= 0).all()
    assert len(found) <= len(minute.beats) + 1


@pytest.mark.parametrize("phase", [0, 1.5, 4])
@pytest.mark.parametrize("hertz", [50, 60])
@pytest.mark.parametrize("start", [0, 20.1])
def test_the_start_of_hum_is_no_beat(minute, start, hertz, phase):
    first = round(start * FS)
    mains = np.pad(3 * hum(len(minute.signal) - first, hertz, phase), (first, 0))
    assert minute.has(detect(minute.signal + mains).samples)
    alone = np.where(np.arange(len(mains)) < first, minute.signal, mains)
    assert minute.has(detect(alone).samples, outside=(start, 60))


@pytest.mark.parametrize(
    ("kinds", "intervals"),
    [
        ("N", (0.35, 1.2)),
        ("N", (0.8, 2.4)),
        ("L", (0.35, 1)),
        ("V", (0.3, 0.32)),
        ("NV", (0.45, 1)),
    ],
    ids=["fibrillation", "slow fibrillation", "wide fibrillation", "tachycardia", "multiform"],
)
def test_arrhythmia_is_not_noise(kinds, intervals):
    rng = np.random.default_rng(6)
    beats = np.rint(FS * rng.uniform(*intervals, 80).cumsum()).astype(int) + BEFORE
    shapes = ecg.simulate_beats(80, kinds, random_state=0).windows[: 80 if kinds == "NV" else 1]
    signal = rng.normal(0, 0.02, beats[-1] + FS)
    for beat, shape in zip(beats, np.resize(shapes, (80, shapes.shape[1])), strict=True):
        tapered = shape - np.linspace(shape[0], shape[-1], len(shape))
        signal[beat - BEFORE :][: len(shape)] += tapered
    found = detect(signal)
    assert not len(found.unreadable)
    assert (match(beats, found.samples, 0.15 * FS) >= 0).mean() > 0.9


@pytest.mark.parametrize("wander", [0, 0.3])
def test_a_pause_is_readable_and_stays_empty(simulate, wander):
    trace = simulate([*np.arange(0.5, 20, 0.8), *np.arange(25, 40, 0.8)], 40)
    found = detect(trace.signal + wander * hum(40 * FS, 0.25, 0))
    assert trace.has(found.samples)
    assert not len(found.unreadable)


def test_a_saturated_amplifier_makes_no_pause():
    found = detect(sleepecg.get_toy_ecg()[0])
    saturated = [[42, 43.9], [96.5, 98.7], [209, 213.4]]
    np.testing.assert_allclose(found.unreadable / FS, saturated, atol=0.5)


@pytest.mark.parametrize("hiss", [0, 0.005])
def test_a_trace_held_at_the_rail_makes_no_pause_and_its_edges_no_beats(minute, hiss):
    signal = minute.signal.copy()
    signal[round(20.1 * FS) :][: 4 * FS] = np.random.default_rng(7).normal(4, hiss, 4 * FS)
    found = detect(signal)
    assert minute.has(found.samples, outside=(20.1, 24.1))
    np.testing.assert_allclose(found.unreadable / FS, [[20.1, 24.1]], atol=0.6)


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
    assert [65 * FS, 150 * FS] in whole.unreadable.tolist()


@pytest.mark.parametrize("record", ["mitdb/107", "mitdb/108", "mitdb/119", "mitdb/208", "svdb/800"])
def test_real_records(data, record):
    recording = ecg.read(data / record)
    reference, _ = ecg.read_reference(data / record)
    found = ecg.detect(recording).samples
    hits = (match(reference, found, 0.15 * recording.fs) >= 0).sum()
    assert hits > 0.995 * max(len(reference), len(found))


@pytest.mark.parametrize("leads", [[0], [0, 1]])
@pytest.mark.parametrize("noise", ["em", "ma", "bw"])
def test_real_noise_is_unreadable(data, noise, leads):
    signal = ecg.read(data / "nstdb" / noise, leads=["1", "2"]).signal[: 900 * FS, leads]
    assert np.diff(detect(signal).unreadable).sum() > 0.99 * len(signal)


def test_electrode_motion_in_place_of_a_real_record(data):
    signal = ecg.read(data / "mitdb/119").signal[: 120 * FS].copy()
    before = detect(signal).samples / FS
    signal[40 * FS : 70 * FS] = ecg.read(data / "nstdb/em").signal[: 30 * FS]
    found = detect(signal)
    np.testing.assert_allclose(found.unreadable / FS, [[40, 70]], atol=3)
    assert len(found.samples) == pytest.approx(((before < 40) | (before > 70)).sum(), abs=4)


@pytest.mark.parametrize("leads", [[0], [0, 1]])
@pytest.mark.parametrize("record", ["201", "203", "223"])
def test_real_arrhythmia_stays_readable_under_electrode_motion(data, record, leads):
    recording, noise = ecg.read(data / "mitdb" / record), ecg.read(data / "nstdb/em")
    reference, symbols = ecg.read_reference(data / "mitdb" / record)
    signal = with_noise(recording, reference[symbols == "N"], noise, decibels=18).signal[:, leads]
    assert np.diff(detect(signal).unreadable).sum() < 0.005 * len(signal)


def test_artefacts_do_not_set_the_rate_of_a_slow_heart(data):
    recording, noise = ecg.read(data / "mitdb/101"), read_noise(data / "nstdb/em")
    reference, symbols = ecg.read_reference(data / "mitdb/101")
    noisy = with_noise(recording, reference[symbols == "N"], noise, decibels=6)
    found, reference = detect(noisy.signal[: 900 * FS]).samples, reference[reference < 900 * FS]
    hits = np.sum(match(reference, found, 0.15 * FS) >= 0)
    assert hits > 0.83 * max(len(reference), len(found))


def test_ventricular_flutter_has_no_beats_and_makes_no_pause(data):
    found = detect(ecg.read(data / "mitdb/207").signal[1510 * FS : 1670 * FS])
    # Its annotators have flutter from 1541 to 1638 s.
    np.testing.assert_allclose(found.unreadable[-1] / FS + 1510, [1541, 1638], atol=2)


def test_beats_that_keep_time_are_readable_however_mangled(data):
    recording = ecg.read(data / "wfdb-forms/v102s")
    # Its QRS complexes overflow the recorder's range, and no two look alike.
    samples, unreadable = ecg.detect(recording)
    assert unreadable[0, 0] > 240 * recording.fs
    assert 410 <= np.sum(samples < 240 * recording.fs) <= 420
