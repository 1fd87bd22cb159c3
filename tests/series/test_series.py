import numpy as np
import pandas as pd
import pytest

from htmrs import series

TIMES = pd.to_datetime(["2024-01-02 09:30", "2024-01-02 21:00", "2024-01-13 00:15"])
VALUES = [1234.5, -7.25, 80.0]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return series.read(tmp_path / "table.csv", **options)

    return read


def table(header="timestamp,value", time="%Y-%m-%d %H:%M:%S", row="{},{}", values=VALUES):
    times = TIMES.strftime(time) if isinstance(time, str) else time
    return "\n".join([header, *map(row.format, times, values), ""])


FORMS = {
    "plain": table(),
    "no header": table(header=""),
    "windows": "\ufeff" + table().replace("\n", "\r\n\r\n"),
    "title": table("Export 2024\nMeter,17\n\nTime,Power\n[UTC],[kW]"),
    "comments": table("# made 2024-05-01, by 3 people\ntimestamp,value") + ",\n",
    "value first": table("Load,Date", row="{1},{0}"),
    "index column": table(",when,load", row="1,{},{}"),
    "text column": table("host\twhen\tload", row="web 1\t{}\t{}"),
    "german": table("Zeit;Wert", "%d.%m.%Y %H:%M", "{};{}", ["1.234,5", "-7,25", "80"]),
    "american": table(time="%m/%d/%y %I:%M %p", values=['"$1,234.50"', "(7.25)", "80"]),
    "year of two digits first": table(time="%y-%m-%d %H:%M"),
    "year of two digits last": table(time="%d-%m-%y %H:%M"),
    "flags": table("timestamp,value,is_anomaly", row="{},{},0"),
    "british": table(time="%d/%m/%Y %H:%M"),
    "month names": table(time="%a %d %b %Y %H:%M"),
    "month names under a year": table("Export 2024\ntime,load", "%d %b %Y %H:%M"),
    "german under a year": table(
        "Export, 2024\nZeit;Wert", row="{};{}", values=["1234,5", "-7,25", "80,0"]
    ),
    "quoted month names": table(time='"%B %d, %Y %H:%M"'),
    "date and time apart": table("Date,Time,Value", "%Y/%m/%d,%H:%M"),
    "spaces": table("date time value", "%Y-%m-%d  %H:%M", "{}  {}"),
    "zones": table(time=["2024-01-02T09:30Z", "2024-01-02 21:00:00+01:00", "2024-01-13 00:15 EST"]),
    "compact": table(time="%Y%m%d%H%M%S"),
    "unix": table(time=TIMES.as_unit("s").asi8),
    "unix milliseconds": table("", time=TIMES.as_unit("ms").asi8),
    "spreadsheet days": table(time=[45293.395833, 45293.875, 45304.010417]),
    "newest first": table(time=TIMES[::-1].astype(str), values=VALUES[::-1]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_stream(read, form):
    stream = read(FORMS[form])
    assert stream.timestamps.tolist() == TIMES.to_pydatetime().tolist()
    assert stream.values.tolist() == VALUES


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings(read, encoding):
    assert read(table("Zeit,Temperatur °C"), encoding).values.tolist() == VALUES


@pytest.mark.parametrize("text", ["load\n1,5\nNA\n3\n", "t,y\n0,1.5\n1\n2,3,", "1.5\n-\n3"])
def test_a_stream_needs_no_clock_and_may_have_gaps(read, text):
    stream = read(text)
    assert stream.timestamps is None
    assert np.array_equal(stream.values, [1.5, np.nan, 3], equal_nan=True)


@pytest.mark.parametrize(
    ("text", "cause", "options", "first"),
    [
        ("t,v\n01/02/2024,1\n01/03/2024,2", "--day-first", {"day_first": True}, "2024-02-01 1.0"),
        ("t,v\n24-01-31 09:00,1", "year first or last", {"day_first": True}, "2031-01-24 1.0"),
        ("t,value,ram\n2024-01-01,1,2", "--value", {"value": "value"}, "2024-01-01 1.0"),
        ("t;v\n2024-01-01;1.234", "--decimal", {"decimal": ","}, "2024-01-01 1234.0"),
        ("t,cpu,ram\n2024-01-01,1,2", r"\(cpu, ram\).*--value", {"value": "RAM"}, "2024-01-01 2.0"),
    ],
)
def test_what_is_ambiguous_takes_an_option(read, text, cause, options, first):
    with pytest.raises(ValueError, match=cause):
        read(text)
    stream = read(text, **options)
    assert f"{stream.timestamps[0].astype('datetime64[D]')} {stream.values[0]}" == first


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        (table(values=["about 3", 1, 2]), "line 2: 'about 3' is not a number"),
        (table(values=[1, "inf", 2]), "line 3: 'inf' is not a number"),
        (table(values=[1.5, '"2,5"', 2]), "line 3: '2,5' is not a number"),
        (table(values=[1, "2,5", 2]), "line 3 has 3 cells"),
        (table(values=["1,5", "2,5", "3,5"]), "line 2 has 3 cells"),
        (table() + "Total,9", "line 5: 'Total' is not a date"),
        ("t,v\n13/01/2024,1\n01/14/2024,2", "line 3: .* does not have the day first"),
        ("".join(f"2024-01-{day * 11 % 28 + 1},1\n" for day in range(28)), "not in order"),
    ],
)
def test_bad_tables_name_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def two_streams(key, names=("a", "b"), lag="0s"):
    times = pd.date_range("2024-01-01", periods=48, freq="h")
    return pd.concat(
        pd.DataFrame({"time": times + i * pd.Timedelta(lag), key: name, "load": float(i)})
        for i, name in enumerate(names)
    )


