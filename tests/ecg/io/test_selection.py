"""Telling a file's ECG channels from the rest."""

import json
from pathlib import Path

import edfio
import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from htmrs import ecg
from htmrs.ecg.io.leads import ChannelError
from htmrs.ecg.io.reading import read_noise
from htmrs.ecg.io.waveform import PROBE_S, Look, look_of

FS = 360
T = np.arange(20 * FS) / FS
NOISE = np.random.default_rng(0).normal(size=len(T))
SINCE_BEAT = T % 0.8
OTHERS = {
    Look.FLAT: 0 * T + 512,
    Look.STEPS: np.arange(len(T)) % 200 * 2.0,
    Look.SINE: np.sin(2 * np.pi * 1.3 * T) + 0.01 * NOISE,
    Look.NOISE: np.round(np.abs(3 * NOISE)),
    Look.SLOW: np.sin(1.5 * T + np.sin(0.4 * T)) + 0.001 * NOISE,
    Look.PULSE: 70 + 90 * (SINCE_BEAT / 0.1) ** 3 * np.exp(-SINCE_BEAT / 0.06),
    Look.EEG: sosfilt(butter(2, [2, 14], "bandpass", fs=FS, output="sos"), 100 * NOISE),
}
FIBRILLATION = sosfilt(butter(4, [3.5, 6.5], "bandpass", fs=FS, output="sos"), 4 * NOISE)
ASYSTOLE = 0.01 * NOISE + 0.05 * np.sin(1.5 * T + np.sin(0.4 * T))


@pytest.fixture(scope="module")
def lead(minute):
    return minute.signal[: len(T)]


@pytest.fixture
def read(tmp_path):
    def read_columns(columns, header="", **options):
        np.savetxt(
            tmp_path / "a.csv", np.transpose(columns), "%.4f", ",", header=header, comments=""
        )
        return ecg.read(tmp_path / "a.csv", fs=FS, **options)

    return read_columns


@pytest.mark.parametrize("look", OTHERS)
def test_another_signal_is_left_out_or_refused(read, lead, look):
    recording = read([OTHERS[look], -lead])
    assert recording.channels_used == ("channel 2",)
    assert (recording.channels_left_out, recording.notes) == ({"channel 1": look.value}, ())
    np.testing.assert_allclose(recording.signal[:, 0], -lead, atol=1e-4)
    with pytest.raises(ChannelError, match=look.value):
        read([OTHERS[look]])
    assert read([OTHERS[look]], leads="1").n_leads == 1


@pytest.mark.parametrize("arrest", [FIBRILLATION, ASYSTOLE])
def test_an_arrest_is_analysed_with_a_note(read, arrest):
    recording = read([OTHERS[Look.PULSE], arrest])
    assert recording.channels_used == ("channel 2",)
    assert "may be another signal" in recording.notes[0]
    assert read([arrest], "II").notes == ()


def test_a_broad_tachycardia_needs_no_note(read):
    phase = T % 0.35
    beats = np.exp(-(((phase - 0.1) / 0.03) ** 2)) - 0.6 * np.exp(-(((phase - 0.22) / 0.05) ** 2))
    assert look_of(beats + 0.01 * NOISE, FS) is Look.BROAD
    recording = read([OTHERS[Look.PULSE], beats + 0.01 * NOISE])
    assert (recording.channels_used, recording.notes) == (("channel 2",), ())


def test_a_name_is_weighed_against_the_signal(read, lead):
    assert read([lead, OTHERS[Look.PULSE]], "ECG1,ECG2").leads == ("ECG1",)
    assert read([OTHERS[Look.NOISE], lead], "ECG,ch2").channels_used == ("ch2",)
    assert "looks like EEG" in read([OTHERS[Look.EEG]], "ECG").notes[0]
    with pytest.raises(ChannelError, match="sine"):
        read([OTHERS[Look.SINE]], "ECG")


def test_an_ecg_that_starts_late_is_found(read, lead):
    idle = np.tile(OTHERS[Look.NOISE], 10)
    assert read([np.r_[idle[: len(T) * 4], 1000 * lead, idle]]).notes == ()


def test_channels_at_other_rates_and_of_an_eeg_cap(lead, tmp_path):
    signals = [edfio.EdfSignal(OTHERS[Look.EEG], FS, label=f"D{i}") for i in range(1, 6)]
    signals += [edfio.EdfSignal(np.tile(NOISE, 2), 2 * FS, label="Aux")]
    edfio.Edf([*signals, edfio.EdfSignal(lead, FS, label="EXG1")]).write(tmp_path / "a.edf")
    recording = ecg.read(tmp_path / "a.edf")
    assert (recording.leads, recording.fs, len(recording.channels_left_out)) == (("EXG1",), FS, 6)


def test_the_command_says_what_it_used_and_names_nobody(cli, lead):
    columns = np.c_[lead, OTHERS[Look.PULSE], OTHERS[Look.SLOW]]
    np.savetxt("a.csv", columns, "%.4f", ",", header="ECG (Ann Lee),Ann Lee,Resp", comments="")
    said = cli("annotate", "a.csv", "--fs", FS).out
    assert "Used: ECG, at 360 Hz\nLeft out: channel 2, which is not named as an ECG lead" in said
    printed = cli("annotate", "a.csv", "--fs", FS, "--json").out
    assert list(json.loads(printed)["channels_left_out"]) == ["channel 2", "Resp"]
    assert "Ann Lee" not in said + printed + Path("a.report.html").read_text()


@pytest.mark.parametrize("record", ["419", "420", "426", "427", "430"])
def test_no_stretch_of_the_malignant_rhythms_looks_like_another_signal(data, record):
    recording = ecg.read(data / "vfdb" / record)
    stretches = recording.signal.T.reshape(-1, round(PROBE_S * recording.fs))
    assert all(look_of(stretch, recording.fs).may_be_ecg for stretch in stretches)


@pytest.mark.parametrize("name", ["S/S001.txt", "Z/Z001.txt", "O/O001.txt"])
def test_eeg_is_refused(data, name):
    with pytest.raises(ChannelError):
        ecg.read(data / "bonn" / name, fs=173.61)


def test_a_monitor_without_its_names(data, tmp_path):
    columns = ecg.read(data / "wfdb-forms/v102s", leads=["PLETH", "RESP", "V"]).signal
    np.savetxt(tmp_path / "a.txt", columns, "%.4f")
    assert ecg.read(tmp_path / "a.txt", fs=250).channels_used == ("channel 3",)


def test_a_recording_of_noise_keeps_every_channel(tmp_path):
    columns = np.column_stack([T, OTHERS[Look.NOISE], OTHERS[Look.SLOW]])
    np.savetxt(tmp_path / "noise.csv", columns, "%.6f", ",", header="time_s,a,b", comments="")
    with pytest.raises(ValueError, match="no ECG"):
        ecg.read(tmp_path / "noise.csv")
    assert read_noise(tmp_path / "noise.csv").signal.shape == (len(T), 2)
