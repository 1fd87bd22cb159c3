"""What `htmrs annotate` imports, and what its files say of the model."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import edfio
import numpy as np
import pytest
import wfdb

# Each takes at least a tenth of the time that labelling a strip may, from a cold start.
SLOW = {"aiohttp", "joblib", "matplotlib", "pandas", "rich", "scipy", "sklearn", "wfdb"}
LIST_IMPORTS = """
import contextlib, json, sys
from htmrs.cli import main
for file in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        main(["annotate", file, "--force"])
print(json.dumps(list(sys.modules)))
"""


def test_usual_files_need_no_slow_library(minute, write_record, tmp_path):
    lead, seconds = minute.signal, np.arange(len(minute.signal)) / 360
    np.savetxt(tmp_path / "a.csv", np.c_[seconds, lead], "%.4f", ",", header="time,ecg")
    moments = np.datetime64("2024-03-05T10:00") + (1e6 * seconds).astype("timedelta64[us]")
    (tmp_path / "b.csv").write_text("".join(map("{}+01:00;{:.3f}\n".format, moments, lead)))
    edfio.Edf([edfio.EdfSignal(np.tile(lead, 2), 360, label="ECG")]).write(tmp_path / "c.edf")
    files = ["a.csv", "b.csv", "c.edf", write_record(lead, ["II"], fmt=["212"])]
    done = subprocess.run(
        [sys.executable, "-c", LIST_IMPORTS, *files], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stderr, done.stdout.count("Wrote")) == ("", len(files))
    assert not SLOW.intersection(json.loads(done.stdout.splitlines()[-1]))


@pytest.mark.parametrize("ending", ["beats", "rhythms"])
def test_every_file_names_the_model(cli, minute, write_record, ending):
    printed = json.loads(cli("annotate", write_record(minute.signal, ["II"]), "--json").out)
    name = f"built-in {printed['model']['sha256'][:12]}"
    with Path("record.beats.csv").open() as table:
        assert {row["model"] for row in csv.DictReader(table)} == {name}
    assert f"# htmrs model: {name}".encode() in Path(f"record.{ending}").read_bytes()
    count = printed["beats"] if ending == "beats" else len(printed["rhythms"])
    assert len(wfdb.read_annotations(f"record.{ending}").sample) == count