@pytest.mark.parametrize(
    "frame",
    [
        two_streams("room"),
        two_streams("room").sort_values("time"),
        two_streams("room", lag="7s").sort_values("time"),
        two_streams("host", lag="7s").sort_values("time").drop(columns="time"),
        two_streams("sensor_id", ("7", "9")).sort_values("time"),
    ],
    ids=["one after the other", "same times", "in turn", "no times", "numbered"],
)
def test_two_streams_are_not_joined(read, frame):
    key, text = frame.columns[-2], frame.to_csv(index=False)
    with pytest.raises(ValueError, match=f"--where {key}="):
        read(text)
    assert read(text, where={key: frame[key].max()}).values.tolist() == [1] * 48
    with pytest.raises(ValueError, match="no row has 'c'"):
        read(text, where={key: "c"})


@pytest.mark.parametrize(
    ("key", "names", "apart"), [("id", [1, 2], 0), ("node", "ab", 0), ("room", "ab", 500)]
)
def test_streams_that_arrive_at_random_are_not_joined(read, key, names, apart):
    chance = np.random.default_rng(0)
    which, times = chance.integers(0, 2, 400), pd.date_range("2024-01-01", periods=400, freq="min")
    load = chance.normal(20, 1, 400) + apart * which
    text = pd.DataFrame({"time": times, key: np.take([*names], which), "load": load}).to_csv()
    with pytest.raises(ValueError, match=f"--where {key}="):
        read(text)
    assert read(text, where={key: "*"}).values == pytest.approx(load)


@pytest.mark.parametrize("step", ["D", "12h", "h", "20s"])
def test_remarks_are_not_streams(read, step):
    times, chance = pd.date_range("2024-01-01", periods=400, freq=step), np.random.default_rng(0)
    remarks = {"day": times.day_name(), "half": times.strftime("%p")}
    remarks |= {"sky": chance.choice(["sun", "rain"], 400), "host": np.repeat(["old", "new"], 200)}
    load = chance.random(400)
    remarks |= {"grade": pd.qcut(load, 5, [*"abcde"])}
    frame = pd.DataFrame({"time": times.floor("min"), **remarks, "load": load})
    assert len(read(frame.to_csv(index=False)).values) == 400
