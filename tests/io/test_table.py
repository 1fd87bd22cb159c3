"""Streams and recordings read one table alike."""

from random import Random

import numpy as np
import pandas as pd
import pytest

from htmrs import series
from htmrs.io import table
from htmrs.io.cells import Cells
from htmrs.io.moments import Moments
from htmrs.io.signal_table import SignalTable

START = pd.Timestamp("2024-01-31 23:59:59")
TIMES = pd.date_range(START, periods=300, freq="10ms")
VALUES = np.arange(300) * 7 % 11 - 5.5


def write(folder, times, heading="value", encoding="utf-8"):
    rows = [f"time,{heading}", *map("{},{}".format, times, VALUES)]
    (folder / "table.csv").write_text("\n".join(rows), encoding)
    return folder / "table.csv"


def assert_both_read(file, times=TIMES):
    stream, samples = series.read(file), SignalTable(file).read([0], None)
    assert stream.timestamps.tolist() == times.to_pydatetime().tolist()
    assert stream.values.tolist() == samples.fetch(0, 300)[:, 0].tolist() == VALUES.tolist()
    assert samples.fs == 100


@pytest.mark.parametrize("date", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%m.%d.%Y", "%d %b %Y"])
def test_dates(tmp_path, date):
    assert_both_read(write(tmp_path, TIMES.strftime(f"{date} %H:%M:%S.%f")))


@pytest.mark.parametrize("year", [1995, 2024, 2100])
@pytest.mark.parametrize("unit", ["ms", "us"])
def test_unix_time(tmp_path, year, unit):
    times = TIMES + (START.replace(year=year) - START)
    assert_both_read(write(tmp_path, times.as_unit(unit).asi8), times)


@pytest.mark.parametrize(
    ("encoding", "heading"), [("utf-32", "温度"), ("cp932", "温度、測定値"), ("cp1251", "Нагрузка")]
)
def test_numbers_do_not_depend_on_the_encoding(tmp_path, encoding, heading):
    assert_both_read(write(tmp_path, TIMES, heading, encoding))


@pytest.mark.parametrize("heading", ["Größe in €", "Temperatur °C", "NA"])
def test_a_heading_keeps_its_letters(tmp_path, heading):
    assert series.read(write(tmp_path, TIMES, heading, "cp1252")).name == heading


@pytest.mark.parametrize("seed", range(60))
def test_plain_rows_are_cut_as_the_parser_cuts_them(tmp_path, monkeypatch, seed):
    random = Random(seed)
    separator, end = random.choice(",;\t| "), random.choice(["\n", "\r\n", "\r"])
    width = random.choice([1, 2, 3])
    header = ["time", "ecg", "note"][:width]
    rows = [[f"{i / 7:.2f}", str(-i), random.choice(["ok", "a b"])][:width] for i in range(30)]
    odd = [[], header, ["NA"] * width, ["# 1"], ["1"] * 4, ['"1"'] * width, [" 1", "2 ", "é"]]
    for row in random.sample(odd, random.choice([0, 0, 1])):
        rows.insert(random.choice([9, 29, 30]), row)
    above = random.choice([[], [header], [["A title"], [], header]])
    text = end.join(map(separator.join, above + rows)) + end * random.choice([0, 1, 3])
    (tmp_path / "table.csv").write_bytes(text.encode())
    found = table.Table(tmp_path / "table.csv", random.choice([150, 1000]))
    quickly = found.text_columns(width, strict=False)
    monkeypatch.setattr(table, "plain_cells", lambda *_: None)
    assert quickly == found.text_columns(width, strict=False)


def test_leads_are_off_wherever_a_long_file_says_so(tmp_path):
    marks = {7: "!", 700: "leads off", 701: "(Electrode disconnected)", 4999: "!!"}
    rows = [f"{i / 100},{marks.get(i, i * 7 % 11)}" for i in range(5000)]
    (tmp_path / "table.csv").write_text("\n".join(["time,ecg", *rows]))
    values = SignalTable(tmp_path / "table.csv").read([0], None).fetch(0, 5000)[:, 0]
    expected = [np.nan if i in marks else i * 7 % 11 for i in range(5000)]
    np.testing.assert_array_equal(values, expected)


def test_binary_files_are_refused(tmp_path):
    (tmp_path / "table.csv").write_bytes(bytes(range(256)) + b"\n1\n2\n3\n")
    for read in (series.read, SignalTable):
        with pytest.raises(ValueError, match="not text"):
            read(tmp_path / "table.csv")


@pytest.mark.parametrize(
    ("cells", "day_first", "first"),
    [
        (["01/02/2024", "13/02/2024"], None, "2024-02-01"),
        (["01/02/2024", "01/13/2024"], None, "2024-01-02"),
        (["01.02.2024", "01.03.2024"], None, "2024-02-01"),
        (["01.02.2024", "01.03.2024"], False, "2024-01-02"),
        (["2024.01.02", "2024.01.03"], True, "2024-01-02"),
        (["31/12/69", "01/01/70"], None, "1969-12-31"),
        (["99-12-30", "99-12-31"], None, "1999-12-30"),
    ],
)
def test_later_dates_settle_the_order_of_earlier_ones(cells, day_first, first):
    assert Moments(day_first).read(Cells(cells, np.arange(2)))[0] == np.datetime64(first)
