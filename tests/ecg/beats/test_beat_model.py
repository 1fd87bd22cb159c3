import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from scipy.signal import resample_poly

import htmrs
from htmrs import ecg
from htmrs.ecg.beats.model import DEFAULT_MODEL, default_model
from htmrs.ecg.features import segments
from htmrs.ecg.features.extraction import features_by_strip
from htmrs.ecg.io.reference import AAMI

STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture(scope="module")
def case(patient):
    signal, marks, symbols = patient(100)
    return signal, marks, np.array([AAMI[symbol] for symbol in symbols])


def probabilities(signal, marks, fs=360, unreadable=(), model=None):
    found = (model or default_model()).probabilities(ecg.Recording(signal, fs), marks, unreadable)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-5)
    return found


def labels(*arguments, **options):
    return np.array(list("NSVFQ"))[probabilities(*arguments, **options).argmax(axis=1)]


def test_one_pass_gives_the_probabilities_and_the_beliefs(case):
    model, recording = default_model(), ecg.Recording(case[0], 360)
    ((_, features),) = features_by_strip(recording, case[1], np.empty((0, 2), int))
    probabilities, beliefs = model.perceive(features, with_beliefs=True)
    np.testing.assert_array_equal(probabilities, model.perceive(features).probabilities)
    inputs = [features.input(names) for names in model._features]
    np.testing.assert_array_equal(beliefs, model._network.transform(inputs))


def test_segments_are_the_same_however_the_recording_is_read(case, monkeypatch):
    signal, marks = case[0].copy(), np.concatenate([[-9000, -20], case[1], [10**7]])
    signal[marks[5]], signal[marks[9] + 30] = np.inf, np.nan
    padded = ecg.Recording(signal, 360).window(-999, len(signal) + 999)
    rr = np.ones(len(marks), np.float32)
    expected = segments.cut(ecg.Recording(padded, 360), marks + 999, rr).segments
    monkeypatch.setattr(segments, "_VALUES_A_READ", 1500)
    found = segments.cut(ecg.Recording(signal, 360), marks, rr).segments
    np.testing.assert_array_equal(found, expected)
    assert np.isnan(found[[0, -1]]).all()
    assert not np.isinf(found).any()


def test_the_default_model_is_small_and_labels_a_simulated_patient(case):
    signal, marks, truth = case
    assert DEFAULT_MODEL.stat().st_size < 5e6
    assert default_model().classes == ("N", "S", "V", "F", "Q")
    assert (labels(signal, marks) == truth).all()


@pytest.mark.parametrize("gains", [(-1, -1), (1, -1), (1000, 0.01)])
def test_polarity_and_gain_do_not_matter(case, gains):
    signal, marks, _ = case
    changed = probabilities(signal * gains + 3, marks)
    np.testing.assert_allclose(changed, probabilities(signal, marks), atol=0.05)


