"""Whole recordings: finding beats, and a day through the command line."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import sleepecg
import wfdb.processing

from htmrs import ecg
from htmrs.evaluation.datasets import MITDB_RECORDS, physionet_records

FS = 360
PEER = """
import sys, sleepecg, wfdb
record = wfdb.read_record(sys.argv[1], layout="uniform")
print(len(sleepecg.detect_heartbeats(record.signals.values[:, 0], record.metadata.fs)))
"""


def half_hours():
    """MIT-BIH's records where there is data; else the five minutes that sleepecg carries."""
    if os.environ.get("HTMRS_DATA"):
        yield from (ecg.read(path).signal for path in physionet_records("mitdb", MITDB_RECORDS))
    else:
        lead = np.tile(sleepecg.get_toy_ecg()[0], 6)
        yield from [np.column_stack([lead, -0.5 * lead])] * 48


@pytest.fixture(scope="session")
def day(tmp_path_factory):
    """A two-lead WFDB record of 24 hours."""
    folder, samples = tmp_path_factory.mktemp("day"), 0
    with (folder / "day.dat").open("wb") as file:
        for signal in half_hours():
            file.write(np.rint(200 * signal).astype("<i2").tobytes())
            samples += len(signal)
    leads = [f"day.dat 16 200 16 0 0 0 0 {name}" for name in ("MLII", "V1")]
    (folder / "day.hea").write_text("\n".join([f"day 2 {FS} {samples}", *leads, ""]))
    return folder / "day"


@pytest.mark.parametrize("name", ["htmrs", "sleepecg", "xqrs"])
def test_finding_beats(race, name):
    lead = sleepecg.get_toy_ecg()[0]
    contenders = {
        "htmrs": lambda: ecg.detect(ecg.Recording(lead, FS)).samples,
        "sleepecg": lambda: sleepecg.detect_heartbeats(lead, FS),
        "xqrs": lambda: wfdb.processing.xqrs_detect(lead, FS, verbose=False),
    }
    assert len(race("find the beats of 5 minutes", name, contenders)) > 400


@pytest.mark.benchmark(min_rounds=3)
@pytest.mark.parametrize("name", ["htmrs", "wfdb+sleepecg"])
def test_a_day(race, threads, day, name):
    """htmrs labels the beats and writes all three files; the peers only read and detect."""
    limits = {f"{pool}_NUM_THREADS": str(threads) for pool in ("RAYON", "OMP", "OPENBLAS")}

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=os.environ | limits, cwd=day.parent))

    contenders = {
        "htmrs": lambda: run("-m", "htmrs", "annotate", day, "--json")["beats"],
        "wfdb+sleepecg": lambda: run("-c", PEER, day),
    }
    assert race("24 hours, from a new process", name, contenders) > 100_000
