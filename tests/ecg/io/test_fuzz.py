"""Damaged files of every format end in a clear error or a result, soon and in little memory.

`HTMRS_FUZZ=5000` tries that many files of each kind.
"""

import os
import re
import warnings
from contextlib import suppress

import edfio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from htmrs import ecg, series
from htmrs.ecg.io.reference import read_positions
from htmrs.signals.reading import choose_channels, open_signal

FUZZ = settings(max_examples=int(os.environ.get("HTMRS_FUZZ", 40)))
WAVE = np.sin(np.arange(24.0))
TABLES = [
    (above + "".join(row.format(i=i, t=i / 100, v=v) + "\n" for i, v in enumerate(WAVE))).encode()
    for above, row in [
        ("", "{v:.3f}"),
        ("time_s,II (mV),V1\n", "{t},{v:.3f},{v:.2f}"),
        ("Sample rate: 360 Hz\nindex;ecg\n", "{i};{v:.3f}"),
        ("timestamp\tvalue\n", "17000000{i:02}000\t{v:.3f}"),
        ("time,value\n", "05/03/2024 23:59:{t:06.3f},{v:.3f}"),
        ("date,time,value\n", "2024-03-05,10:00:{t:06.3f},{v:.3f}"),
        ("when|value\n", "{i} Mar 2024 10:00+01:00|{v:.3f}"),
    ]
]
HEADERS = [
    b"r 2 100 100\nr.dat 16x2:1+0 200(0)/mV 16 0 0 0 0 II\nr.dat 16 1/mmHg 16 0 0 0 0 ABP\n",
    b"r 1 100\nr.dat 212 200/uV 12 0 0 0 0 II\n",
    b"r/3 1 100 250\npart 100\n~ 50\npart 100\n",
]
WORDS = [
    *(b"", b"0", b"-1", b"1", b"0.5", b"9999", b"99999999", b"9" * 12, b"9" * 30, b"9" * 5000),
    *(b"1e308", b"1e999", b"1e-320", b"nan", b"inf", b"-inf", b"True", b"x", b"time", b"~", b"#"),
    *(b"\n", b"\r", b"\0", b'"', b",", b";", b" ", b":", b"/", b"\xff\xfe", b"\xc2\xb2", b"\x0c"),
    *(b"31/02/2024", b"0001-01-01", b"9999-12-31 23:59", b"25:61", b"\xd9\xa3", b"+99:99"),
]


def edf_file():
    lead = edfio.EdfSignal(np.resize(WAVE, 300), 100, label="ECG", physical_dimension="mV")
    return edfio.Edf([lead], annotations=[]).to_bytes()