@pytest.mark.parametrize("fs", [100, 128, 250, 1000, 2000])
def test_the_rate_does_not_matter(case, fs):
    signal, marks, truth = case
    assert (labels(resample_poly(signal, fs, 360), marks * fs // 360, fs) == truth).all()


def test_marks_may_be_off_by_tens_of_milliseconds(case):
    signal, marks, truth = case
    moved = marks + np.random.default_rng(0).integers(-15, 16, len(marks))
    assert (labels(signal, moved) == truth).all()


@pytest.mark.parametrize("others", [0, 1, 11])
@pytest.mark.parametrize("spoiled", ["flat", "missing", "noise"])
def test_one_good_lead_is_enough(case, others, spoiled):
    signal, marks, truth = case
    noise = np.random.default_rng(0).normal(0, 2, (len(signal), others))
    bad = noise * {"flat": 0, "missing": np.nan, "noise": 1}[spoiled]
    assert np.mean(labels(np.column_stack([bad, signal[:, 0]]), marks) == truth) > 0.98


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_a_few_beats_at_the_very_edges_are_normal(case, count):
    signal, marks, _ = case
    short = signal[marks[0] - 20 : marks[max(count - 1, 0)] + 30]
    assert labels(short, marks[:count] - marks[0] + 20).tolist() == ["N"] * count


@pytest.mark.parametrize("value", [0, np.nan, 1e38])
def test_a_signal_with_nothing_in_it_still_gets_probabilities(value):
    signal = value * np.random.default_rng(0).uniform(-1, 1, 3000)
    assert probabilities(signal, [0, 5, 5, 900, 2999]).shape == (5, 5)


def test_no_interval_counts_across_a_gap(case):
    signal, marks, truth = case
    starts = marks[20:220:20] + 180
    gaps = np.column_stack([starts, starts + 1500])
    lost = ((marks[:, None] > gaps[:, 0]) & (marks[:, None] < gaps[:, 1] + 100)).any(axis=1)
    signal = signal.copy()
    for start, stop in gaps:
        signal[start:stop] = np.nan
    found = labels(signal, marks[~lost], unreadable=gaps)
    assert (found[truth[~lost] == "N"] == "N").all()

    seconds = segments.rr_intervals(
        np.array([0, 10, 20, 30, 40]), 10, np.array([[12, 15], [25, 30]])
    )
    np.testing.assert_array_equal(seconds, [np.nan, 1, np.nan, np.nan, 1])


def test_a_long_recording_is_read_in_pieces_and_may_drift(patient):
    halves = [patient(seed, 2000, usual) for seed, usual in ((100, "N"), (101, "L"))]
    signal = np.concatenate([half[0] for half in halves * 2]).astype(np.float32)
    starts = np.cumsum([0] + [len(half[0]) for half in halves * 2])
    marks = np.concatenate([h[1] + start for h, start in zip(halves * 2, starts, strict=False)])
    truth = [AAMI[symbol] for half in halves * 2 for symbol in half[2]]
    reads = []

    def fetch(start, stop):
        reads.append(stop - start)
        return signal[start:stop]

    found = default_model().probabilities(ecg.Recording.on_demand(fetch, signal.shape, 360), marks)
    assert np.mean(np.array(list("NSVFQ"))[found.argmax(axis=1)] == truth) > 0.97
    assert max(reads) < len(signal) / 2


@pytest.mark.parametrize(
    ("symbol", "seconds"),
    [("A", 0.4), ("V", 0.42), ("N", 0.9 - 0.42 * np.hanning(600) ** 0.5)],
    ids=["atrial", "ventricular", "sinus"],
)
def test_minutes_of_tachycardia_do_not_become_the_usual_rhythm(patient, symbol, seconds):
    during = slice(500, 1100)
    signal, marks, _ = patient(100, 1600, episode=(during, symbol, seconds))
    assert np.mean(labels(signal, marks)[during] == AAMI[symbol]) > 0.9


def test_a_slow_ventricular_rhythm_at_the_very_end_does_not_become_usual(patient):
    signal, marks, _ = patient(100, 610, episode=(slice(490, 610), "V", 1.1))
    assert np.mean(labels(signal, marks)[490:] == "V") > 0.9


@pytest.mark.parametrize("beats", [13, 40, 600])
@pytest.mark.parametrize("rhythm", ["arrhythmia", "tachycardia"])
def test_sinus_rhythms_give_no_s_beats(patient, rhythm, beats):
    breaths = np.sin(2 * np.pi * np.arange(beats) / 5.3)
    seconds = 0.95 + 0.13 * breaths if rhythm == "arrhythmia" else 0.45 + 0.005 * breaths
    signal, marks, _ = patient(100, beats, episode=(slice(None), "N", seconds))
    assert set(labels(signal[:, 0], marks)) == {"N"}


def test_bursts_of_artefact_in_short_strips_give_no_runs_of_v_beats(patient):
    runs = 0
    for seed in range(20):
        signal, marks, _ = patient(seed, 36, episode=(slice(None), "N", 0.8))
        white = np.random.default_rng(seed).normal(size=5 * 288)
        burst = ndimage.gaussian_filter1d(white, 12) * np.hanning(len(white)) ** 0.5
        signal[marks[10] :, 0][: len(burst)] += burst * np.ptp(signal[:, 0]) / burst.std()
        runs += "VVV" in "".join(labels(signal[:, 0], marks))
    assert runs == 0


def test_a_run_of_v_beats_in_a_short_strip_is_found(patient):
    signal, marks, _ = patient(100, 36, episode=(slice(10, 15), "V", 0.42))
    assert set(labels(signal[:, 0], marks)[10:15]) == {"V"}


def test_beats_out_of_order_are_refused(case):
    with pytest.raises(ValueError, match="ascending"):
        probabilities(case[0], [900, 300])


def test_labelling_does_not_import_scikit_learn():
    code = (
        "import sys; from htmrs import ecg"
        "\necg.annotate(ecg.Recording([0.0] * 999, 360), beats=[9])"
        "\nassert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["beats-v1.htmrs", "beats-named-features-v1.htmrs"])
def test_a_stored_model_still_labels(case, name):
    signal, marks, truth = case
    model = htmrs.load(STORED / name)
    assert np.mean(labels(signal, marks, model=model) == truth) > 0.98
    assert (model.beats_a_strip, model._timing) == (3000, None)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", ["plain", "spreadsheet", "chest-strap", "apple-watch"])
def test_exports_get_their_reference_labels(data, name, sign):
    recording = ecg.read(data / "exports" / f"{name}.csv")
    rows = (data / "exports" / "reference.csv").read_text().split()[1:]
    result = ecg.annotate(ecg.Recording(sign * recording.signal, recording.fs))
    assert result.labels.tolist() == [row[-1] for row in rows]


def test_a_first_beat_is_not_early_for_lack_of_one_before_it(data):
    opening = ecg.Recording(ecg.read(data / "mitdb/119").window(0, 1150), 360)
    assert ecg.annotate(opening).labels.tolist() == ["N", "V", "N"]
