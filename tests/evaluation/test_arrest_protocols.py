"""The protocols on fibrillation and alarms, on a small part of each database."""

import json

import numpy as np
import pytest

from htmrs.evaluation.rhythms import trace_examples, trace_models, vf
from htmrs.evaluation.rhythms.trace_augmentation import Trace, arrested

# True alarms of each kind, and then false ones.
ALARMS = ["a167l", "f544s", "v131l", "v758s", "v803l", "f236s", "v102s", "v127l", "v176s"]
ROWS = ["htmrs", "random groups"]


@pytest.fixture
def part(data, tmp_path, monkeypatch):
    records = {"vfdb": ["422", "424", "612"], "mitdb": ["106"], "nstdb": ["bw", "em", "ma"]}
    records |= {"cinc2015": ALARMS, "cinc2017": ["A00001"]}
    for database, names in records.items():
        (tmp_path / database).mkdir()
        for file in (file for name in names for file in (data / database).glob(f"{name}.*")):
            (tmp_path / database / file.name).symlink_to(file)
        if (labels := data / database / "labels.csv").exists():
            heading, *rows = labels.read_text().splitlines()
            rows = [row for row in rows if row.split(",")[0] in names]
            (tmp_path / database / labels.name).write_text("\n".join([heading, *rows]))
    # A record of DS1 stands in for DS2, so that no test looks at that.
    monkeypatch.setattr(trace_examples, "DS1", ["106"])
    monkeypatch.setattr(vf, "DS2", ["106"])
    monkeypatch.setattr(trace_examples, "_DRAWS", dict.fromkeys(records, (2, 60)))
    monkeypatch.setattr(trace_models, "_DESIGNS", {x: trace_models._DESIGNS[x] for x in ROWS})
    return tmp_path


def test_vf(cli, part):
    found = json.loads(cli("evaluate", "vf", "--data", part, "--json").out)["vf"]
    assert list(found) == [*ROWS, "htmrs, trained without vfdb"]
    assert found["htmrs"]["se"] > 80
    assert found["htmrs"]["sp"] > 95
    assert found["htmrs, trained without vfdb"]["se"] > 80


def test_alarms(cli, part):
    found = json.loads(cli("evaluate", "alarms", "--data", part, "--json").out)
    assert list(found["raised_percent"]) == [*ROWS, "htmrs, trained without cinc2015"]
    assert found["counts"]["asystole"]["true"] == [1, 1]
    assert found["counts"]["vt"] == {"true": [3, 3], "false": [0, 3]}


@pytest.mark.parametrize("seed", range(5))
def test_simulated_fibrillation_lies_where_it_is_labelled(seed):
    beats = np.zeros((600, 250, 1), np.float32)
    beats[:, 100:106] = 2
    host = Trace(beats.reshape(-1, 1), 250, np.full(600, "organised"))
    signal, _, labels, _ = arrested(host, np.random.default_rng(seed))
    middles = signal.reshape(600, 250)[:, 50:200]
    changed = (middles != beats[:, 50:200, 0]).any(axis=1)
    np.testing.assert_array_equal(changed, np.isin(labels, ["vf", "artefact"]))
    power = (np.abs(np.fft.rfft(signal.reshape(600, 250)[labels == "vf"])) ** 2).sum(axis=0)
    assert power[2:11].sum() > 0.7 * power.sum()
