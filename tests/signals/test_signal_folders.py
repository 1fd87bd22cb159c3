"""`htmrs train` and `classify` on folders of signals."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import edfio
import numpy as np
import pytest
from PIL import Image
from scipy.signal import lfilter

import htmrs
from htmrs import signals

FS, PITCHES = 100, {"low": 0.3, "=high": 0.9}
STORED = Path(__file__).parents[1] / "stored" / "signal-files-v1.htmrs"


def hum(label, length, seed=0):
    """Microvolts in two channels, of which only the second tells the class."""
    noise = np.random.default_rng([seed, length]).normal(0, 10, (2, length))
    return np.array([noise[0], lfilter([1], [1, -1.8 * np.cos(PITCHES[label]), 0.81], noise[1])])


def write(path, values, names=("Fz", "Cz"), fs=FS, unit="uV"):
    path = Path(path)
    path.parent.mkdir(exist_ok=True)
    if path.suffix.lower() == ".edf":
        pairs = zip(values, names, strict=True)
        channels = [edfio.EdfSignal(v, fs, label=n, physical_dimension=unit) for v, n in pairs]
        edfio.Edf(channels).write(path)
    elif path.suffix.lower() == ".csv":
        header = ",".join(["time_s", *(f"{name} ({unit})" for name in names)])
        rows = np.c_[np.arange(values.shape[1]) / fs, values.T]
        np.savetxt(path, rows, "%.6f", ",", header=header, comments="")
    else:
        np.savetxt(path, values.T, "%.3f")
    return path


def fill(folder):
    folder.mkdir()
    for label in PITCHES:
        for i, suffix in enumerate([".edf", ".CSV", ".TXT", ".EDF"]):
            write(folder / label / f"{i}{suffix}", hum(label, 500 + 300 * i, i))
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = fill(tmp_path_factory.mktemp("signals") / "hums")
    signals.read_folder(folder).learn().save(folder.parent / "hums.htmrs")
    return folder.parent / "hums.htmrs"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_train_on_files_of_any_format_and_length(cli):
    fill(Path("hums"))
    Path("hums/low/README.txt").write_text("notes")
    write("hums/low/stub.txt", hum("low", 20))
    Image.new("L", (9, 9)).save("hums/low/plot.png")
    found = json.loads(cli("train", "hums", "--json").out)
    assert found["classes"] == {"=high": 4, "low": 4}
    assert found["windows"] == {"=high": 8, "low": 8}
    assert found["settings"].pop("channels_used") == [1, 2]
    assert found["settings"] == {"window": 500, "fs": FS, "channels": ["Fz", "Cz"], "cells": 1}
    assert {Path(file).name for file in found["skipped"]} == {"README.txt", "stub.txt", "plot.png"}
    assert htmrs.load("hums.htmrs").predict([hum("low", 500, 9)]).tolist() == ["low"]
    options = ("--channel", "2", "--window", "250", "--fs", "100")
    assert "250 samples, 2.5 s" in cli("train", "hums", *options).out


def test_one_long_file_a_class_is_cut_into_many_examples():
    Path("two").mkdir()
    for label in PITCHES:
        write(f"two/{label}/night.edf", hum(label, 41_000))
    assert signals.read_folder("two").signals.shape == (20, 2, 4096)


def test_order_unit_and_extra_channels_change_nothing(trained):
    values, marker = hum("=high", 500, 9), signals.Marker.load(trained)
    expected = marker.classify(write("plain.txt", values))
    assert expected.label == "=high"
    shuffled = np.array([values[1], values[0] * 0 + 5, values[0]]) / 1000
    for name in ("other.csv", "other.edf"):
        found = marker.classify(write(name, shuffled, ["CZ", "Pz", "fz"], unit="mV"))
        assert found.probabilities == pytest.approx(expected.probabilities, abs=0.01)
    renamed = write("renamed.csv", values[::-1], ["b", "a"])
    assert marker.classify(renamed, channels=["a", "b"]).label == "=high"
    assert marker.classify(write("short.txt", values[:, :300])).label == "=high"


def test_a_column_of_labels_is_no_channel():
    Path("two").mkdir()
    for number, label in enumerate(PITCHES):
        values = np.r_[hum(label, 200), np.full((1, 200), number)]
        write(f"two/{label}/a.csv", values, ["Fz", "Cz", "Label"])
    assert [channel.name for channel in signals.read_folder("two").setup.channels] == ["Fz", "Cz"]


def test_stretches_in_each_form(cli, trained):
    night = np.hstack([hum("low", 3000), hum("=high", 2000), hum("low", 5050)])
    night[:, 1000:1010] = night[:, 7000:9000] = np.nan
    command = ("classify", trained, write("night.csv", night), "--stretches")
    found = json.loads(cli(*command, "--json").out)
    assert [own["label"] for own in found] == ["low", "=high", "low", None, "low"]
    assert [own["start"] for own in found] == [0, *(own["stop"] for own in found[:-1])]
    assert [own["stop_s"] for own in found] == pytest.approx([30, 50, 70, 90, 100.5], abs=1.3)
    assert found[-1]["stop"] == night.shape[1]
    rows = list(csv.DictReader(io.StringIO(cli(*command, "--csv").out)))
    assert [row["label"] for row in rows] == ["low", "'=high", "low", "", "low"]
    assert [int(row["stop"]) for row in rows] == [own["stop"] for own in found]
    assert cli(*command).out.splitlines()[4].split()[3] == "(unreadable)"
    assert "windows agree: see --stretches" in cli(*command[:-1]).out


def test_seconds_are_given_only_where_the_rate_is_known(trained):
    marker, file = signals.Marker.load(trained), write("a.txt", hum("low", 700))
    assert [(own.stop, own.stop_s) for own in marker.stretches(file)] == [(700, None)]
    assert marker.stretches(file, fs=FS)[0].stop_s == 7


def test_a_given_rate_does_not_overrule_a_files_times(cli, trained):
    file = write("a.csv", hum("low", 600), fs=250)
    assert cli("classify", trained, file, "--fs", "100").refused("250 Hz, not 100")


def test_force_replaces_no_training_file(cli):
    fill(Path("hums"))
    file = write("hums/low/more.csv", hum("low", 500))
    before = Path(file).read_bytes()
    assert cli("train", "hums", "-o", file, "--force").refused("among the training files")
    assert Path(file).read_bytes() == before
    for _ in range(2):
        assert cli("train", "hums", "-o", "hums/model", "--force").status == 0


@pytest.mark.parametrize(
    ("name", "values", "options", "cause"),
    [
        ("a.edf", hum("low", 600), {"fs": 200}, "expected a rate of 100 Hz, got 200"),
        ("a.csv", hum("low", 600), {"names": ["O1", "O2"]}, "channels Fz, Cz, got O1, O2"),
        ("a.txt", hum("low", 600)[:1], {}, "channels Fz, Cz, got 1"),
        ("a.edf", hum("low", 600), {"unit": "mmHg"}, "in uV, got mmHg"),
        ("a.txt", hum("low", 600)[:1].T, {}, "a row for each sample"),
    ],
)
def test_a_file_unlike_the_others_is_refused(cli, trained, name, values, options, cause):
    outcome = cli("classify", trained, write(name, values, **options), trained.parent / "hums/low")
    assert outcome.refused(cause)
    assert len(outcome.out.splitlines()) == 5
    fill(Path("hums"))
    write(f"hums/low/{name}", values, **options)
    assert cli("train", "hums").refused(cause)
    assert not Path("hums.htmrs").exists()


def test_what_cannot_be_classified_is_refused(cli, trained):
    assert cli("classify", trained, write("a.txt", hum("low", 99))).refused("the model needs 250")
    assert cli("classify", trained, write("a.txt", hum("low", 600) * 1e3)).refused("its unit")
    channels = [edfio.EdfSignal(np.arange(6.0 * fs), fs, label=f"at{fs}") for fs in (100, 50)]
    edfio.Edf(channels).write("a.edf")
    assert cli("classify", trained, "a.edf").refused("differ in rate")
    assert cli("train", trained.parent / "hums", "--window", 9999).refused("--window")


def test_a_class_of_another_size_can_be_added_later(trained):
    loud = [1e3 * hum("low", 500, seed) for seed in range(6)]
    htmrs.load(trained).partial_fit(loud[1:], ["loud"] * 5).save("more.htmrs")
    assert signals.Marker.load("more.htmrs").classify(write("a.txt", loud[0])).label == "loud"


def test_classifying_does_not_import_scikit_learn(trained):
    code = "import sys, htmrs.signals as s; s.Marker.load(sys.argv[1]).classify(sys.argv[2])"
    code += "; assert 'sklearn' not in sys.modules"
    file = write("a.edf", hum("low", 500))
    subprocess.run([sys.executable, "-c", code, trained, file], check=True)


def test_a_stored_model_of_files_gives_the_same_results():
    htmrs.load(STORED).save("again.htmrs")
    for model in (STORED, "again.htmrs"):
        marker = signals.Marker.load(model)
        assert (marker.setup.fs, marker.setup.channels[0].name) == (FS, "Cz")
        verdict = marker.classify(write("a.edf", hum("low", 500, 9)))
        assert (verdict.label, verdict.probability) == ("low", pytest.approx(0.9790, abs=1e-3))
