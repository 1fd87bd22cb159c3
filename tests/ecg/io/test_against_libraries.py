"""What htmrs reads and writes by itself is, bit for bit, what wfdb and edfio give."""

import edfio
import numpy as np
import pytest
import wfdb

from htmrs.ecg.io import wfdb_marks, wfdb_plain, wfdb_record
from htmrs.ecg.io.reference import BEAT_SYMBOLS
from htmrs.io import edf, packed


def assert_fetches(samples, expected, rng):
    assert samples.length == len(expected)
    spans = [(0, len(expected)), *np.sort(rng.choice(len(expected) + 1, (9, 2), replace=False))]
    for start, stop in spans:
        assert samples.fetch(start, stop).tobytes() == expected[start:stop].tobytes()


@pytest.mark.parametrize("seed", range(24))
def test_plain_wfdb_records(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(packed, "_BYTES_AT_ONCE", 9000)
    rng = np.random.default_rng(seed)
    storage, offset = rng.choice(["16", "212"]), rng.choice(["", "+24"])
    runs = rng.choice([1, 1, 1, 1, 3], rng.integers(1, 5))
    frames = int(rng.integers(20, 5000))
    size = int(offset or 0) + -(-frames * int(runs.sum()) * {"16": 4, "212": 3}[storage] // 2)
    # Many of these make the lowest integer, which marks a gap.
    (tmp_path / "r.dat").write_bytes(rng.choice([0, 0, 8, 128, 255, 77], size).astype("u1"))
    gains = ["200", "0", "0/uV", "38180.879946031266(-2839)/mV", "-1.7(5)", "12.84/mmHg"]
    lines = [
        f"r.dat {storage}x{run}{offset} {rng.choice(gains)} 12 {zero} 0 0 0 ECG lead {zero} "
        for zero, run in enumerate(runs, 1021)
    ]
    began = rng.choice(["", "9:05:7.25", "23:00:01 5/03/2024"])
    (tmp_path / "r.hea").write_text("\n".join([f"r {len(runs)} 128.5 {frames} {began}", *lines]))
    ours, theirs = (reader.open_source(tmp_path / "r.hea") for reader in (wfdb_plain, wfdb_record))
    assert ours.channels == theirs.channels
    alike = np.flatnonzero(runs == runs[0])
    for chosen in (alike.tolist(), alike[::-2].tolist()):
        samples, expected = ours.read(chosen), theirs.read(chosen)
        assert (samples.fs, samples.start) == (expected.fs, expected.start)
        assert_fetches(samples, expected.fetch(0, expected.length), rng)


@pytest.mark.parametrize("leads", [["II"], ["I", "aVR", "V1"]])
def test_written_records(tmp_path, leads):
    rng, count = np.random.default_rng(0), len(leads)
    signal = rng.normal(0, 5, (900, count)).astype(np.float32)
    signal[:300, -1] = np.nan
    storage = {"fmt": ["16"] * count, "adc_gain": [1000] * count, "baseline": [0] * count}
    comments = ["Traced.", "At 25 mm/s."]
    wfdb.wrsamp(
        "r", 500, ["mV"] * count, leads, signal.astype(float), **storage, write_dir=tmp_path
    )
    header, samples = wfdb_plain.encoded("r", signal, 500, leads, comments)
    assert samples == (tmp_path / "r.dat").read_bytes()
    expected = wfdb.rdheader(tmp_path / "r")
    (tmp_path / "r.hea").write_bytes(header)
    found = wfdb.rdheader(tmp_path / "r")
    for field in ("fs", "sig_len", "sig_name", "units", "adc_gain", "init_value", "checksum"):
        assert getattr(found, field) == getattr(expected, field)
    assert found.comments == comments


def test_a_written_record_saturates():
    signal = np.array([[40], [-40], [np.nan]], np.float32)
    samples = wfdb_plain.encoded("r", signal, 500, ["II"], [])[1]
    assert np.frombuffer(samples, "<i2").tolist() == [32767, -32767, -32768]


@pytest.mark.parametrize("kind", ["Edf", "Bdf"])
@pytest.mark.parametrize("rates", [[250], [3000, 3000], [1, 1], [100, 33, 100, 100]])
def test_edf_files(tmp_path, monkeypatch, kind, rates):
    monkeypatch.setattr(packed, "_BYTES_AT_ONCE", 3000)
    rng, signal = np.random.default_rng(0), getattr(edfio, f"{kind}Signal")
    signals = [signal(rng.normal(rng.normal(), 700, 25 * rate), rate) for rate in rates]
    getattr(edfio, kind)(signals, annotations=[] if rates[0] < 250 else None).write(tmp_path / "a")
    read = getattr(edfio, f"read_{kind.lower()}")(tmp_path / "a").signals
    chosen = [i for i, rate in enumerate(rates) if rate == rates[0]]
    expected = np.column_stack([read[i].data for i in chosen]).astype(np.float32)
    assert_fetches(edf.open_source(tmp_path / "a").read(chosen), expected, rng)


def test_a_file_that_shrinks_is_an_error(tmp_path):
    edfio.Edf([edfio.EdfSignal(np.arange(500.0), 100)]).write(tmp_path / "a.edf")
    samples = edf.open_source(tmp_path / "a.edf").read([0])
    (tmp_path / "a.edf").write_bytes(b"")
    with pytest.raises(ValueError, match="cut short"):
        samples.fetch(0, 10)


@pytest.mark.parametrize(("count", "fs"), [(0, 360.0), (1, 1000.0), (300, 513.406)])
def test_annotation_files(tmp_path, count, fs):
    rng = np.random.default_rng(count)
    samples = rng.choice([0, 1, 300, 1023, 1024, 70_000, 2**31 + 5, 2**32 + 9000], count).cumsum()
    symbols = rng.choice([*sorted(BEAT_SYMBOLS), "+"], count)
    notes = rng.choice(["", "", "(AFIB", "ä" * 254], count).tolist()
    marks = wfdb.Annotation("r", "beats", samples, symbols.tolist(), aux_note=notes, fs=fs)
    wfdb.write_annotations(tmp_path / "r.beats", marks)
    noted = {place: note for place, note in enumerate(notes) if note}
    assert wfdb_marks.encoded(samples, symbols, noted, fs) == (tmp_path / "r.beats").read_bytes()

    (tmp_path / "r.beats").write_bytes(wfdb_marks.encoded(samples, symbols, noted, fs, "a comment"))
    again = wfdb.read_annotations(tmp_path / "r.beats")
    assert (again.fs, again.sample.tolist(), again.symbol) == (fs, samples.tolist(), marks.symbol)
