"""Reading, downloading, simulating and drawing beats."""

import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import wfdb
from scipy.signal import resample_poly

from htmrs import ecg
from htmrs.evaluation import datasets

BEATS = ecg.simulate_beats(4, "NL", random_state=0)


def write_record(folder, name, fs=360, units="mV", scale=1, gap=slice(0)):
    """The simulated beats end to end, on a drifting baseline, as the second of two leads."""
    trace = BEATS.windows.ravel() + np.linspace(0, 1, BEATS.windows.size)
    trace = resample_poly(trace, fs, 360, padtype="line") * scale
    trace[gap] = np.nan
    folder.mkdir(parents=True, exist_ok=True)
    signals = np.column_stack([np.sin(np.arange(len(trace))), trace])
    wfdb.wrsamp(
        name, fs, ["mV", units], ["V5", "MLII"], signals, fmt=["16"] * 2, write_dir=str(folder)
    )
    marks = np.append(0, np.rint((100 + 252 * np.arange(len(BEATS))) * fs / 360)).astype(int)
    wfdb.wrann(name, "atr", marks, ["N", *BEATS.labels], write_dir=str(folder))
    return folder / name


@pytest.mark.parametrize(("fs", "units", "scale"), [(360, "mV", 1), (720, "uV", 1000)])
def test_beats_come_back_without_their_baseline(tmp_path, fs, units, scale):
    found = ecg.read_beats(f"{write_record(tmp_path, 'r', fs, units, scale)}.hea", lead="mlii")
    np.testing.assert_array_equal(found.labels, BEATS.labels)
    assert np.abs(found.windows - BEATS.windows).mean() < 0.06


def test_a_beat_in_a_gap_is_left_out_and_a_missing_lead_is_named(tmp_path):
    record = write_record(tmp_path, "r", gap=slice(300, 310))
    np.testing.assert_array_equal(ecg.read_beats(record).labels, np.delete(BEATS.labels, 1))
    with pytest.raises(ValueError, match="V5, MLII"):
        ecg.read_beats(record, lead="aVF")


def test_pictures_follow_the_stated_geometry():
    flat, raised = ecg.draw_beats(np.repeat([[0.0], [1.0]], 252, axis=1))
    assert flat.shape == (96, 120)
    for picture, row in ((flat, 53), (raised, 32)):
        ink = 1 - picture[:, 60] / 255
        assert ink.sum() == pytest.approx(1.5, abs=0.02)
        assert ink @ (np.arange(96) + 0.5) / ink.sum() == pytest.approx(row, abs=0.3)


def test_grid_paper_leaves_no_patch_blank():
    paper = ecg.draw_beats(BEATS.windows, grid=True).reshape(-1, 24, 4, 30, 4)
    assert np.all(paper.min(axis=(2, 4)) < 255)


def test_simulated_beats_are_seeded_and_bundle_branch_blocks_are_broad():
    beats = ecg.simulate_beats(50, random_state=3)
    np.testing.assert_array_equal(beats.windows, ecg.simulate_beats(50, random_state=3).windows)
    qrs = np.abs(beats.windows[:, 60:150])
    widths = (qrs > 0.25 * qrs.max(axis=1, keepdims=True)).sum(axis=1)
    normal, *others = (widths[beats.labels == label].mean() for label in "NLRV")
    assert min(others) > 1.5 * normal


@pytest.fixture
def physionet(tmp_path, monkeypatch):
    """A local server that stands in for PhysioNet, and an empty cache."""
    write_record(tmp_path / "served/mitdb/1.0.0", "100")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.delenv("HTMRS_DATA", raising=False)
        monkeypatch.setenv("HTMRS_PHYSIONET", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
        yield server
        server.shutdown()


def test_a_record_is_downloaded_once(physionet, tmp_path):
    (record,) = datasets.physionet_records("mitdb", ["100"])
    original = ecg.read_beats(tmp_path / "served/mitdb/1.0.0/100")
    np.testing.assert_array_equal(ecg.read_beats(record).windows, original.windows)
    physionet.shutdown()
    physionet.server_close()
    assert list(datasets.physionet_records("mitdb", ["100"])) == [record]


def test_noise_is_downloaded_without_annotations(physionet, tmp_path):
    served = tmp_path / "served/nstdb/1.0.0"
    write_record(served, "em")
    (served / "em.atr").unlink()
    (record,) = datasets.physionet_records("nstdb", ["em"])
    np.testing.assert_array_equal(ecg.read(record).signal, ecg.read(served / "em").signal)


def test_a_cut_off_download_leaves_nothing_behind(physionet, tmp_path):
    signals = tmp_path / "served/mitdb/1.0.0/100.dat"
    signals.write_bytes(signals.read_bytes()[:1000])
    with pytest.raises(ConnectionError):
        list(datasets.physionet_records("mitdb", ["100"]))
    assert list(tmp_path.glob("cache/**/*.*")) == []


def test_being_offline_says_what_to_do(physionet, cli):
    physionet.shutdown()
    physionet.server_close()
    assert cli("evaluate", "pictures").refused("pass --data FOLDER")
