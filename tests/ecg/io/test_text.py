"""CSV and text, as devices and people save them."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from htmrs import ecg
from htmrs.ecg.io.reference import read_positions
from htmrs.io import rows as text_rows
from htmrs.io import table

FS = 360
# What stands above the rows, and a row. {t} is in seconds and {v} in millivolts.
FORMS = {
    "plain": ("time_s,ecg_mV\n", "{t:.4f},{v:.3f}"),
    "no header": ("", "{t:.4f} {v:.3f}"),
    "NumPy": ("# time (s)\tII (V)\n", "{t:.18e}\t{volts:.18e}"),
    "quoted": ('"Time [ms]","Lead I [µV]"\n', '"{ms:.0f}","{uv:.0f}"'),
    "index": (",t,ecg\n", "{i},{t:.3f},{v:.3f}"),
    "rounded times": ("Time;ECG\n", "{t:.2f};{v:.3f}"),
    "unnamed units": ("timestamp|value\n", "{ns}|{uv:.0f}"),
    "row of units": ("Elapsed time,MLII\nseconds,uV\n", "{t:.3f},{uv:.0f}"),
    "clock": ("Time,ECG\n", "2024-03-05T12:00:{t:06.3f}+01:00,{v:.3f}"),
    "PhysioNet": ("'Elapsed time','MLII'\n'hh:mm:ss.mmm','mV'\n", "'0:{t:06.3f}',{v:.3f}"),
    "other columns": ("n,time,hr,ecg,note,\n", "{i},{t:.4f},75,{v:.3f},ok,"),
    "watch": ("Name,Ann Lee\nSample Rate,360 hertz\n\n\nLead,Lead I\nUnit,µV\n\n", "{uv:.3f}"),
    "stated rate": ("# Sampling frequency (Hz): 360\nsample,ecg\n", "{i},{volts:.6f}"),
    "whole seconds": ("time,ecg\n", "{night:%H:%M:%S},{v:.3f}"),
    "day first": ("time,ecg\n", "{night:%d/%m/%Y %H:%M:%S.%f},{v:.3f}"),
    "month first": ("time,ecg\n", "{night:%m/%d/%y %I:%M:%S.%f %p},{v:.3f}"),
    "minutes and seconds": ("time,ecg\n", "{night:%M:%S.%f},{v:.3f}"),
    "spreadsheet days": ("time,ecg\n", "{days:.10f},{v:.3f}"),
    "device columns": ("t,seq,value,battery,lead_off\n", "{t:.4f},{byte},{v:.3f},97,0"),
    "setting above a column": ("Sample rate: 360 Hz\n", "{v:.3f}"),
    "trailing spaces": ("fs=360\n", "{v:.3f}  "),
    "title and no header": ("Resting ECG\n", "{t:.4f},{v:.3f}"),
    "lead V": ("t,Lead V\n", "{t:.4f},{v:.3f}"),
    "wordy lead": ("t,ECG thorax realtime\n", "{t:.4f},{v:.3f}"),
    "paper gain": ("Gain,10 mm/mV\nt,ecg\n", "{t:.4f},{uv:.0f}"),
    "decimal commas": ("Ruhe-EKG, 5. März\n\nZeit (s);EKG (mV)\n", "{t:.4f};{v:.3f}"),
    "decimal commas, watch": ("Name,Ann Lee\nMessrate,360 Hertz\nEinheit,µV\n\n", "{uv:.3f}"),
    "decimal commas, quoted": ("t,ecg\n", '"{t:.4f}","{v:.3f}"'),
}


@pytest.fixture(scope="module")
def lead(minute):
    return minute.signal[: 5 * FS]


def lines(lead, form="plain"):
    above, row = FORMS[form]
    rows = [
        row.format(
            i=i,
            byte=i % 256,
            t=t,
            ms=1e3 * t,
            ns=17 * 10**17 + int(1e9 * t),
            night=datetime(2024, 3, 5, 23, 59, 57, 500_001) + timedelta(seconds=t),
            days=45_000.5 + t / 86_400,
            v=v,
            uv=1e3 * v,
            volts=v / 1e3,
        )
        for i, (t, v) in enumerate(zip(np.arange(len(lead)) / FS, lead, strict=True))
    ]
    return [above, *(f"{row.replace('.', ',') if 'commas' in form else row}\n" for row in rows)]


@pytest.fixture
def read(tmp_path):
    def read_lines(content, encoding="utf-8", **options):
        (tmp_path / "ecg.csv").write_bytes("".join(content).encode(encoding))
        return ecg.read(tmp_path / "ecg.csv", **options)

    return read_lines


def assert_holds(recording, lead):
    assert recording.fs == FS
    np.testing.assert_allclose(recording.signal, lead[:, None], atol=6e-4)


@pytest.mark.parametrize("form", FORMS)
def test_forms(read, lead, form):
    assert_holds(read(lines(lead, form)), lead)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize("form", ["quoted", "watch"])
def test_encodings_and_line_ends(read, lead, encoding, newline, form):
    assert_holds(read([row.replace("\n", newline) for row in lines(lead, form)], encoding), lead)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_before_the_first_number(read, lead, encoding):
    assert_holds(read(lines(lead, "no header"), encoding), lead)
    assert_holds(read([f"{v:.3f}\n" for v in lead], encoding, fs=FS), lead)


def test_joined_files_that_each_have_a_byte_order_mark(read, lead):
    header, *rows = lines(lead)
    assert_holds(read([header, *rows[:900], "\ufeff", header, *rows[900:]], "utf-8-sig"), lead)


@pytest.mark.parametrize("form", ["plain", "watch", "decimal commas"])
def test_stray_rows_are_passed_over(read, lead, form, monkeypatch):
    monkeypatch.setattr(text_rows, "_ROWS_AT_ONCE", 500)
    rows = lines(lead, form)
    rows[700:700] = ["\n", "# electrode checked\n", "\n"]
    assert_holds(read([*rows, "\n" * 30, "Total\n"]), lead)


@pytest.mark.parametrize("hole", ["rows left out", "", "NaN", "#N/A"])
def test_gaps_keep_their_length(read, lead, hole):
    rows, holed = lines(lead), lead.copy()
    holed[500:900] = np.nan
    blanked = [f"{row.split(',')[0]},{hole}\n" for row in rows[501:901]]
    rows[501:901] = [] if hole == "rows left out" else blanked
    assert_holds(read(rows), holed)


@pytest.mark.parametrize("form", ["stated rate", "whole seconds"])
def test_an_index_or_a_coarse_clock_shows_a_gap(read, minute, form):
    holed = minute.signal[: 9 * FS].copy()
    rows = lines(holed, form)
    del rows[901:1621]
    holed[900:1620] = np.nan
    assert_holds(read(rows), holed)


def test_rows_without_a_time_are_kept(read, lead):
    rows = [f"{'' if i % 3 == 2 else i / FS},{v}\n" for i, v in enumerate(lead)]
    assert_holds(read(["t,ecg\n", *rows]), lead)


@pytest.mark.parametrize("fs", [800, 1000, 1024])
def test_unix_milliseconds(read, lead, fs):
    rows = [f"{1.7e12 + 1000 * i / fs:.0f},{v}\n" for i, v in enumerate(lead)]
    assert read(["timestamp,ecg\n", *rows]).fs == fs


@pytest.mark.parametrize("stated", ["Sample rate: 1,000 Hz", "fs=1 kHz", "sample_rate_hz,1000"])
def test_stated_rates(read, lead, stated):
    assert read([f"{stated}\necg\n", *(f"{v:.3f}\n" for v in lead)]).fs == 1000


def test_a_dead_lead_does_not_decide_the_unit(read, lead):
    recording = read(["t,I,II\n", *(f"{i / FS},0,{1000 * v}\n" for i, v in enumerate(lead))])
    np.testing.assert_allclose(recording.signal[:, 1], lead, atol=1e-5)


def test_a_start_without_values(read, lead):
    holed = np.r_[np.full(400, np.nan), lead[400:]]
    for form in ("plain", "watch"):
        assert_holds(read(lines(holed, form)), holed)


def test_a_second_lead_may_start_empty(read, lead):
    rows = [f"{i / FS},{v},{v if i >= 400 else ''},\n" for i, v in enumerate(lead)]
    recording = read(["t,I,II,note\n", *rows])
    assert recording.leads == ("I", "II")
    assert np.isnan(recording.signal).sum(axis=0).tolist() == [0, 400]


def test_an_unknown_rate_is_asked_for(read, lead):
    for rows in (
        [f"{v:.3f}\n" for v in lead],
        [f"{i},{v:.3f}\n" for i, v in enumerate(lead)],
        ["Time (samples),ecg\n", *(f"{2 * i},{v:.3f}\n" for i, v in enumerate(lead))],
        [f"{2 * i},{v:.3f}\n" for i, v in enumerate(lead)],
        ["tick,ecg\n", *(f"{5000 + 4 * i},{v:.3f}\n" for i, v in enumerate(lead))],
        [f"{2.5 * i},{v:.3f}\n" for i, v in enumerate(lead)],
        ["Sample rate: unknown; gain 200\necg\n", *(f"{v:.3f}\n" for v in lead)],
    ):
        with pytest.raises(ValueError, match="--fs"):
            read(rows)
        assert_holds(read(rows, fs=FS), lead)


def test_a_stated_rate_counts_beside_a_column_that_may_count_anything(read, lead):
    assert_holds(read(["fs: 360\n", *(f"{2 * i},{v:.3f}\n" for i, v in enumerate(lead))]), lead)


@pytest.mark.parametrize("start", [datetime(2024, 3, 5, 10), datetime(2024, 1, 31, 23, 59, 59)])
@pytest.mark.parametrize(
    "date", ["%d/%m/%Y ", "%m/%d/%Y ", "%d.%m.%y ", "%y-%m-%d ", "%d/%m/%Y,", "%Y-%m-%d,"]
)
def test_a_gap_keeps_its_days(read, lead, start, date, monkeypatch):
    monkeypatch.setattr(text_rows, "_ROWS_AT_ONCE", 700)
    gap = (2 * 86_400 + 60) * FS
    places = np.arange(len(lead)) + gap * (np.arange(len(lead)) >= 900)
    moments = [start + timedelta(seconds=place / FS) for place in places.tolist()]
    rows = [f"{at:{date}%H:%M:%S.%f},{v:.3f}\n" for at, v in zip(moments, lead, strict=True)]
    recording = read(["date," * date.count(",") + "time,ecg\n", *rows])
    assert (recording.fs, len(recording)) == (FS, len(lead) + gap)
    after = recording.window(899 + gap, len(recording))[:, 0]
    np.testing.assert_allclose(after, np.r_[np.nan, lead[900:]], atol=6e-4)


def test_leads_are_chosen_by_name(read, lead):
    rows = ["t,I,V1 (mV),resp\n", *(f"{i / FS},{v},{-v},1\n" for i, v in enumerate(lead))]
    assert read(rows).leads == ("I", "V1")
    assert_holds(read(rows, leads="v1"), -lead)
    with pytest.raises(ecg.MissingLeadError, match="it has I, V1, resp"):
        read(rows, leads="II")


@pytest.mark.parametrize(
    "above", ["Name,Ann Lee", "Title,ECG of Ann Lee", "t,ECG 1961-02-01", "t,ECG\nName,Ann Lee"]
)
def test_a_name_above_the_data_is_no_lead_name(read, lead, above):
    assert read([f"{above}\n", *lines(lead)[1:]]).leads is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [], "empty"),
        (lambda rows: rows[:1], "no rows of numbers"),
        (lambda rows: rows[:2], "--fs"),
        (lambda rows: [*rows[:900], "2.4972,oops\n", *rows[901:]], "line 901: 'oops'"),
        (lambda rows: rows + rows[1:], "backwards"),
        (lambda rows: [*rows, "1e12,0\n"], "split it"),
        (lambda rows: [",".join(["0.5"] * 2000)], "a row for each sample"),
    ],
)
def test_faults_are_named(read, lead, change, cause):
    with pytest.raises(ValueError, match=cause):
        read(change(lines(lead)))


@pytest.mark.parametrize(
    "content",
    [
        "180\n540\n",
        "0.5\n1.5\n",
        "time_s,label\n0.5,N\n1.5,V\n",
        "beat;Time (ms)\n1;500\n2;1500\n",
        "sample,time_s,label\n180,0.5,N\n540,1.5,V\n",
    ],
)
def test_known_positions(tmp_path, content):
    (tmp_path / "beats.txt").write_text(content)
    assert read_positions(tmp_path / "beats.txt", FS).tolist() == [180, 540]


@pytest.mark.parametrize(
    "content",
    [
        "sample,symbol\n18,+\n180,N\n300,~\n540,V\n",
        'time_s;type;aux\n0,05;+;(AFIB\n0,5;N;\n1,2;"|";\n1,5;/;\n',
        "      Time   Sample #  Type  Sub Chan  Num\tAux\n    0:00.050  18  +  0  0  0\t(N\n"
        "    0:00.500  180  N  0  0  0\n    0:01.500  540  V  0  0  0\n",
        '[10:00:00.500 25/03/2024]  180  N  0  0  0\n[10:00:01.000 25/03/2024]  360  "  0  0  0\n'
        "[10:00:01.500 25/03/2024]  540  r  0  0  0\n",
    ],
)
def test_marks_that_are_no_beats(tmp_path, content):
    (tmp_path / "beats.txt").write_text(content)
    assert read_positions(tmp_path / "beats.txt", FS).tolist() == [180, 540]


def test_a_beat_on_the_sample_after_the_last(lead):
    recording = ecg.Recording(lead, FS)
    assert ecg.annotate(recording, beats=[360, len(lead)]).samples.tolist() == [360, len(lead) - 1]


@pytest.mark.parametrize(
    "stated",
    [
        "2.777778 msec/sample",
        "Interval=\t0.002777778 s",
        "Sampling interval (ms): 2,777778",
        "360 samples/sec",
        "サンプルレート,360ヘルツ",
        "Частота дискретизации: 360 Гц",
        "Frequenza di campionamento;360",
        "Suodatin,50 Hz\nFilter,0.5-150 Hz\nNäytteenottotaajuus,360 hertsiä\nTaajuus,360 Hz",
    ],
)
def test_rates_in_other_words(read, lead, stated):
    recording = read([f"{stated}\n\necg\n", *(f"{v:.3f}\n" for v in lead)])
    assert recording.fs == pytest.approx(FS)
    assert bool(recording.notes) == ("Taajuus" in stated)


@pytest.mark.parametrize(
    ("above", "fs"),
    [
        ("ACC Sampling Rate: 125 Hz\nECG Sampling Rate: 250 Hz", 250),
        ("Sampling rate (Resp): 125\nSampling rate: 250", 250),
        ("Sample rate: 125 Hz\nSample rate: 250 Hz (ECG)", 250),
        ("fs = 125\nfs_ecg = 250", 250),
        ("PPG sampling rate: 125 Hz\nECG sampling interval: 4 ms", 250),
        ("Rate: 71 bpm\nSample rate: 250 Hz", 250),
        ("Rate 71\nSample rate: 250", 250),
        ("Abtastwerte: 1800\nAbtastrate: 250 Hz", 250),
        ("Sample rate: 250 Hz, low-pass 100 Hz\nInterval: 30 s", 250),
        ("Abtastintervall: 4 ms", 250),
        ("Intervalo de muestreo: 4000 us", 250),
        ("Sample rate: 2.500000E+02", 250),
        ("Sampling rate (kHz): 0.25", 250),
        ("Sample rate (S/s): 250", 250),
        ("Sampling rate: 1 000 Hz", 1000),
        ("Rate: 500", 500),
        ("Original sampling rate: 500 Hz\nResampled to: 360 Hz", 360),
        ("Max ECG sampling rate: 1000 Hz\nSampling rate: 250 Hz", 250),
        ("Sample rate: 512 Hz\nSample interval: 2 ms", 512),
        ("Sampling rate (1/s): 250", 250),
        ("Rate: 200 per second", 200),
        ("Device: FS20\nSample rate: 250", 250),
        ("Sensor: ACC, sample rate: 250 Hz", 250),
        ("Event log, sample rate: 250 Hz", 250),
        pytest.param("Key " + "a:" * 5000 + " sample rate: 250 Hz", 250, id="a long line"),
    ],
)
def test_the_ecgs_rate_among_other_figures(read, lead, above, fs):
    for heading in (above.split("\n"), above.split("\n")[::-1]):
        assert read(["\n".join(heading), "\n\necg\n", *(f"{v:.3f}\n" for v in lead)]).fs == fs


@pytest.mark.parametrize(
    ("above", "cause"),
    [
        ("[A]\nSample rate: 125\n[B]\nSample rate: 360", "both 125 and 360 Hz"),
        ("Sampling rate: 125 Hz (ACC), 360 Hz (ECG)", "both 125 and 360 Hz"),
        ("ACC sampling rate: 125 Hz", "another signal's"),
        ("Rate 71\nPR 160", "may be the heart's"),
    ],
)
def test_a_rate_in_doubt_is_asked_for(read, lead, above, cause):
    rows = [f"{above}\n\necg\n", *(f"{v:.3f}\n" for v in lead)]
    with pytest.raises(ValueError, match=f"{cause}.*--fs"):
        read(rows)
    assert_holds(read(rows, fs=FS), lead)


def test_the_rate_of_another_column_is_the_tables(read, lead):
    assert_holds(read(["EEG sample rate: 360\nEEG1,ECG\n", *(f"0,{v:.3f}\n" for v in lead)]), lead)


@pytest.mark.parametrize("above", ["Low-pass,150 Hz", "Mains,50 Hz", "RR interval: 4 ms"])
def test_other_figures_are_no_rate(read, lead, above):
    with pytest.raises(ValueError, match="--fs"):
        read([f"{above}\n\necg\n", *(f"{v:.3f}\n" for v in lead)])


@pytest.mark.parametrize("above", ["", "%Sample Rate = 360 Hz\n"])
@pytest.mark.parametrize("size", [12, 60, 120])
@pytest.mark.parametrize("lost", [0, 720])
def test_times_that_come_in_bursts(read, minute, above, size, lost):
    holed, places = minute.signal[: 20 * FS].copy(), np.arange(20 * FS)
    holed[3600 : 3600 + lost] = np.nan
    late = np.random.default_rng(0).uniform(0, 0.001, len(places) // size).repeat(size)
    times = (places // size + 1) * size / FS + late + places % size * 1e-4
    rows = [f"{t:.5f},{v:.3f}\n" for t, v in zip(times, holed, strict=True) if v == v]
    recording = read([above, "time,ecg\n", *rows])
    assert (recording.fs, len(recording)) == (FS, pytest.approx(len(holed), abs=1))
    np.testing.assert_allclose(recording.signal[:3600, 0], holed[:3600], atol=6e-4)


def test_samples_that_come_late_leave_no_gap(read, lead):
    times = np.arange(len(lead)) / FS
    times[700:800] = np.linspace(times[799] - 0.01, times[799], 100)
    assert_holds(read(["t,ecg\n", *(f"{t},{v}\n" for t, v in zip(times, lead, strict=True))]), lead)


@pytest.mark.parametrize("stamped", [0, 59])
@pytest.mark.parametrize("stamp", ["{ns}", "{at:%H:%M:%S.%f}"])
def test_one_time_in_each_packet(read, lead, stamped, stamp):
    holed, rows = lead.copy(), []
    holed[600:720] = np.nan
    for i in np.flatnonzero(np.isfinite(holed)).tolist():
        at = datetime(2024, 3, 5, 10) + timedelta(seconds=i / FS)
        time = stamp.format(ns=17 * 10**17 + i * 10**9 // FS, at=at) * (i % 60 == stamped)
        rows.append(f"{time},{lead[i]:.3f}{',75' * (i % 360 == 7)}\n")
    assert_holds(read(["time,ecg,hr\n", *rows]), holed)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("01:59:{:06.3f}+01:00", "03:00:{:06.3f}+02:00"),
        ("01:59:{:06.3f} -0400", "01:00:{:06.3f} -0500"),
        ("00:59:{:06.3f} GMT", "02:00:{:06.3f} BST"),
    ],
)
def test_no_time_passes_when_the_clocks_change(read, lead, before, after):
    times = [
        before.format(58 + i / FS) if i < 720 else after.format(i / FS - 2) for i in range(1800)
    ]
    rows = [f"2024-03-31 {time},{v:.3f}\n" for time, v in zip(times, lead, strict=True)]
    assert_holds(read(["time,ecg\n", *rows]), lead)


@pytest.mark.parametrize("form", ["plain", "whole seconds", "watch"])
def test_a_rate_that_the_file_contradicts(read, minute, form):
    rows = lines(minute.signal[: 9 * FS], form)
    with pytest.raises(ValueError, match=r"360 Hz, not 250.*--ignore-times"):
        read(rows, fs=250)
    assert read(rows, fs=250, ignore_times=True).fs == 250
    assert read(rows, fs=360.5).fs == 360.5


def test_a_given_rate_stands_in_for_times_that_show_none(read, lead):
    rows = lines(lead)
    recording = read(rows + rows[1:], fs=FS)
    assert (len(recording), len(recording.notes)) == (2 * len(lead), 1)


@pytest.mark.parametrize("in_turn", [True, False])
@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        ("time,lead,mV", "{t:.4f},{name},{v:.3f}", ("I", "V1", "Resp")),
        ("patient,t,name,value,quality", "7,{t:.4f},{name},{v:.3f},1", ("I", "II", "III")),
        ("what,t,value", "{name},{t:.4f},{v:.3f}", ("I", "V1", "aVF")),
        ("fs=360\nsample,channel,value", "{i},{name},{v:.3f}", (1, 2, 3)),
    ],
)
def test_long_tables(read, lead, header, row, names, in_turn):
    signals = [lead, -lead, np.roll(lead, 99)]
    cells = [(i, k) for i in range(len(lead)) for k in range(3)]
    rows = [
        row.format(i=i, t=i / FS, name=names[k], v=signals[k][i]) + "\n"
        for i, k in (cells if in_turn else sorted(cells, key=lambda cell: cell[1]))
    ]
    recording = read([f"{header}\n", *rows])
    assert recording.fs == FS
    expected = np.transpose(signals[: 3 - ("Resp" in names)])
    np.testing.assert_allclose(recording.signal, expected, atol=6e-4)


@pytest.mark.parametrize("in_turn", [True, False])
@pytest.mark.parametrize("names", ["AB", "12"])
def test_the_rows_of_two_patients_are_refused(read, lead, names, in_turn):
    rows = [f"{name},{v:.3f}\n" for v in lead for name in names]
    rows = rows if in_turn else sorted(rows, key=lambda row: row[0])
    with pytest.raises(ValueError, match="Patient ID names 2 people"):
        read(["Patient ID,ECG\n", *rows], fs=FS)


@pytest.mark.parametrize("filler", ["", "-", "N/A"])
def test_a_patient_named_in_the_first_row_alone_is_one(read, lead, filler):
    rows = [f"{filler if i else 'A'},{v:.3f}\n" for i, v in enumerate(lead)]
    assert_holds(read(["Patient ID,ECG\n", *rows], fs=FS), lead)


def test_names_that_may_be_anything_are_leads_if_they_beat_together(read, minute, simulate):
    def rows(second):
        pairs = enumerate(zip(minute.signal, second, strict=True))
        return [f"{i / FS:.4f},A,{a:.3f}\n{i / FS:.4f},B,{b:.3f}\n" for i, (a, b) in pairs]

    assert read(["time,bed,ECG\n", *rows(-minute.signal)]).n_leads == 2
    other = simulate(np.arange(0.3, 59, 0.7), 60).signal
    with pytest.raises(ValueError, match=r"separate recordings.*--lead"):
        read(["time,bed,ECG\n", *rows(other)])
    assert_holds(read(["time,bed,ECG\n", *rows(other)], leads="B"), other)


def test_a_long_table_without_names_is_refused(read, lead):
    rows = [f"{i / FS:.4f},{v:.3f}\n{i / FS:.4f},{1 - v:.3f}\n" for i, v in enumerate(lead)]
    with pytest.raises(ValueError, match="take turns"):
        read(["time,ecg\n", *rows])
    frame = pd.DataFrame({"time": np.arange(len(lead)).repeat(2) / FS})
    with pytest.raises(ValueError, match="take turns"):
        ecg.annotate(frame.assign(ecg=np.c_[lead, 1 - lead].ravel()))


@pytest.mark.parametrize(
    "above",
    [
        "ChannelTitle=\tPulse\tECG\nRange=\t10.000 V\t10.000 mV\n",
        "2 channels\nPPG100C\nVolts\nECG (.5 - 35 Hz)\nmV\nsec\tCH1\tCH2\n\t1800\t1800\n",
        '# {"sensor": ["BVP", "ECG"], "column": ["t", "A1", "A2"], "label": ["A1", "A2"]}\n# End\n',
        "# Channel 1: Resp\n# Channel 2: ECG\n#\n",
    ],
)
def test_names_in_a_heading_block(read, lead, above):
    recording = read([above, *(f"{i / FS:.4f}\t{-v:.3f}\t{v:.3f}\n" for i, v in enumerate(lead))])
    assert recording.channels_used == ("ECG",)
    assert_holds(recording, lead)


@pytest.mark.parametrize("mark", ["!", "Leads off!", "LEAD_OFF"])
@pytest.mark.parametrize("row", ["{v}", "{t:.4f},{v}", "{t:.4f} {v}"])
@pytest.mark.parametrize("span", [slice(0, 300), slice(500, 900), slice(1700, None)])
def test_rows_that_mark_leads_off_are_a_gap(read, lead, mark, row, span):
    holed = lead.copy()
    holed[span] = np.nan
    cells = [f"{v:.3f}" if v == v else mark for v in holed]
    assert_holds(
        read([row.format(t=i / FS, v=v) + "\r\n" for i, v in enumerate(cells)], fs=FS), holed
    )


@pytest.mark.parametrize("head_bytes", range(9000, 9004))
def test_a_unicode_minus(read, lead, head_bytes, monkeypatch):
    monkeypatch.setattr(table.Table.__init__, "__defaults__", (head_bytes,))
    assert_holds(read([row.replace("-", "\u2212") for row in lines(lead)]), lead)


def test_numbers_beyond_the_last_column_are_refused(read, lead):
    rows = lines(lead)
    rows[900] = rows[900].replace("\n", ",moved arm\n")
    assert_holds(read(rows), lead)
    rows[1200] = rows[1200].replace("\n", "")
    with pytest.raises(ValueError, match="line 1201 has 3 cells, and the table 2 columns"):
        read(rows)


@pytest.mark.parametrize("size", [1, 4])
def test_many_lost_samples_are_gaps_and_no_lower_rate(read, lead, size):
    holed = lead.copy()
    holed[4:-4][np.random.default_rng(0).random((len(lead) - 8) // size).repeat(size) < 0.08] = (
        np.nan
    )
    assert_holds(read([row for row in lines(holed) if "nan" not in row]), holed)


def test_samples_in_groups_of_digits_are_refused(tmp_path):
    (tmp_path / "beats.csv").write_text('sample,symbol\n977,N\n"1,315",N\n')
    with pytest.raises(ValueError, match="whole numbers"):
        read_positions(tmp_path / "beats.csv", FS)


@pytest.mark.parametrize("states", [("on", "loose"), (1, 0), ("H10", "H10")])
def test_a_column_of_states_makes_no_long_table(read, lead, states):
    rows = [f"{i / FS:.4f},{v:.3f},{states[i > 1500]}\n" for i, v in enumerate(lead)]
    assert_holds(read(["time,value,lead\n", *rows]), lead)


@pytest.mark.parametrize("at_end", [False, True])
def test_packets_of_many_sizes(read, lead, at_end):
    sizes = np.resize([20, 140, 50, 30, 120], 25)
    stamps = (np.cumsum(sizes) - (0 if at_end else sizes)).repeat(sizes) / FS + 1.7e9
    rows = [f"{t:.4f},{v:.3f}\n" for t, v in zip(stamps, lead, strict=True)]
    assert_holds(read(["ts,ecg\n", *rows]), lead)


def test_a_spreadsheets_missing_value_hides_no_other(read, lead):
    holed, rows = lead.copy(), [f"{v:.3f},{v:.3f}\n" for v in lead]
    holed[500], rows[500] = np.nan, f"#N/A,{lead[500]:.3f}\n"
    np.testing.assert_allclose(read(["I,II\n", *rows], fs=FS).signal.T, [holed, lead], atol=6e-4)


@pytest.mark.parametrize(
    ("time", "mark"),
    [("{:.4f}", ","), ("{:.4f}", "."), ("10:00:{:07.4f}", ","), ("10:00:{:07.4f}", ".")],
)
def test_microvolts_in_groups_of_digits(read, lead, time, mark):
    rows = [f"{time.format(i / FS)};{2000 * v:,.0f}\n" for i, v in enumerate(lead)]
    spelled = (row.translate(str.maketrans(".,", ",.")) if mark == "." else row for row in rows)
    assert_holds(read(["time;ecg_uV\n", *spelled]), 2 * lead)


@pytest.mark.parametrize("row", ["{v:g}\n", "{t:.4f},{v:g}\n"])
def test_thirds_among_whole_numbers_are_no_thousands(read, lead, row):
    counts = np.rint(1500 + 300 * lead.astype(float)) / 3
    signals = [
        read([row.replace(":g", form).format(t=i / FS, v=v) for i, v in enumerate(counts)], fs=FS)
        for form in (":g", ":.4f")
    ]
    np.testing.assert_allclose(signals[0].signal, signals[1].signal, rtol=1e-5)


@pytest.mark.parametrize(("empty", "missing"), [(10, 0), (11, 11)])
def test_more_than_ten_empty_rows_are_a_gap(read, lead, empty, missing):
    rows = lines(lead, "watch")
    assert len(read([*rows[:900], "\n" * empty, *rows[900:]])) == len(lead) + missing


def stamped(kind, count):
    """The places that a device keeps of `count` samples, and the times that it gives them."""
    rng, places = np.random.default_rng(0), np.arange(count)
    times = {
        "late": np.where(
            places % 700 > 680, places // 700 * 700 + 700 - 1e-3 * (700 - places % 700), places
        ),
        "packets": places // 18 * 18,
        "bursts": places // 12 * 12 + places % 12 * 0.03 + rng.random(count // 12).repeat(12) / 3,
        "newest first": places[::-1],
        "changing rate": places + np.maximum(places - count // 2, 0) * 0.2,
    }.get(kind, places)
    kept = (places // 72 % 23 != 9) if kind != "changing rate" else places >= 0
    return places[kept], times[kept] / FS


@pytest.mark.parametrize("clock", ["{t:.5f}", "{at:%d/%m/%Y %H:%M:%S.%f}", "{i}"])
@pytest.mark.parametrize(
    "kind", ["steady", "late", "packets", "bursts", "newest first", "changing rate"]
)
def test_a_long_file_reads_the_same_in_pieces(read, minute, monkeypatch, kind, clock):
    rows, start = (
        ["index,ecg,note\n" if clock == "{i}" else "time,ecg,note\n"],
        datetime(2024, 3, 5, 23, 59, 45),
    )
    for i, t in zip(*(part.tolist() for part in stamped(kind, 24 * FS)), strict=True):
        time = clock.format(t=t, i=i, at=start + timedelta(seconds=t))
        note = '"moved,\n1"' if i % 97 == 50 else "ok"
        rows.append(f"{time},{minute.signal[i]:.3f},{note}\n" + "\n# 3\n" * (i % 501 == 500))
    options = {"fs": FS} if clock == "{i}" else {}
    whole = read([*rows, "End\n"], **options)
    monkeypatch.setattr(text_rows, "_ROWS_AT_ONCE", 1500)
    monkeypatch.setattr(text_rows, "_OVERLAP", 1 / 8)
    pieced = read([*rows, "End\n"], **options)
    assert pieced.fs == pytest.approx(whole.fs, 1e-4)
    # A burst's jitter leaves each gap unsure by a sample.
    leeway, compared = (5, 700) if kind == "bursts" else (0, None)
    assert kind == "changing rate" or (pieced.fs, len(pieced)) == (
        FS,
        pytest.approx(24 * FS, abs=leeway),
    )
    np.testing.assert_array_equal(pieced.signal[:compared], whole.signal[:compared])


@pytest.mark.parametrize("clock", ["time,{t:.4f}", "index,{i}"])
@pytest.mark.parametrize("filler", ["!\n", "\n", "# waiting\n"])
def test_a_gap_that_is_longer_than_a_piece(read, lead, monkeypatch, clock, filler):
    monkeypatch.setattr(text_rows, "_ROWS_AT_ONCE", 400)
    holed, (heading, cell) = lead.copy(), clock.split(",")
    holed[900:1300] = np.nan
    rows = [f"{cell.format(t=i / FS, i=i)},{v:.3f}\n" for i, v in enumerate(lead)]
    assert_holds(
        read([f"{heading},ecg\n", *rows[:900], filler * 20_000, *rows[1300:]], fs=FS), holed
    )


@pytest.mark.parametrize("stamped", [[0], [89], range(90)])
def test_packets_that_are_long_beside_a_piece(read, minute, monkeypatch, stamped):
    monkeypatch.setattr(text_rows, "_ROWS_AT_ONCE", 1000)
    holed = minute.signal[: 30 * FS].copy()
    for start in (900, 2070, 3150, 4050, 8100):
        holed[start : start + 180] = np.nan
    times = [f"{i // 90 / 4:.2f}" * (i % 90 in stamped) for i in range(len(holed))]
    rows = [f"{t},{v:.3f}\n" for t, v in zip(times, holed, strict=True) if v == v]
    pieced = read(["time,ecg\n", *rows])
    monkeypatch.undo()
    np.testing.assert_array_equal(pieced.signal, read(["time,ecg\n", *rows]).signal)


def test_a_fault_in_a_later_piece_names_its_line(read, lead, monkeypatch):
    monkeypatch.setattr(text_rows, "_ROWS_AT_ONCE", 300)
    rows = lines(lead)
    with pytest.raises(ValueError, match="line 1502: 'oops'"):
        read([*rows[:1500], "# checked\n", "4.1639,oops\n", *rows[1501:]])
    with pytest.raises(ValueError, match="backwards at sample 1500"):
        read([*rows[:1500], *rows[1000:]])
