"""Whole recordings: finding beats, and a day through the command line."""

import json
import os

import numpy as np
import pytest
import sleepecg

from htmrs import ecg
from htmrs.ecg.beats.model import default_model
from htmrs.ecg.detection import chunks
from htmrs.evaluation.beats.splits import DS1, NOISE
from htmrs.evaluation.datasets import MITDB_RECORDS, physionet_records

FS = 360
HALF_HOUR = 1800 * FS
NOISE_MV = 0.15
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


@pytest.fixture(scope="module", params=["clean", "noisy"])
def leads(request):
    """Half an hour of one lead from each of six patients, and whether noise was added."""
    rng = np.random.default_rng(0)
    if os.environ.get("HTMRS_DATA"):
        records = physionet_records("mitdb", DS1[::4])
        signals = [ecg.read(path).signal[:HALF_HOUR, 0] for path in records]
        noise = sum(
            ecg.read(path).signal[:HALF_HOUR, 0] for path in physionet_records("nstdb", NOISE)
        )
    else:
        signals = [np.tile(sleepecg.get_toy_ecg()[0], 6)] * 6
        noise = np.convolve(rng.normal(size=HALF_HOUR), np.hanning(30), "same")
    noise = (request.param == "noisy") * NOISE_MV * (noise - noise.mean()) / noise.std()
    return np.array(signals, float) + noise, request.param


@pytest.mark.parametrize("name", ["htmrs", "sleepecg"])
@pytest.mark.parametrize("seconds", [30, 300, 10_800])
@pytest.mark.parametrize("judged", [True, False], ids=["detect", "detector"])
def test_finding_beats(race, leads, name, seconds, judged):
    """`ecg.detect` also judges artefact, fibrillation and silences, as the peer does not."""
    signals, condition = leads
    pieces = [lead[: seconds * FS] for lead in signals] if seconds < 1800 else [signals.ravel()]

    def ours(piece):
        recording = ecg.Recording(piece, FS)
        if judged:
            return ecg.detect(recording).samples
        return np.concatenate([chunk.r_peaks for chunk, *_ in chunks(recording, [(0, seconds)])])

    contenders = {
        "htmrs": lambda: [ours(piece) for piece in pieces],
        "sleepecg": lambda: [sleepecg.detect_heartbeats(piece, FS) for piece in pieces],
    }
    what = "ecg.detect" if judged else "the detector alone"
    work = f"{what}, {len(pieces)} x {seconds} s, {condition}"
    assert all(len(beats) > seconds / 2 for beats in race(work, name, contenders))


@pytest.mark.benchmark(min_rounds=3)
@pytest.mark.parametrize("name", ["htmrs", "wfdb+sleepecg"])
def test_a_day(race, new_process, day, name):
    """htmrs labels the beats and writes all its files; the peers only read and detect."""

    def run(*arguments):
        return json.loads(new_process(*map(str, arguments)))

    contenders = {
        "htmrs": lambda: run("-m", "htmrs", "annotate", day, "-o", day.parent, "--json")["beats"],
        "wfdb+sleepecg": lambda: run("-c", PEER, day),
    }
    assert race("24 hours, from a new process", name, contenders) > 100_000


@pytest.mark.benchmark(min_rounds=3)
@pytest.mark.parametrize("name", ["htmrs", "beats alone"])
def test_what_rhythms_add(race, day, name):
    """A ratio of 0.75 means that they add a third to reading, finding and labelling the beats."""
    recording = ecg.read(day)

    def beats_alone():
        found = []
        for chunk, first, own in chunks(recording, [(0, int(recording.duration))]):
            start, stop = chunk.r_peaks.searchsorted([own.start * FS, own.stop * FS])
            found.append(chunk.r_peaks[start:stop] + first * FS)
        return default_model().probabilities(recording, np.concatenate(found))

    contenders = {"htmrs": lambda: ecg.annotate(recording), "beats alone": beats_alone}
    assert len(race("24 hours, with rhythms", name, contenders)) > 100_000
