import numpy as np
import pytest

from htmrs import ecg

# Each wave's time from the middle of the QRS complex, its width and its height.
P = [(-0.19, 0.02, 0.15)]
NARROW = [(-0.025, 0.008, -0.1), (0, 0.01, 1.2), (0.025, 0.008, -0.25), (0.22, 0.04, 0.3)]
BROAD = [(0, 0.038, -1.5), (0.21, 0.055, 0.6)]
SPIKE = [(-0.09, 0.0015, 1.5)]


def recording_of(beats, fs=360, leads=1):
    """Each of `beats` is the seconds since the one before, and its waves."""
    peaks = np.cumsum([rr for rr, _ in beats])
    times = np.arange(int((peaks[-1] + 0.45) * fs)) / fs
    signal = np.random.default_rng(0).normal(0, 0.005, (len(times), leads))
    for peak, (_, waves) in zip(peaks, beats, strict=True):
        near = slice(*times.searchsorted([peak - 0.5, peak + 0.5]))
        for at, width, height in waves:
            wave = height * np.exp(-(((times[near] - peak - at) / width) ** 2) / 2)
            signal[near] += wave[:, None] * np.cos(np.arange(leads))
    return ecg.Recording(signal, fs), np.rint(peaks * fs)


def labelled(beats, **recorder):
    recording, r_peaks = recording_of(beats, **recorder)
    return ecg.annotate(recording, beats=r_peaks)


def names(result):
    return [episode.name for episode in result.rhythms]


@pytest.mark.parametrize(("fs", "leads"), [(128, 2), (360, 1), (1000, 12)])
def test_a_broad_tachycardia_is_ventricular_with_no_normal_beat_beside_it(fs, leads):
    result = labelled([(0.38, BROAD)] * 30, fs=fs, leads=leads)
    assert set(result.labels) == {"V"}
    assert names(result) == ["vt"]


@pytest.mark.parametrize("waves", [NARROW, P + NARROW])
def test_a_narrow_tachycardia_is_not(waves):
    assert "V" not in labelled([(0.4, waves)] * 30).labels


def as_page(columns):
    """Each of the four `columns` is a recording, of which a page shows one quarter."""
    size = len(columns[0]) // 4
    signal = np.full((4 * size, 4), np.nan)
    for lead, column in enumerate(columns):
        signal[lead * size :][:size, lead] = column.window(lead * size, (lead + 1) * size)[:, 0]
    return ecg.Recording(signal, columns[0].fs)


@pytest.mark.parametrize(
    ("waves", "expected"),
    [([BROAD, BROAD, BROAD, NARROW], "V"), ([BROAD, BROAD, NARROW, NARROW], "N")],
)
def test_a_page_is_judged_in_all_its_columns(waves, expected):
    columns, r_peaks = zip(*(recording_of([(0.38, x)] * 28) for x in waves), strict=True)
    labels = ecg.annotate(as_page(columns), beats=r_peaks[0]).labels
    assert set(labels[1:13]) == {expected}


def test_the_irregularity_of_fibrillation_shows_that_broad_beats_are_conducted():
    intervals = np.random.default_rng(1).uniform(0.33, 0.59, 60)
    assert "vt" not in names(labelled([(rr, BROAD) for rr in intervals]))


def test_so_do_slower_beats_of_the_same_shape_even_in_another_strip():
    result = labelled([(0.9, P + BROAD)] * 50 + [(0.42, BROAD)] * 3500, fs=128)
    assert "vt" not in names(result)


def test_the_few_narrow_beats_before_a_long_tachycardia_are_not_the_odd_ones():
    result = labelled([(0.8, P + NARROW)] * 8 + [(0.38, BROAD)] * 60)
    assert "".join(result.labels) == "N" * 8 + "V" * 60


@pytest.mark.parametrize(("fs", "leads"), [(250, 2), (500, 1), (2000, 12)])
def test_paced_beats_are_q(fs, leads):
    result = labelled([(0.857, SPIKE + BROAD)] * 12, fs=fs, leads=leads)
    assert set(result.labels) == {"Q"}
    assert names(result) == ["paced"]


def test_a_pacemaker_that_steps_in_now_and_then():
    beats = ([(0.8, P + NARROW)] * 7 + [(1.0, SPIKE + BROAD)] * 2) * 4
    assert "".join(labelled(beats, fs=500).labels) == "NNNNNNNQQ" * 4


@pytest.mark.filterwarnings("error")
def test_several_marks_on_each_complex_raise_no_warning():
    recording, r_peaks = recording_of([(0.8, BROAD)] * 10)
    assert len(ecg.annotate(recording, beats=(r_peaks[:, None] + np.arange(-8, 9)).ravel())) == 170


def test_a_real_strip_of_nothing_but_tachycardia(data):
    assert names(ecg.annotate(ecg.read(data / "inputs/vt-30s-360hz.txt", fs=360))) == ["vt"]


@pytest.mark.parametrize("record", ["111", "212", "214"])
def test_bundle_branch_block_in_a_new_patient_stays_normal_at_a_faster_rate(data, record):
    signal = ecg.read(data / "mitdb" / record).window(0, 360 * 60)
    result = ecg.annotate(ecg.Recording(signal, 360 * 1.5))
    assert result.counts["N"] > 0.85 * len(result)
    assert "vt" not in names(result)


def test_a_steady_idioventricular_rhythm_is_not_taken_for_pacing(data):
    assert ecg.annotate(data / "mitdb/207").counts["Q"] < 10
