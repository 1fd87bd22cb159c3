from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import wfdb

from htmrs import ecg
from htmrs.ecg.io.objects import recording_from

FS = 360
START = datetime(2024, 3, 5, 8, 30, 15)
pytestmark = pytest.mark.filterwarnings("ignore:.*is deprecated:DeprecationWarning")


@pytest.fixture(scope="module")
def lead(minute):
    return minute.signal[: 20 * FS]


@pytest.fixture(scope="module")
def seconds(lead):
    return np.arange(len(lead)) / FS


def is_the_lead(recording, lead, atol=1e-4):
    assert recording.fs == pytest.approx(FS)
    np.testing.assert_allclose(recording.signal, lead[:, None], atol=atol)
    return True


def test_an_array_in_any_shape_and_unit(lead):
    for array in (lead, lead[:, None], lead[None], 1000 * lead, lead / 1000, lead.tolist()):
        assert is_the_lead(recording_from(array, FS), lead)
    both = np.stack([lead, -lead])
    assert recording_from(both, FS, ["II", "V1"]).leads == ("II", "V1")
    assert is_the_lead(recording_from(both.T, FS, [2]), -lead)
    masked = np.ma.masked_where(np.arange(len(lead)) < 50, lead)
    assert np.isnan(recording_from(masked, FS).signal).sum() == 50


def test_a_table_by_its_headings_and_its_times(lead, seconds):
    table = pd.DataFrame({"row": range(len(lead)), "II (µV)": 1000 * lead, "who": "Ann"})
    table["Resp"] = np.sin(seconds)
    elapsed = pd.to_timedelta(seconds, "s")
    for timed in (
        table.assign(time_s=seconds),
        table.assign(time=1000 * seconds),
        table.set_index(seconds),
        table.set_index(elapsed),
        table.assign(when=START + elapsed),
    ):
        recording = recording_from(timed)
        assert is_the_lead(recording, lead)
        assert (recording.leads, recording.estimated_unit) == (("II",), None)
    assert recording.start == START
    assert is_the_lead(recording_from(table, FS), lead)
    assert recording_from(pd.Series(lead, name="Ann Lee"), FS).leads is None


def test_rows_that_the_times_skip_are_a_gap(lead, seconds):
    table = pd.DataFrame({"time_s": seconds, "ecg": lead}).drop(range(1000, 2000))
    assert np.flatnonzero(np.isnan(recording_from(table).signal)).tolist() == [*range(1000, 2000)]


def test_a_wfdb_record_however_it_was_read(lead, seconds, tmp_path):
    signals = np.column_stack([90 + 20 * np.sin(seconds), 1000 * lead])
    fields = {"p_signal": signals, "fmt": ["16"] * 2, "base_datetime": START}
    wfdb.wrsamp("a", FS, ["mmHg", "uV"], ["ABP", "II"], write_dir=str(tmp_path), **fields)
    path = str(tmp_path / "a")
    for record in (
        path,
        wfdb.rdrecord(path),
        wfdb.rdrecord(path, physical=False),
        wfdb.rdrecord(path, smooth_frames=False),
        wfdb.rdsamp(path),
        wfdb.read_record(path, layout="uniform", kind="digital"),
        wfdb.read_record(path, layout="expanded"),
    ):
        recording = recording_from(record)
        assert is_the_lead(recording, lead, atol=1e-3)
        assert (recording.leads, recording.start) == (("II",), START)
    with pytest.raises(ValueError, match="only a header"):
        recording_from(wfdb.rdheader(path))


def raw(volts, names, kinds, bads=()):
    """What is used of an MNE Raw."""
    return SimpleNamespace(
        ch_names=names,
        n_times=volts.shape[1],
        first_time=2.0,
        info={"sfreq": FS, "bads": list(bads), "meas_date": START.replace(tzinfo=UTC)},
        get_channel_types=lambda: kinds,
        get_data=lambda picks, start, stop: volts[picks, start:stop],
    )


def test_an_mne_raw_by_its_types_or_else_its_names(lead):
    volts = np.stack([-lead, lead, 2 * lead]) / 1000
    for source in (
        raw(volts, ["Fp1", "EEG 061", "Cz"], ["eeg", "ecg", "eeg"]),
        raw(volts, ["Fp1", "ECG", "Cz"], ["eeg"] * 3),
        raw(volts, ["I", "II", "STI"], ["ecg", "ecg", "stim"], bads=["I"]),
    ):
        recording = recording_from(source)
        assert is_the_lead(recording, lead)
        assert recording.start == START.replace(second=17)


def test_annotate_and_review_take_them(lead):
    expected = ecg.annotate(ecg.Recording(lead, FS)).to_frame()
    pd.testing.assert_frame_equal(ecg.annotate(lead, fs=FS).to_frame(), expected)
    review = ecg.Review(pd.DataFrame({"II": lead}), fs=FS)
    assert review.annotation.samples.tolist() == expected["sample"].tolist()


def test_what_cannot_be_read_says_why(lead):
    for source, options, cause in (
        (lead, {}, "fs="),
        (pd.DataFrame({"II": lead}), {}, "fs="),
        (pd.DataFrame({"time": range(len(lead)), "II": lead}), {}, "fs="),
        (pd.DataFrame({"t": np.arange(len(lead)) / FS, "II": lead}), {"fs": 250}, "not 250"),
        (pd.DataFrame({"Resp": lead}), {"fs": FS}, "no ECG channel"),
        (lead, {"fs": FS, "leads": ["I", "II"]}, "expected 1 lead names"),
        (np.empty(0), {"fs": FS}, "no samples"),
        (ecg.Recording(lead, FS), {"fs": 250}, "360 Hz, not 250"),
    ):
        with pytest.raises(ValueError, match=cause):
            ecg.annotate(source, **options)
    with pytest.raises(TypeError, match="got dict"):
        ecg.annotate({"II": lead}, fs=FS)
