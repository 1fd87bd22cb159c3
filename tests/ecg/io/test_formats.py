"""WFDB, EDF and BDF."""

import gc
import tempfile

import edfio
import numpy as np
import pytest
import wfdb
from hypothesis import given
from hypothesis import strategies as st

from htmrs import ecg
from htmrs.ecg.io.leads import Channel, candidates
from htmrs.ecg.io.writing import as_wfdb


@given(st.integers(-20, 60), st.integers(0, 60))
def test_a_window_is_nan_beyond_the_ends(start, length):
    window = ecg.Recording(np.arange(40), 100).window(start, start + length)
    expected = [i if 0 <= i < 40 else np.nan for i in range(start, start + length)]
    np.testing.assert_array_equal(window[:, 0], expected)


def test_a_long_window_is_whole(monkeypatch):
    monkeypatch.setattr("htmrs.ecg.recording._VALUES_A_FETCH", 14)
    signal = np.arange(80.0).reshape(40, 2)
    signal[33, 1] = np.inf
    expected = np.pad(signal, [(3, 5), (0, 0)], constant_values=np.nan)
    expected[36, 1] = np.nan
    np.testing.assert_array_equal(ecg.Recording(signal, 100).window(-3, 45), expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], 360), "no samples"),
        ((np.zeros((2, 5000)), 360), "samples, leads"),
        ((["a"], 360), "numbers"),
        (([0.0], float("nan")), "sampling rate"),
        (([0.0], 360, ["I", "II"]), "1 lead names"),
    ],
)
def test_a_bad_recording_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ecg.Recording(*arguments)


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        ("ABP,II,RESP,V,PLETH", "II,V"),
        ("EEG Fp1,EOG left,ECG ECG,Chin", "ECG ECG"),
        ("MLIII,V4,CM5,mod.V1,D3,A-S,aVR,vx", "MLIII,V4,CM5,mod.V1,D3,A-S,aVR,vx"),
        ("ch1,ch2,Resp", "ch1,ch2"),
        ("A1,D1,D2,D3,D4,AF3,FCz,EXG1,Status", "EXG1"),
        ("C3-A2,LOC,EKG1,ECG HR", "EKG1"),
    ],
)
def test_ecg_channels_are_told_from_the_rest(names, chosen):
    channels = [Channel(name, "bpm" if "HR" in name else "mV") for name in names.split(",")]
    assert ",".join(channels[i].name for i in candidates(channels)[0]) == chosen


@pytest.mark.parametrize("ending", ["", ".hea", ".dat"])
@pytest.mark.parametrize("storage", ["16", "212", "24", "516"])
def test_wfdb_units_gaps_and_channels(minute, write_record, ending, storage):
    lead = minute.signal.copy()
    lead[101:200] = np.nan
    signals = np.column_stack([80 + lead, 1000 * lead, lead / 1000])
    path = write_record(signals, ["ABP", "II", "V1"], ["mmHg", "uV", "V"], fmt=[storage] * 3)
    recording = ecg.read(f"{path}{ending}")
    assert (recording.leads, recording.fs, len(recording)) == (("II", "V1"), 360, len(lead))
    np.testing.assert_allclose(recording.window(51, 999).T, [lead[51:999]] * 2, atol=0.002)


def test_wfdb_in_segments(minute, write_record, tmp_path):
    part = minute.signal[:1000]
    write_record(np.column_stack([part, -part]), ["II", "V"], name="both")
    write_record(1000 * part, ["V"], "uV", name="one")
    (tmp_path / "layout.hea").write_text(
        "layout 2 360 0\n~ 0 200/mV 16 0 0 0 0 II\n~ 0 200/mV 16 0 0 0 0 V\n"
    )
    (tmp_path / "all.hea").write_text("all/4 2 360 2500\nlayout 0\nboth 1000\n~ 500\none 1000\n")
    recording = ecg.read(tmp_path / "all")
    gap = np.full(500, np.nan)
    expected = np.column_stack([np.r_[part, gap, gap, gap], np.r_[-part, gap, part]])
    np.testing.assert_allclose(recording.signal, expected, atol=0.002)
    for start, stop in ((900, 1100), (1100, 1200), (1600, 1700)):
        np.testing.assert_allclose(recording.window(start, stop), expected[start:stop], atol=0.002)


def test_wfdb_with_several_samples_a_frame_and_no_length(tmp_path):
    np.arange(300, dtype="<i2").tofile(tmp_path / "r.dat")
    signals = "r.dat 16x2 1/mV 16 0 0 0 0 II\nr.dat 16 1/mmHg 16 0 0 0 0 ABP\n"
    wfdb.wrann("r", "atr", np.array([10, 20]), ["N", "+"], write_dir=str(tmp_path))
    for first_line in ("r 2 100 100\n", "r 2 100\n"):
        (tmp_path / "r.hea").write_text(first_line + signals)
        recording = ecg.read(tmp_path / "r")
        assert (recording.fs, len(recording)) == (200, 200)
        assert recording.window(3, 6)[:, 0].tolist() == [4, 6, 7]
        assert ecg.read_reference(tmp_path / "r")[0].tolist() == [20]