@st.composite
def damaged(draw, originals, in_place=False):
    """A file in which some numbers, words or single bytes are replaced, and perhaps cut short."""
    content = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(1, 4))):
        spans = [m.span() for m in re.finditer(rb"[\d.]+|[A-Za-z]+|[^ ]", content[:800])]
        start, stop = draw(st.sampled_from(spans or [(0, 0)]))
        word = draw(st.sampled_from(WORDS) | st.binary(max_size=3))
        if in_place:
            word = word[:8].ljust(stop - start)
            stop = start + len(word)
        if not in_place and draw(st.integers(0, 3)) == 0 and stop > start:
            content = content.replace(content[start:stop], word[:30])
        else:
            content = content[:start] + word + content[stop:]
    return content[: draw(st.none() | st.none() | st.integers(0, len(content)))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    np.arange(300, dtype="<i2").tofile(folder / "r.dat")
    (folder / "part.hea").write_text("part 1 100 100\nr.dat 16 200/mV 16 0 0 0 0 II\n")
    return folder


def as_ecg(path):
    recording = ecg.read(path)
    assert len(recording) < 1 << 30
    assert (
        recording.window(0, 500).shape
        == recording.window(len(recording) - 500, len(recording)).shape
    )


def as_signal(path):
    samples = open_signal(path, choose_channels)
    assert samples.length < 1 << 30
    assert samples.fs is None or 0 < samples.fs < np.inf
    assert samples.fetch(samples.length - 1, samples.length).shape == (1, len(samples.channels))


def as_stream(path):
    stream = series.read(path)
    assert stream.timestamps is None or len(stream.timestamps) == len(stream.values)


def as_beats(path):
    assert read_positions(path, 360).ndim == 1


def survives(path, content, *readers):
    path.write_bytes(content)
    for read in readers:
        with suppress(ValueError, OSError), warnings.catch_warnings(action="error"):
            read(path)


@FUZZ
@given(damaged(TABLES))
def test_tables(folder, content):
    survives(folder / "a.csv", content, as_ecg, as_signal, as_stream, as_beats)


@FUZZ
@given(damaged([edf_file(), edf_file().replace(b"EDF+C", b"EDF+D")], in_place=True))
def test_edf(folder, content):
    survives(folder / "a.edf", content, as_ecg, as_signal)


@FUZZ
@given(damaged(HEADERS))
def test_wfdb_headers(folder, content):
    survives(folder / "r.hea", content, as_ecg)


ROWS = "".join(f"{i / 100},{v:.3f}\n" for i, v in enumerate(WAVE))
MOMENTS = "t,v\n" + "2024-01-01 10:00:00,1\n" * 9 + "2024-01-01 10:00"
SIGNAL = "r.dat 16 200/mV 16 0 0 0 0 II\n"
ABSURD = "9" * 14


@pytest.mark.parametrize(
    "above",
    ["sampl" * 20_000, "abtast" * 20_000, "\n" * 100_000, "a " * 50_000],
    ids=["rate", "rate in German", "empty lines", "heading"],
)
def test_long_lines_above_a_table_do_not_hang(folder, above):
    (folder / "a.csv").write_text(f"{above}\n{ROWS}")
    assert ecg.read(folder / "a.csv").fs == 100
    (folder / "a.csv").write_text(f"{above}\n" + "1\n3\n2\n" * 9)
    with pytest.raises(ValueError, match="--fs"):
        ecg.read(folder / "a.csv")


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (series.read, f"{MOMENTS}{'zest' * 40}x,2\n", "not a date or a time"),
        (series.read, "t,value" + ",a" * 30_000 + "\n" + ROWS * 1000, "fill few of them"),
        (ecg.read, f'{ROWS}1,"2\n{ROWS}', "quote is never closed"),
        (ecg.read, ROWS * 1000 + "," * 100_000 + "\n" + ROWS * 1000, "line 24001 has 100001 cells"),
        (ecg.read, "t,v\n01/02/2024 10:00,1\n03/05/2024 10:00,2\n", "cannot tell the days"),
        (as_signal, "n,v\n1e308,1e308\n", "a row for each sample|no samples"),
        (as_signal, "Sample rate: 1.000 Hz\nv\n1\n3\n2\n", "may be 1 Hz or 1000"),
    ],
    ids=[
        "zones",
        "wide header",
        "open quote",
        "wide row",
        "months apart",
        "no row",
        "unclear rate",
    ],
)
def test_bad_tables_are_refused(folder, read, content, cause):
    (folder / "a.csv").write_text(content)
    with pytest.raises(ValueError, match=cause):
        read(folder / "a.csv")


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (f"r 1 100 {ABSURD}\n{SIGNAL}", "cut short"),
        (f"r 999999999 100 100\n{SIGNAL}", "1 of its 999999999 signals"),
        ("r 1 100 100\n" + SIGNAL.replace("16", "16:9999999999", 1), "cut short"),
        (f"r 1 100 {ABSURD}\n~ 0 200/mV 16 0 0 0 0 II\n", "gaps span"),
        (f"r/2 1 100 {int(ABSURD) + 100}\n~ {ABSURD}\npart 100\n", "gaps span"),
        (f"r/2 1 100 {int(ABSURD) + 100}\npart {ABSURD}\npart 100\n", "cut short"),
        ("r/1 1 100 100\nr 100\n", "segments of its own"),
        (f"r 1 100 100\nr.dat 16{'9' * 500}:1+0 -inf\n", "64 digits"),
    ],
)
def test_absurd_wfdb_headers_are_refused(folder, header, cause):
    (folder / "r.hea").write_text(header)
    with pytest.raises(ValueError, match=cause):
        ecg.read(folder / "r.hea")


@pytest.mark.parametrize(
    ("place", "field", "cause"),
    [
        (252, b"-1  ", "-1 signals"),
        (244, b"1e-300  ", "a rate of"),
        (464, b"abc     ", "damaged"),
        (464, b"-1e308  ", "a range that no signal has"),
        (688, b"99999999", "0 of its 3 data records"),
        (688, b"-1      ", "-1 samples"),
        (1174, b"+9e99\x14", "gaps span"),
    ],
)
def test_absurd_edf_headers_are_refused(folder, place, field, cause):
    content = bytearray(edf_file().replace(b"EDF+C", b"EDF+D"))
    content[place : place + len(field)] = field
    (folder / "a.edf").write_bytes(content)
    for read in (as_ecg, as_signal):
        with pytest.raises(ValueError, match=cause):
            read(folder / "a.edf")
