"""The protocols on atrial fibrillation, on a small part of each database."""

import json

import pytest

from htmrs.evaluation.rhythms import af, atrial_data

RECORDS = {"afdb": ["04746"], "ltafdb": ["08", "64"], "cpsc2021": ["data_25_24", "data_101_9"]}


@pytest.fixture
def part(data, tmp_path, monkeypatch):
    def link(database, names):
        (tmp_path / database).mkdir(exist_ok=True)
        for file in (file for name in names for file in (data / database).glob(f"{name}[._]*")):
            (tmp_path / database / file.name).symlink_to(file)

    for database, names in RECORDS.items():
        link(database, names)
    link("vitaldb", [file.stem for file in sorted((data / "vitaldb").glob("*.csv"))[:24]])
    link("nsr2db", ["nsr001", "nsr003", "nsr005"])
    link("mitdb", ["106", "119", "201"])
    for database, count in (("cinc2017", 120), ("ptbxl", 6)):
        rows = (data / database / "labels.csv").read_text().splitlines()[: count + 1]
        link(database, [row.split(",")[0] for row in rows[1:]])
        (tmp_path / database / "labels.csv").write_text("\n".join(rows))
    # A record of DS1 stands in for DS2, so that no test looks at that.
    for module in (af, atrial_data):
        monkeypatch.setattr(module, "DS1", ["106", "119"])
    monkeypatch.setattr(af, "DS2", ["201"])
    return tmp_path


def test_af(cli, part):
    found = json.loads(cli("evaluate", "af", "--data", part, "--json").out)
    assert list(found["beat_times"]) == ["sequence memories", "first-order chain", "no sequence"]
    memories, signals = found["beat_times"]["sequence memories"], found["signals"]["DS2"]
    assert memories["afdb"]["f1"] > 90
    assert memories["nsr2db"]["called_af"] < 2
    assert signals["f1"] > 90
    assert signals["episodes"] == signals["episodes_found"] > 0


def test_strips(cli, part):
    found = json.loads(cli("evaluate", "strips", "--data", part, "--json").out)
    assert found["af"]["sequence memories"]["f1"] > 50
    assert found["false_alarms"]["all"]["normal"] > 50
    assert found["false_alarms"]["all"]["percent"] < 5
