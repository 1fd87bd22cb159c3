"""Beats that are given with a recording: where they lie, and what they leave out."""

import json

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from htmrs import ecg
from htmrs.ecg.beats import training
from htmrs.ecg.io.given_beats import read_given
from htmrs.ecg.io.labelled import LabelledRecord
from htmrs.ecg.review.folder import ReviewFolder

FS = 360


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def uneven(simulate):
    return simulate(np.random.default_rng(0).uniform(0.7, 1, 45).cumsum(), 60)


def write(signal, first=0.0, unit=1):
    rows = np.c_[(first + np.arange(len(signal)) / FS) * unit, signal]
    heading = f"time ({'s' if unit == 1 else 'ms'}),ECG (mV)"
    np.savetxt("e.csv", rows, "%.4f", ",", header=heading, comments="")
    return ecg.read("e.csv")


@pytest.mark.parametrize("on_its_clock", [True, False])
@pytest.mark.parametrize(("first", "unit"), [(0.1, 1), (0.5, 1), (-0.4, 1), (7, 1000), (1.7e9, 1)])
def test_times_count_from_the_start_or_on_the_clock(tmp_path, uneven, first, unit, on_its_clock):
    recording = write(uneven.signal, first, unit)
    np.savetxt("b.csv", uneven.beats / FS + first * on_its_clock, "%.4f")
    assert read_given(tmp_path / "b.csv", recording).samples.tolist() == uneven.beats.tolist()


@pytest.mark.parametrize(("shift", "scale"), [(150, 1), (0, 250 / 360)])
def test_beats_that_miss_the_complexes_are_refused(cli, uneven, shift, scale):
    write(uneven.signal)
    np.savetxt("b.csv", uneven.beats * scale + shift, "%d")
    assert cli("annotate", "e.csv", "--beats", "b.csv").refused("miss the recording's QRS")


def test_a_few_beats_marked_at_their_onsets_are_taken(tmp_path, uneven):
    np.savetxt("b.csv", given := uneven.beats[::4] - 20, "%d")
    assert read_given(tmp_path / "b.csv", write(uneven.signal)).samples.tolist() == given.tolist()


@pytest.mark.parametrize("lost", [(20, 40), (20, 22), (30, 60)])
def test_beats_that_are_left_out_make_no_pause(minute, lost):
    given = minute.beats[(minute.beats < lost[0] * FS) | (minute.beats > lost[1] * FS)]
    result = ecg.annotate(minute.signal, beats=given, fs=FS)
    assert result.samples.tolist() == given.tolist()
    np.testing.assert_allclose(result.unreadable / FS, [lost], atol=0.8)
    assert np.nanmax(result.intervals) == pytest.approx(0.8, abs=0.01)


def test_a_true_pause_stays_though_a_small_wave_lies_in_it(simulate):
    trace = simulate(np.r_[0.5:20:0.8, 23:40:0.8], 40)
    signal = trace.signal + 0.3 * simulate([21.3], 40).signal
    result = ecg.annotate(signal, beats=trace.beats, fs=FS)
    assert ecg.Findings(result).pauses.seconds == pytest.approx([3.3], abs=0.01)


def test_sharp_p_waves_in_a_standstill_are_not_taken_for_beats_left_out(simulate):
    trace = simulate(np.r_[0.5:20:0.8, 28:40:0.8], 40)
    blunt = gaussian_filter1d(trace.signal, 5)
    signal = blunt + 0.2 * simulate(np.r_[20.5:27.5:0.8], 40).signal
    result = ecg.annotate(signal, beats=trace.beats, fs=FS)
    assert ecg.Findings(result).pauses.seconds == pytest.approx([8.3], abs=0.01)


@pytest.mark.parametrize("has_beats", [True, False])
def test_what_a_review_marks_unreadable_stays_so(cli, simulate, has_beats):
    times = np.arange(0.5, 60, 0.8)
    write(simulate(times[(times < 20) | (times > 40) | has_beats], 60).signal)
    folder = ReviewFolder("e.csv", "o")
    folder.review.mark(19.7 + 1 / FS, 40.5, "unreadable")
    export = folder.export()[0]
    found = json.loads(cli("annotate", "e.csv", "--beats", export, "--json").out)["rhythms"]
    assert [episode["name"] for episode in found] == ["sinus", "unreadable", "sinus"]
    assert (found[1]["start_s"], found[1]["stop_s"]) == pytest.approx((19.7, 40.5), abs=0.05)
    record = LabelledRecord.read(export)
    assert np.nanmax(training._cut(record, record.samples).rr) == pytest.approx(0.8, abs=0.01)