def test_wfdb_faults(minute, write_record):
    path = write_record(minute.signal, ["II"])
    header, samples = path.with_suffix(".hea"), path.with_suffix(".dat")
    with pytest.raises(ecg.MissingLeadError, match="no lead V5; it has II"):
        ecg.read(path, leads="V5")
    with pytest.raises(ValueError, match="360 Hz, not 250"):
        ecg.read(path, fs=250)
    samples.write_bytes(samples.read_bytes()[:1000])
    text = header.read_text()
    for content, cause in [
        (text, "cut short"),
        (text.replace("II", "RESP").replace(" 21600", " 400"), "no ECG channel among RESP"),
        ("", "empty"),
        ("not a header\n", "damaged"),
    ]:
        header.write_text(content)
        with pytest.raises(ValueError, match=cause):
            ecg.read(path)


def edf_bytes(lead, kind="Edf"):
    signal = getattr(edfio, f"{kind}Signal")
    channels = [
        signal(lead[::2], 180, label="EEG Cz", physical_dimension="uV"),
        signal(1000 * lead, 360, label="EKG", physical_dimension="uV"),
    ]
    return getattr(edfio, kind)(channels, annotations=[]).to_bytes()


@pytest.mark.parametrize("kind", ["Edf", "Bdf"])
def test_edf_and_bdf(minute, tmp_path, kind):
    path, content = tmp_path / "night.rec", edf_bytes(minute.signal, kind)
    path.write_bytes(content)
    recording = ecg.read(path)
    assert (recording.leads, recording.fs, len(recording)) == (("EKG",), 360, 21600)
    np.testing.assert_allclose(
        recording.window(355, 9001)[:, 0], minute.signal[355:9001], atol=1e-3
    )
    assert ecg.read(path, leads="eeg cz").fs == 180
    for kept in (100, 600, 1100):
        path.write_bytes(content[:kept])
        with pytest.raises(ValueError, match="cut short"):
            ecg.read(path)


def test_edf_headers_that_break_the_standard(minute, tmp_path):
    path, content = tmp_path / "a.edf", edf_bytes(minute.signal)
    path.write_bytes(content.replace(b"EKG ", b"II\0\0", 1).replace(b"uV  ", b"uV\0\0", 2))
    assert ecg.read(path).leads == ("II",)
    np.testing.assert_allclose(ecg.read(path).signal[:, 0], minute.signal, atol=1e-3)
    path.write_bytes(content[:244] + b"0       " + content[252:])
    with pytest.raises(ValueError, match="damaged"):
        ecg.read(path)


@pytest.mark.parametrize("unit", ["", "a.u."])
@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_an_unstated_unit_is_judged_by_size(minute, write_record, tmp_path, unit, scale):
    lead = edfio.EdfSignal(scale * minute.signal, 360, label="ECG", physical_dimension=unit)
    edfio.Edf([lead]).write(tmp_path / "a.edf")
    for path in (tmp_path / "a.edf", write_record(scale * minute.signal, ["II"], "NU")):
        np.testing.assert_allclose(ecg.read(path).signal[:, 0], minute.signal, atol=2e-3)


@pytest.mark.parametrize("given", ["record", "record.HEA", "record.DAT"])
@pytest.mark.parametrize("renamed", [".hea .dat", ".hea", ".dat"])
def test_wfdb_files_in_upper_case(minute, write_record, tmp_path, monkeypatch, given, renamed):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    path = write_record(minute.signal, ["II"])
    for suffix in renamed.split():
        path.with_suffix(suffix).rename(path.with_suffix(suffix.upper()))
    recording = ecg.read(tmp_path / given)
    np.testing.assert_allclose(recording.signal[:, 0], minute.signal, atol=2e-3)
    del recording
    gc.collect()
    assert not any(scratch.iterdir())


