"""Labelling a folder: what is taken for a recording, resuming, and workers that die."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import wfdb

from htmrs import ecg
from htmrs._utils.files import spreadsheet_row
from htmrs.batch import annotate_folder
from htmrs.batch.sources import survey
from htmrs.ecg.beats.model import DEFAULT_MODEL, default_model
from htmrs.ecg.io.rhythm_marks import read_rhythm_marks
from htmrs.evaluation.demo import real_ecg
from htmrs.jobs import Jobs

FS = 360
SIGNAL = real_ecg().signal


def write_csv(path, start=0, seconds=8):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    part = SIGNAL[start * FS : (start + seconds) * FS]
    rows = np.column_stack([np.arange(len(part)) / FS, part])
    np.savetxt(path, rows, "%.5f", ",", header="time_s,II (mV)", comments="")


def write_record(name, start=0, folder="in"):
    part = SIGNAL[start * FS : (start + 8) * FS, None]
    wfdb.wrsamp(name, FS, ["mV"], ["II"], p_signal=part, fmt=["16"], write_dir=folder)


def visible(folder):
    return {
        file.relative_to(folder): file.read_bytes()
        for file in Path(folder).rglob("[!.]*")
        if file.is_file()
    }


def rows(table):
    with Path(table).open(newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


@pytest.fixture(autouse=True)
def _working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


@pytest.fixture
def serially(monkeypatch):
    """Jobs run in this process."""

    def each(self, work, items, description):
        yield from enumerate(map(work, items))

    monkeypatch.setattr(Jobs, "each", each)


@pytest.fixture
def briefly(serially, monkeypatch):
    """And draw no figures."""
    monkeypatch.setattr("htmrs.report.document.Document.html", lambda _: b"a page")


def test_only_recordings_are_taken_and_each_gets_its_own_name():
    for name in ("a", "first", "second"):
        write_record(name)
    Path("in/long.hea").write_text("long/2 1 360 5760\nfirst 2880\nsecond 2880\n")
    Path("in/boxed.hea").write_text("boxed 1 360 100\nSIGNAL.EDF 16\n")
    Path("in/checked.csv").write_text("sample,time_s,label,rr_s\n")
    Path("in/sub/.git").mkdir(parents=True)
    names = "a.atr A.CSV b.EDF b.EDF.txt signal.edf ._b.EDF b.beats.csv README.txt x.doc sub/a.txt"
    for name in [*names.split(), "sub/.git/c.txt"]:
        Path("in", name).touch()
    Path("in/sub/loop").symlink_to("..")
    os.mkfifo("in/pipe.csv")
    found = survey(Path("in"))
    assert {str(own.file.relative_to("in")): own.name for own in found.sources} == {
        "A.CSV": "A.CSV",
        "a.hea": "a.hea",
        "b.EDF": "b",
        "b.EDF.txt": "b.EDF.txt",
        "boxed.hea": "boxed",
        "long.hea": "long",
        "sub/a.txt": "a",
    }
    assert [file.name for file in found.others] == ["README.txt", "pipe.csv", "x.doc"]


def test_each_gets_what_it_would_alone_and_a_bad_one_is_passed_over(cli, serially):
    write_record("a")
    write_csv("in/sub/a.csv", start=20)
    Path("in/=1+1.edf").write_text("no ECG")
    outcome = cli("annotate", "in")
    assert outcome.refused("=1+1.edf: it is damaged")
    assert "Labelled 2 of 3" in outcome.out
    table = rows("in-results/summary.csv")
    assert table["'=1+1.edf"]["status"] == "failed"
    for file, folder in (("a.hea", "alone"), ("sub/a.csv", "alone/sub")):
        alone = json.loads(cli("annotate", f"in/{file}", "-o", folder, "--json").out)
        assert int(table[file]["beats_V"]) == alone["counts"]["V"]
        assert float(table[file]["mean_heart_rate"]) == alone["mean_heart_rate"]
    assert visible("alone").items() < visible("in-results").items()


@pytest.mark.parametrize(
    ("cell", "written"),
    [("=1", "'=1"), (" @x", "' @x"), ("a;-b", "a;'-b"), ("a-b,c", '"a-b,c"'), (-1.5, "-1.5")],
)
def test_no_cell_is_a_formula(cell, written):
    assert spreadsheet_row([cell, None]) == f"{written},\n"


def test_only_what_is_out_of_date_is_done_again(cli, briefly):
    def redone(**options):
        entries = annotate_folder("in", "in", **options).entries
        assert [entry.status for entry in entries] == ["labelled"] * 2
        return [entry.file for entry in entries if not entry.resumed]

    write_record("a")
    write_csv("in/b.csv")
    assert redone() == ["a.hea", "b.csv"]
    assert redone(model=ecg.BeatModel.load(DEFAULT_MODEL)) == []
    before = Path("in/a.dat").stat()
    Path("in/a.dat").write_bytes(Path("in/a.dat").read_bytes()[2:] + bytes(2))
    os.utime("in/a.dat", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone() == ["a.hea"]
    Path("in/b.report.html").unlink()
    assert redone() == ["b.csv"]
    cli("annotate", "in/b.csv", "-o", "in", "--fs", 300, "--ignore-times")
    assert redone() == ["b.csv"]
    assert redone(fs=361) == ["b.csv"]
    assert redone(leads="II") == ["a.hea", "b.csv"]
    other = replace(default_model(), fingerprints=frozenset())
    assert redone(leads="II", model=other) == ["a.hea", "b.csv"]


def test_a_record_in_capitals_keeps_its_parts(briefly):
    for name in ("a", "first", "second"):
        write_record(name)
    Path("in/long.hea").write_text("long/2 1 360 5760\nfirst 2880\nsecond 2880\n")
    for file in list(Path("in").iterdir()):
        file.rename(file.with_name(file.name.upper()))
    assert [entry.file for entry in annotate_folder("in").entries] == ["A.HEA", "LONG.HEA"]
    Path("in/SECOND.DAT").write_bytes(Path("in/SECOND.DAT").read_bytes()[2:] + bytes(2))
    entries = annotate_folder("in").entries
    assert [(entry.status, entry.resumed) for entry in entries] == [
        ("labelled", True),
        ("labelled", False),
    ]


@pytest.mark.parametrize("leads", [(), "II"])
def test_no_heading_reaches_the_summary(briefly, leads):
    Path("in/a.csv").write_text("Jane Doe resp\n" + "1\n2\n" * 500)
    summary = annotate_folder("in", fs=FS, leads=leads)
    assert "annotate it alone" in summary.failed[0].error
    assert "Jane" not in summary.table.read_text()


def test_a_column_of_notes_is_kept(cli, briefly):
    write_csv("in/a.csv")
    cli("annotate", "in/a.csv")
    table = Path("a.beats.csv")
    table.write_text(noted := table.read_text().replace("\n", ",checked\n"))
    assert cli("annotate", "in/a.csv").refused("changed since")
    assert table.read_text() == noted


@pytest.mark.parametrize(("heading", "said"), [("II", True), ("II (uV)", False)])
def test_the_report_says_when_the_unit_is_assumed(cli, heading, said):
    np.savetxt("a.csv", 1000 * SIGNAL[: 4 * FS], "%d", header=heading, comments="")
    cli("annotate", "a.csv", "--fs", FS)
    assert ("µV was assumed" in Path("a.report.html").read_text()) == said


def test_corrections_and_other_peoples_files_are_kept(cli, briefly):
    write_csv("in/a.csv")
    annotate_folder("in", "out")
    table = Path("out/a.beats.csv")
    table.write_text(corrected := table.read_text().replace(",N,", ",S,", 1))
    assert not annotate_folder("in", "out").failed
    assert "changed since" in annotate_folder("in", "out", leads="II").failed[0].error
    assert table.read_text() == corrected
    summary = Path("out/summary.csv")
    summary.write_text(noted := summary.read_text().replace("\n", ",notes\n"))
    assert cli("annotate", "in", "-o", "out").refused("changed since")
    assert summary.read_text() == noted


def test_bad_arguments_write_nothing(cli):
    assert cli("annotate", "in").refused("holds no")
    write_csv("in/a.csv")
    assert cli("annotate", "in", "--title", "x").refused("for one recording")
    assert cli("annotate", "in", "-o", "in/a.csv/out").refused("not a folder")
    assert cli("annotate", "in/a.csv", "--scheduler", "x").refused("for a folder")
    assert list(visible(".")) == [Path("in/a.csv")]


def deadly_model(once):
    """Kills its process at every recording of 40 s, and at the first of 20 s."""

    class Deadly(ecg.BeatModel):
        def perceive(self, features):
            beats = len(features.strip.rr)
            if first := 25 < beats < 50 and not once.exists():
                once.touch()
            if first or beats >= 50:
                os.kill(os.getpid(), signal.SIGKILL)
            return super().perceive(features)

    return Deadly(**vars(default_model()))


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_killed_workers_change_no_result(where, request, tmp_path):
    address = request.getfixturevalue("scheduler") if where == "cluster" else None
    # A cluster tries a deadly job on worker after worker, which takes too long here.
    lengths = {"a": 8, "b": 20, "d": 8} | ({} if address else {"c": 40})
    for start, (name, seconds) in enumerate(lengths.items()):
        write_csv(f"in/{name}.csv", 10 * start, seconds)
    found = annotate_folder("in", "there", model=deadly_model(tmp_path / "once"), scheduler=address)
    assert Path("once").exists()
    assert [entry.file for entry in found.failed] == ([] if address else ["c.csv"])
    assert all("died" in entry.error for entry in found.failed)
    Path("in/c.csv").unlink(missing_ok=True)
    request.getfixturevalue("serially")
    annotate_folder("in", "here")
    assert all(entry.resumed for entry in annotate_folder("in", "there").entries)
    assert visible("there") == visible("here")


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_an_interrupted_run_resumes(blow, briefly):
    write_csv("in/0.csv")
    for number in range(1, 12):
        shutil.copy("in/0.csv", f"in/{number}.csv")
    with subprocess.Popen(
        [sys.executable, "-m", "htmrs", "annotate", "in", "-o", "out", "--processes", "1"],
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell starts a job in the background with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as run:
        while run.poll() is None and not Path("out/.1.receipt").exists():
            time.sleep(0.01)
        (os.killpg if blow == signal.SIGINT else os.kill)(run.pid, blow)
        # The pipe closes only once the workers have gone too.
        errors = run.communicate(timeout=30)[1]
    if blow == signal.SIGINT:
        assert (run.returncode, errors) == (130, b"")
    assert rows("out/summary.csv")["9.csv"]["status"] == "waiting"
    finished = sum("recipe" in file.read_text() for file in Path("out").glob(".*.receipt"))
    Path("out/.htmrs-0123.part").touch()
    entries = annotate_folder("in", "out").entries
    assert {entry.status for entry in entries} == {"labelled"}
    assert 0 < finished == sum(entry.resumed for entry in entries) < 12
    assert not list(Path("out").glob("*.part"))


def test_a_name_that_the_output_cannot_spell_is_escaped(cli, briefly, monkeypatch):
    write_csv("Łuk é.csv")
    monkeypatch.setattr(sys, "stdout", screen := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert cli("annotate", "Łuk é.csv").status == 0
    screen.flush()
    assert "\\u0141uk é.beats".encode("cp1252") in screen.buffer.getvalue()


def test_one_patients_results_never_replace_anothers(cli, briefly, tmp_path):
    write_csv("a/holters/ecg.csv")
    write_csv("b/holters/ecg.csv", start=20)
    for path, table in (("holters/ecg.csv", "ecg"), ("holters", "holters-results/ecg")):
        assert cli("annotate", f"a/{path}").status == 0
        before = visible(".")
        assert cli("annotate", f"b/{path}").refused("another path")
        assert cli("annotate", tmp_path / "b" / ".." / "a" / path).status == 0
        assert visible(".") == before
        assert cli("annotate", f"b/{path}", "--force").status == 0
        assert visible(".")[Path(f"{table}.beats.csv")] != before[Path(f"{table}.beats.csv")]
        assert cli("annotate", f"a/{path}").refused("another path")


def test_results_that_do_not_say_where_they_came_from_are_anothers(briefly, tmp_path):
    write_csv("in/a.csv")
    annotate_folder("in", "out")
    Path("out/.a.receipt").write_text('{"origin": "0", "findings": {}}')
    assert annotate_folder("in", "out").failed[0].error.startswith("a.beats was not written")
    assert not any(bytes(tmp_path) in file.read_bytes() for file in Path("out").iterdir())
    assert not annotate_folder("in", "out", force=True).failed


@pytest.mark.parametrize("has_beats", [True, False])
def test_rhythms_reach_every_output(cli, serially, monkeypatch, has_beats):
    write_csv("in/a.csv")
    found = ecg.annotate(ecg.read("in/a.csv"))
    first = ecg.Episode("af", 0, 6, 80.04, 0.9) if has_beats else ecg.Episode("asystole", 0, 6)
    kept = (found.times < 6) & has_beats
    beats = {name: getattr(found, name)[kept] for name in ("samples", "labels", "probabilities")}
    result = replace(found, **beats, rhythms=(first, ecg.Episode("vf", 6, 8)))
    monkeypatch.setattr(ecg, "annotate", lambda *_, **__: result)

    printed = json.loads(cli("annotate", "in/a.csv", "--json").out)
    last = {"name": "vf", "start_s": 6, "stop_s": 8, "rate": None, "probability": 1}
    assert printed["rhythms"][1:] == [last]
    assert printed["rhythms"][0]["rate"] == (80 if has_beats else None)
    times, notes = read_rhythm_marks(printed["files"]["rhythms"].split(".")[0], "rhythms")
    assert (times.tolist(), notes.tolist()) == ([0, 6], ["(AFIB" if has_beats else "(ASYS", "(VF"])
    table = csv.DictReader(Path("a.beats.csv").read_text().splitlines())
    assert [row["rhythm"] for row in table] == ["af"] * kept.sum()
    assert f"Model: {found.model}" in cli("annotate", "in/a.csv").out

    assert cli("annotate", "in").status == 0
    row = rows("in-results/summary.csv")["a.csv"]
    figures = [float(row[name]) for name in (f"{first.name}_s", "vf_s", "episodes_vf", "af_burden")]
    assert figures == [6, 2, 1, 0.75 * has_beats]
    assert row["model"] == f"built-in {printed['model']['sha256'][:12]}"
