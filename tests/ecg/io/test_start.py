"""When a recording began."""

from datetime import UTC, date, datetime, time, timedelta, timezone

import edfio
import pytest

from htmrs import ecg

MORNING = datetime(2024, 3, 25, 9, 30, 15)


@pytest.mark.parametrize(
    ("written", "start"),
    [
        ("", None),
        ("9:30:15 25/03/2024", MORNING),
        ("9:30:15", MORNING.time()),
        ("9:30:15 25/03/2144", MORNING.time()),
        ("0:00:00 25/03/2024", MORNING.date()),
        ("0:00:00 01/01/2000", None),
    ],
)
def test_wfdb(minute, write_record, written, start):
    header = write_record(minute.signal, ["II"]).with_suffix(".hea")
    header.write_text(header.read_text().replace(" 21600", f" 21600 {written}", 1))
    assert ecg.read(header).start == start


@pytest.mark.parametrize(
    ("day", "clock", "start"),
    [
        (None, None, None),
        (MORNING.date(), MORNING.time(), MORNING),
        (None, MORNING.time(), MORNING.time()),
        (date(1985, 1, 1), MORNING.time(), MORNING.time()),
    ],
)
def test_edf(minute, tmp_path, day, clock, start):
    lead = edfio.EdfSignal(minute.signal, 360, label="ECG")
    file = edfio.Edf([lead], recording=edfio.Recording(startdate=day), starttime=clock)
    file.write(tmp_path / "a.edf")
    recording = ecg.read(tmp_path / "a.edf")
    assert (recording.start, recording.start_time) == (start, clock)


@pytest.mark.parametrize(
    ("above", "stamp", "start"),
    [
        ("time", "{at:%Y-%m-%d %H:%M:%S.%f}", MORNING),
        ("date,time", "{at:%d.%m.%Y,%H:%M:%S.%f}", MORNING),
        ("time", "{at:%m/%d/%Y %I:%M:%S.%f %p}", MORNING),
        ("time", "03/05/2024 {at:%H:%M:%S.%f}", MORNING.time()),
        ("time", "{at:%H:%M:%S.%f}", time(9, 30, 15)),
        ("time", "{at:%FT%T.%f}+02:00", MORNING.replace(tzinfo=timezone(timedelta(hours=2)))),
        ("time", "{unix:.4f}", MORNING.replace(tzinfo=UTC)),
        ("time", "{t:.4f}", None),
        ("Elapsed time", "{at:%H:%M:%S.%f}", None),
        ("Born,1961-02-03\nRecorded,2024-03-25 09:30:15\ntime", "{t:.4f}", MORNING),
    ],
)
def test_tables(minute, tmp_path, above, stamp, start):
    unix = MORNING.replace(tzinfo=UTC).timestamp()
    rows = [
        stamp.format(at=MORNING + timedelta(seconds=i / 360), t=i / 360, unix=unix + i / 360)
        + f",{v:.3f}\n"
        for i, v in enumerate(minute.signal[:1800])
    ]
    (tmp_path / "a.csv").write_text(f"{above},ecg\n{''.join(rows)}")
    assert ecg.read(tmp_path / "a.csv").start == start