def test_discontinuous_edf_has_gaps(minute, tmp_path):
    lead = minute.signal[: 3 * 360]
    content = edf_bytes(lead).replace(b"EDF+C", b"EDF+D").replace(b"+2\x14\x14", b"+7\x14\x14")
    (tmp_path / "a.edf").write_bytes(content)
    expected = np.r_[lead[:720], np.full(5 * 360, np.nan), lead[720:]]
    np.testing.assert_allclose(ecg.read(tmp_path / "a.edf").signal[:, 0], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "fs", "leads", "per_minute"),
    [
        ("wfdb-forms/v102s", 250, 2, (95, 115)),
        ("wfdb-forms/s0010_re", 1000, 15, (75, 90)),
        ("wfdb-forms/03700181", 500, 1, (115, 130)),
        ("edf/Subject00_2.edf", 500, 1, (60, 100)),
    ],
)
def test_real_files(data, name, fs, leads, per_minute):
    recording = ecg.read(data / name)
    assert (recording.fs, recording.n_leads) == (fs, leads)
    rate = 60 * len(ecg.detect(recording).samples) / recording.duration
    assert per_minute[0] < rate < per_minute[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("links", [True, False])
@pytest.mark.parametrize(
    ("first", "change"),
    [
        ("record 1 360 0", str),
        ("record 1 360", str),
        ("record.mat 1 360 21600 05-May-2020 09:49:17", str),
        ("train/set-a/record 1 360 21600", lambda line: f"train/{line}"),
        ("mitdb/100 1 360 21600", str),
        ("record 1 360 21600", lambda line: line + line.replace("II", "V1")),
        ("record 1 360 21600", lambda line: f"{line}Recorded at home\n"),
        ("record 1 360 21600", lambda line: line.replace("record.dat", "RECORD.DAT")),
    ],
)
def test_wfdb_headers_that_break_the_standard(
    minute, write_record, monkeypatch, first, change, links
):
    header = write_record(minute.signal, ["II"]).with_suffix(".hea")
    header.write_text(f"{first}\n{change(header.read_text().splitlines(True)[1])}")

    def refuse(*arguments):
        raise OSError("a privilege is not held")

    for kind in () if links else ("symlink_to", "hardlink_to"):
        monkeypatch.setattr(type(header), kind, refuse)
    recording = ecg.read(header)
    np.testing.assert_allclose(recording.signal, minute.signal[:, None], atol=2e-3)


def test_wfdb_with_more_signals_than_it_counts(minute, write_record):
    both = np.c_[minute.signal, -minute.signal]
    header = write_record(both, ["II", "V1"]).with_suffix(".hea")
    header.write_text(header.read_text().replace("record 2", "record 1"))
    np.testing.assert_allclose(ecg.read(header).signal, both, atol=2e-3)


@pytest.mark.filterwarnings("error")
def test_edf_as_recorders_leave_it(minute, tmp_path):
    lead = edfio.EdfSignal(minute.signal, 360, label="ECG", physical_range=(-9.5, 9.5))
    path, content = tmp_path / "a.edf", edfio.Edf([lead]).to_bytes()
    for changed, seconds, note in [
        (content.replace(b"9.5", b"9,5", 2), 60, ""),
        (content[:512].replace(b" ", b"\0") + content[512:], 60, ""),
        (
            content[: 512 + 720 * 30 + 99],
            30,
            "The file is cut short: 30 of 60 data records are there.",
        ),
    ]:
        path.write_bytes(changed)
        recording = ecg.read(path)
        np.testing.assert_allclose(
            recording.signal[:, 0], minute.signal[: 360 * seconds], atol=1e-3
        )
        assert "".join(recording.notes) == note
    path.write_bytes(content[:256] + "心電図".encode().ljust(16) + content[272:])
    assert ecg.read(path).leads == ("心電図",)


@pytest.mark.filterwarnings("error")
def test_an_edf_channel_without_a_range_has_no_unit(minute, tmp_path):
    lead = edfio.EdfSignal(
        minute.signal, 360, label="ECG", physical_dimension="uV", physical_range=(-9.5, 9.5)
    )
    (tmp_path / "a.edf").write_bytes(edfio.Edf([lead]).to_bytes().replace(b"-9.5", b"9.5 ", 1))
    recording = ecg.read(tmp_path / "a.edf")
    assert recording.estimated_unit
    assert "no scale" in recording.notes[0]


def test_a_label_outside_latin_1_is_written_as_escapes(tmp_path):
    labels, probabilities = np.array(["N", "\u6b63\u5e38"]), np.eye(2, dtype=np.float32)
    classes, unreadable = tuple(labels.tolist()), np.empty((0, 2), int)
    beats = ecg.Annotation(np.array([10, 400]), labels, probabilities, classes, unreadable, 360)
    (tmp_path / "a.beats").write_bytes(as_wfdb(beats))
    assert wfdb.read_annotations(tmp_path / "a.beats").aux_note[1] == r"\u6b63\u5e38"


def test_flac_with_no_length(minute, write_record):
    header = write_record(minute.signal, ["II"], fmt=["516"]).with_suffix(".hea")
    header.write_text(header.read_text().replace(" 21600", " 0"))
    assert len(ecg.read(header)) == len(minute.signal)
