"""Files: the command from a cold start, and reading hours of CSV and a day of WFDB or EDF."""

import json
import subprocess
import sys

import edfio
import numpy as np
import pandas as pd
import pytest
import sleepecg
import wfdb

from htmrs import ecg
from htmrs.batch.results import Destination, annotate_file

FS, HOURS = 360, 2
LEADS = ["II", "V1"]
CLOCKS = ["numbers", "ISO times"]
MEMORY = """
import re, sys
from pathlib import Path
from htmrs import ecg
length = len(ecg.read(sys.argv[1]))
peak = re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]
print([4 * length, 1024 * int(peak)])
"""


def write_table(path, clock, seconds):
    """One lead. Each minute is a copy of the first, but for its times."""
    lead = sleepecg.get_toy_ecg()[0][: min(seconds, 60) * FS]
    rows = [f"{i // FS:02}.{i % FS * 10_000 // FS:04},{v:.3f}\n" for i, v in enumerate(lead)]
    with path.open("w") as file:
        file.write("time,ecg_mV\n")
        for minute in range(-(-seconds // 60)):
            if clock == "numbers":
                for second in range(len(rows) // FS):
                    tails = (row[2:] for row in rows[second * FS : (second + 1) * FS])
                    file.write(str(60 * minute + second).join(["", *tails]))
            else:
                start = np.datetime64("2024-03-05T22:30") + minute
                file.write(f"{start}:".join(["", *rows]))
    return path


@pytest.fixture(scope="session", params=CLOCKS)
def hours(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("hours") / "ecg.csv"
    return request.param, write_table(path, request.param, 3600 * HOURS)


@pytest.mark.benchmark(min_rounds=10)
@pytest.mark.parametrize("name", ["htmrs", "import pandas"])
@pytest.mark.parametrize("clock", CLOCKS)
def test_a_cold_start(race, new_process, tmp_path, clock, name):
    """The aim is a speed-up of 0.5: htmrs writes all its files, and pandas is only imported."""
    strip = write_table(tmp_path / "strip.csv", clock, 30)
    contenders = {
        "htmrs": lambda: new_process("-m", "htmrs", "annotate", strip, "-o", tmp_path),
        "import pandas": lambda: new_process("-c", "import pandas"),
    }
    contenders[name]()
    race(f"30 s with {clock}, from a new process", name, contenders)


def test_one_more_strip(race, tmp_path):
    """What each of a folder's short recordings costs."""
    strip = write_table(tmp_path / "strip.csv", "numbers", 30)
    destination = Destination(tmp_path, "strip", strip)
    race(
        "30 s, with all files written",
        "htmrs",
        {"htmrs": lambda: annotate_file(strip, destination)},
    )


@pytest.mark.benchmark(min_rounds=3)
@pytest.mark.parametrize("name", ["htmrs", "pandas"])
def test_hours_of_csv(race, hours, name):
    clock, path = hours
    dates = {"parse_dates": ["time"], "date_format": "ISO8601"} if clock != "numbers" else {}
    contenders = {"htmrs": lambda: ecg.read(path), "pandas": lambda: pd.read_csv(path, **dates)}
    assert (
        len(race(f"read {HOURS} hours of CSV with {clock}", name, contenders)) == 3600 * HOURS * FS
    )


@pytest.fixture(scope="module", params=["packets", "bursts", "lost samples", "leads off"])
def uneven(request, tmp_path_factory):
    lead = sleepecg.get_toy_ecg()[0]
    numbers = np.arange(3600 * HOURS * FS)
    cells = np.resize(np.array([f"{value:.3f}" for value in lead], object), len(numbers))
    times = numbers / FS
    if request.param == "packets":
        times = numbers // 18 * 18 / FS
    elif request.param == "bursts":
        times = numbers // 36 * 36 / FS + numbers % 36 * 1e-4
    elif request.param == "lost samples":
        kept = np.random.default_rng(0).random(len(numbers)) > 0.02
        times, cells = times[kept], cells[kept]
    else:
        cells[numbers % (60 * FS) > 59 * FS] = "leads off"
    path = tmp_path_factory.mktemp("uneven") / "ecg.csv"
    path.write_text("time,ecg_mV\n" + "".join(map("{:.4f},{}\n".format, times.tolist(), cells)))
    return request.param, path


@pytest.mark.benchmark(min_rounds=3)
@pytest.mark.parametrize("name", ["htmrs", "pandas"])
def test_hours_of_uneven_csv(race, uneven, name):
    kind, path = uneven
    contenders = {
        "htmrs": lambda: ecg.read(path),
        "pandas": lambda: pd.read_csv(path, na_values="leads off"),
    }
    race(f"read {HOURS} hours of CSV with {kind}", name, contenders)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_memory_for_hours_of_csv(hours, capsys):
    signal, peak = json.loads(subprocess.check_output([sys.executable, "-c", MEMORY, hours[1]]))
    with capsys.disabled():
        print(f"\n{hours[0]}: a peak of {peak / 1e6:.0f} MB, for a signal of {signal / 1e6:.0f} MB")
    assert peak < 2 * signal + 200e6


@pytest.fixture(scope="module", params=["WFDB 212", "WFDB 16", "EDF"])
def day(request, tmp_path_factory):
    """Two leads, of which each five minutes are a copy of the first."""
    folder, lead = tmp_path_factory.mktemp("day"), sleepecg.get_toy_ecg()[0]
    if request.param == "EDF":
        signals = [
            edfio.EdfSignal(1000 * lead, FS, label=n, physical_dimension="uV") for n in LEADS
        ]
        content, path = edfio.Edf(signals).to_bytes(), folder / "day.edf"
        path.write_bytes(content[:236] + b"86400   " + content[244:768] + content[768:] * 288)
        return request.param, path
    storage = [request.param.split()[1]] * 2
    wfdb.wrsamp("day", FS, ["mV"] * 2, LEADS, np.c_[lead, lead], fmt=storage, write_dir=folder)
    header, samples = folder / "day.hea", folder / "day.dat"
    header.write_text(header.read_text().replace(f" {len(lead)}", f" {288 * len(lead)}", 1))
    samples.write_bytes(samples.read_bytes() * 288)
    return request.param, header


@pytest.mark.benchmark(min_rounds=2)
@pytest.mark.parametrize("name", ["htmrs", "its library"])
def test_reading_a_day(race, day, name):
    kind, path = day

    def in_windows():
        recording, size = ecg.read(path), 300 * FS
        return sum(recording.window(at, at + size).size for at in range(0, len(recording), size))

    def by_its_library():
        if kind == "EDF":
            return sum(signal.data.size for signal in edfio.read_edf(path).signals)
        return wfdb.read_record(path, layout="uniform", resolution=32).signals.values.size

    contenders = {"htmrs": in_windows, "its library": by_its_library}
    assert race(f"read 24 hours of {kind}", name, contenders) == 2 * 86_400 * FS
