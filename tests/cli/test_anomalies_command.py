import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import htmrs
from htmrs.cortical import AnomalyDetector, Classifier


@pytest.fixture
def stream(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.sin(np.arange(1200) * np.pi / 12) + np.random.default_rng(0).normal(0, 0.03, 1200)
    values[1000] = 4
    times = pd.date_range("2024-01-01", periods=1200, freq="h")
    frame = pd.DataFrame({"timestamp": times, r"$\oops$ <b>": values})
    frame.to_csv("all.csv", index=False)
    return frame


def test_the_spike_is_listed_scored_and_drawn(cli, stream):
    outcome = cli("anomalies", "all.csv", "-o", "scores.csv", "--plot", "plot.png")
    assert outcome.out.splitlines()[-2].startswith("2024-02-11 16:00:00  4 ")
    written = np.loadtxt("scores.csv", delimiter=",", skiprows=1, usecols=2)
    assert np.array_equal(written, AnomalyDetector().run(stream.timestamp, stream.iloc[:, 1]))
    with Image.open("plot.png") as picture:
        assert picture.width > 1000


@pytest.mark.parametrize("overlap", [False, True], ids=["next file", "grown file"])
def test_saved_state_resumes_exactly(cli, stream, overlap):
    def scores(*arguments):
        return json.loads(cli("anomalies", *arguments, "--json").out)["scores"]

    stream[:990].to_csv("first.csv", index=False)
    stream[0 if overlap else 990 :].to_csv("second.csv", index=False)
    resumed = scores("first.csv", "--state", "state") + scores("second.csv", "--state", "state")
    assert resumed == scores("all.csv")
    again = cli("anomalies", "all.csv", "--state", "state", "--plot", "empty.svg", "-o", "none.csv")
    assert "0 of 0 rows" in again.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "No such file"),
        (["all.csv", "-o", "all.csv"], "would overwrite"),
        (["all.csv", "-o", "x", "--state", "./x"], "would overwrite"),
        (["all.csv", "-o", "absent/x.csv"], "folder that exists"),
        (["all.csv", "--plot", "x.doc"], ".png"),
        (["all.csv", "--min", "5", "--max", "1"], "above the maximum"),
        (["all.csv", "--min", "nan"], "finite"),
        (["all.csv", "--threshold", "2"], "threshold"),
        (["all.csv", "--value", "power"], "no column 'power'"),
        (["all.csv", "--state", "classifier"], "expected a cortical.AnomalyDetector"),
        (["all.csv", "--state", "ranged", "--max", "3"], "started with the maximum 9"),
        (["all.csv", "-o", "ranged"], "not written by htmrs"),
        (["all.csv", "--where", "web1"], "COLUMN=TEXT"),
        (["classifier"], "classifier: "),
    ],
)
def test_bad_input_is_refused_and_changes_no_file(cli, stream, tmp_path, arguments, cause):
    Classifier().save("classifier")
    AnomalyDetector(0, 9).save("ranged")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert cli("anomalies", *arguments).refused(cause)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("columns", [slice(None), slice(1, None)], ids=["times", "no times"])
def test_a_growing_table_adds_to_its_scores(cli, stream, columns):
    def run(rows):
        stream.iloc[:rows, columns].to_csv("log.csv", index=False)
        return cli("anomalies", "log.csv", "--state", "state", "-o", "scores.csv").out

    run(700)
    assert "0 of 0 rows" in run(700)
    saved = Path("state").read_bytes()
    run(1100)
    # As if that run had been killed before it saved its state.
    Path("state").write_bytes(saved)
    assert "of 500 rows" in run(1200)
    cli("anomalies", "log.csv", "-o", "unbroken.csv")
    assert Path("scores.csv").read_bytes() == Path("unbroken.csv").read_bytes()
    assert isinstance(htmrs.load("state"), AnomalyDetector)


@pytest.mark.parametrize("columns", [slice(None), slice(1, None)], ids=["times", "no times"])
def test_a_table_whose_last_row_changed_is_not_learned_again(cli, stream, columns):
    Path("log.csv").write_text(stream.iloc[:700, columns].to_csv(index=False)[:-4])
    cli("anomalies", "log.csv", "--state", "state")
    stream.iloc[:1200, columns].to_csv("log.csv", index=False)
    assert "of 500 rows" in cli("anomalies", "log.csv", "--state", "state").out


@pytest.mark.parametrize("option", [("-o", "scores.csv"), ("--plot", "plot.svg")])
def test_another_tables_results_are_kept(cli, stream, option):
    stream[:500].to_csv("other.csv", index=False)
    assert cli("anomalies", "all.csv", *option).status == 0
    assert cli("anomalies", "other.csv", *option).refused("another path")
    assert cli("anomalies", "other.csv", *option, "--force").status == 0
