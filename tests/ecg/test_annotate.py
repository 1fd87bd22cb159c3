"""`ecg.annotate` and `htmrs annotate`, with the built-in model."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import wfdb

from htmrs import ecg
from htmrs.evaluation.beats import ec57
from htmrs.evaluation.demo import real_ecg

FS = 360


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def record(write_record):
    signal = real_ecg().signal[: 40 * FS]
    return write_record(signal, ["MLII"], comments=["Ann Lee, born 1 Feb 1961"])


def test_given_beats_get_one_label_each_in_order():
    recording = real_ecg()
    found = ecg.annotate(recording)
    np.testing.assert_allclose(found.probabilities.sum(axis=1), 1, atol=1e-4)
    order = np.r_[np.random.default_rng(0).permutation(len(found)), 7]
    given = ecg.annotate(recording, beats=found.samples[order].tolist())
    np.testing.assert_array_equal(given.samples, found.samples[order])
    np.testing.assert_array_equal(given.labels, found.labels[order])
    assert len(ecg.annotate(recording, beats=[0, len(recording) - 1])) == 2
    assert ecg.annotate(recording, beats=[]).probabilities.shape == (0, 5)


@pytest.mark.parametrize(
    ("beats", "cause"),
    [([-1], "outside"), ([21601], "outside"), ([0.5], "whole"), ([np.nan], "whole"), (5, "list")],
)
def test_bad_positions_are_refused(minute, beats, cause):
    with pytest.raises(ValueError, match=cause):
        ecg.annotate(ecg.Recording(minute.signal, FS), beats=beats)


@pytest.mark.parametrize("given", [False, True])
def test_a_gap_is_no_pause_and_spoils_no_neighbour(minute, given):
    signal = minute.signal.copy()
    signal[20 * FS : 32 * FS] = np.nan
    beats = minute.beats[~np.isnan(signal[minute.beats])] if given else None
    result = ecg.annotate(ecg.Recording(signal, FS), beats=beats)
    assert minute.has(result.samples, outside=(20, 32))
    assert set(result.labels) == {"N"}
    assert not len(ecg.Findings(result, 60).pauses)


def test_the_three_files_agree(cli, record, tmp_path):
    outcome = cli("annotate", record, "--json")
    result = ecg.annotate(ecg.read(record))
    assert json.loads(outcome.out)["counts"] == result.counts
    marks, rows = wfdb.read_annotations("record.beats"), pd.read_csv("record.beats.csv")
    assert marks.sample.tolist() == rows["sample"].tolist() == result.samples.tolist()
    assert marks.symbol == rows["label"].tolist() == result.labels.tolist()
    page = (tmp_path / "record.report.html").read_text()
    assert f"{len(result)} beats in 40 s" in page
    assert "not a medical device" in page
    assert not any(secret in page + outcome.out for secret in ("Ann Lee", "Feb 1961"))


def test_results_are_replaced_and_inputs_are_not(cli, record, tmp_path):
    theirs = tmp_path / "record.beats"
    wfdb.wrann("record", "beats", np.array([125, 343]), ["N", "N"])
    content = theirs.read_bytes()
    assert cli("annotate", record).refused("not written by htmrs")
    assert cli("annotate", record, "--beats", theirs).refused("would overwrite")
    for option in ("--output", "-o", "--out"):
        assert cli("annotate", record, "--beats", theirs, option, "new/results").status == 0
    assert pd.read_csv("new/results/record.beats.csv")["sample"].tolist() == [125, 343]
    assert theirs.read_bytes() == content


def test_corrected_results_are_kept(cli, record, tmp_path):
    (tmp_path / "record.report.html").write_text("my notes")
    assert cli("annotate", record).refused("not written by htmrs")
    assert cli("annotate", record, "-o", "results").status == 0
    marks = wfdb.read_annotations("results/record.beats")
    wfdb.wrann("record", "beats", marks.sample, ["A", *marks.symbol[1:]], write_dir="results")
    assert cli("annotate", record, "-o", "results").refused("changed since htmrs wrote it")
    assert wfdb.read_annotations("results/record.beats").symbol[0] == "A"


def test_a_name_with_dots_and_spaces_reads_back(cli, record, tmp_path):
    header = record.with_suffix(".hea").rename(tmp_path / "day 1.v2.hea")
    assert cli("annotate", header).status == 0
    assert cli("annotate", header, "--beats", "day 1.v2.beats", "-o", "again").status == 0
    first, again = (pd.read_csv(f"{folder}/day 1.v2.beats.csv") for folder in (".", "again"))
    assert first["sample"].tolist() == again["sample"].tolist()


def test_bad_input_writes_nothing(cli, record, tmp_path):
    np.savetxt("noise.txt", np.random.default_rng(0).normal(size=20 * FS))
    before = set(tmp_path.iterdir())
    assert cli("annotate", "noise.txt").refused("--fs")
    assert cli("annotate", "noise.txt", "--fs", FS).refused("no ECG")
    assert cli("annotate", "absent.edf").refused("No such file")
    assert cli("annotate", record, "--lead", "V5").refused("it has MLII")
    assert cli("annotate", record, "--model", "noise.txt").refused("not an htmrs model")
    assert set(tmp_path.iterdir()) == before


def test_labelling_does_not_import_scikit_learn_or_matplotlib(record):
    command = [sys.executable, "-X", "importtime", "-m", "htmrs", "annotate", record]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "htmrs.report.page" in imports
    assert "sklearn" not in imports
    assert "matplotlib" not in imports


@pytest.mark.parametrize("name", ["plain", "apple-watch", "chest-strap", "spreadsheet"])
@pytest.mark.parametrize("polarity", [1, -1])
def test_exports_give_their_reference(data, name, polarity):
    reference = pd.read_csv(data / "exports/reference.csv")
    read = ecg.read(data / f"exports/{name}.csv")
    result = ecg.annotate(ecg.Recording(polarity * read.signal, read.fs, read.leads))
    np.testing.assert_allclose(result.times, reference["time_s"], atol=0.03)
    assert result.labels.tolist() == reference["label"].tolist()


def test_the_ec57_command(cli, data, monkeypatch):
    monkeypatch.setattr(ec57, "DS1", ["106"])
    monkeypatch.setattr(ec57, "DS2", ["119"])
    results = json.loads(cli("evaluate", "ec57", "--data", data, "--json").out)
    clean, noisy = results["gross"]["clean"], results["gross"]["6 dB"]
    assert results["records"]["119"] == clean
    assert clean["QRS"]["hits"] + clean["QRS"]["misses"] == 1661
    assert min(clean["QRS"]["ppv"], clean["VEB"]["se"]) > 95
    assert noisy != clean
