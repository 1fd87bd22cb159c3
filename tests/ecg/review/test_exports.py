import csv
import json
import shutil

import numpy as np
import pytest
import wfdb

from htmrs import ecg
from htmrs.batch.sources import survey
from htmrs.ecg.io.labelled import LabelledRecord, find_records
from htmrs.ecg.review.folder import ReviewFolder


@pytest.fixture
def record(visit, tmp_path):
    return visit.write(tmp_path / "in")


def test_exports_hold_the_labels_without_false_marks(record, tmp_path, cli):
    folder = ReviewFolder(record, tmp_path / "out")
    folder.review.correct(5, "Q")
    folder.review.correct(8, None)
    annotations, table, model, rhythms = folder.export()
    beats, marks = folder.review.annotation, wfdb.read_annotations(annotations)
    assert marks.sample.tolist() == np.delete(beats.samples, 8).tolist()
    assert marks.symbol == np.delete(beats.labels, 8).tolist()
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [row["label"] for row in rows] == marks.symbol
    assert [row["source"] for row in rows[4:7]] == ["model", "beat", "model"]
    assert float(rows[8]["rr_s"]) == pytest.approx(beats.times[9] - beats.times[7], abs=1e-3)

    done = cli("annotate", record, "--model", model, "-o", tmp_path / "out", "--json")
    assert json.loads(done.out)["counts"]["Q"] > 0
    assert [row["rhythm"] for row in rows] == beats.in_order().beat_rhythms.tolist()
    assert len(wfdb.read_annotations(rhythms).sample) == len(beats.rhythms)


def test_an_adapted_model_knows_its_recording_by_a_hash(record, next_visit, tmp_path, cli):
    def named(file):
        done = cli("annotate", file, "--model", model, "-o", tmp_path / "out", "--json", "--force")
        return json.loads(done.out)["model"]

    folder = ReviewFolder(record, tmp_path)
    folder.review.correct(5, "Q")
    model = folder.export()[2]
    assert b"visit" not in model.read_bytes()
    same = named(shutil.copytree(record.parent, tmp_path / "moved") / record.name)
    assert (same["kind"], same["adapted_to_this"]) == ("adapted", True)
    assert same["sha256"].encode() in model.read_bytes()
    assert named(next_visit.write(record.parent)) == same | {"adapted_to_this": False}


def test_an_export_replaces_only_what_its_review_wrote(record, tmp_path):
    folder = ReviewFolder(record, record.parent)
    annotations, table, *_ = folder.export()
    folder.review.correct(5, "Q")
    ReviewFolder(record, record.parent).export()
    assert wfdb.read_annotations(annotations).symbol[5] == "Q"

    folder.review.correct(5, "F")
    table.write_text(edited := table.read_text().replace(",Q,", ",V,"))
    with pytest.raises(ValueError, match="has been changed since"):
        folder.export()
    assert table.read_text() == edited
    assert wfdb.read_annotations(annotations).symbol[5] == "Q"

    table.unlink()
    reference = shutil.move(annotations, record.with_suffix(".atr"))
    annotations.symlink_to(reference)
    with pytest.raises(ValueError, match="not written by this review"):
        folder.export()


@pytest.mark.parametrize(("option", "place"), [("--beats", 0), ("--model", 2)])
def test_an_input_is_never_a_target(record, tmp_path, cli, option, place):
    export = ReviewFolder(record, tmp_path).export()[place]
    assert cli("review", record, "-o", tmp_path, option, export).refused("would overwrite")


def test_another_recording_under_the_same_name(record, next_visit, tmp_path, cli):
    folder = ReviewFolder(record, tmp_path)
    folder.review.correct(5, "Q")
    export = folder.export()[0]
    next_visit.write(record.parent)
    assert cli("review", record, "-o", tmp_path).refused("another recording")
    assert cli("train", export, "-o", tmp_path / "m.htmrs").refused("moved or changed")
    folder.journal.path.unlink()
    ReviewFolder(record, tmp_path)
    assert cli("train", export, "-o", tmp_path / "m.htmrs").refused("that wrote it")


def test_reviewed_recordings_of_any_format_go_into_training(visit, record, tmp_path, cli):
    text, out = tmp_path / "strap.2.csv", tmp_path / "out"
    np.savetxt(text, visit.recording.signal, "%.3f", ",", header="I,II", comments="")
    for folder in (ReviewFolder(record, out), ReviewFolder(text, out, fs=360, leads=["II"])):
        for label in "NSV":
            folder.review.correct(np.flatnonzero(visit.truth == label), label)
        folder.export()
    shutil.move(text, out)
    done = cli("train", out, "-o", tmp_path / "lab.htmrs", "--json")
    assert json.loads(done.out)["classes"]["V"] == 2 * (visit.truth == "V").sum()
    model = ecg.BeatModel.load(tmp_path / "lab.htmrs")
    assert len(visit.wrong(ecg.annotate(visit.recording, model, visit.beats))) < 5


def test_a_label_of_ones_own_is_exported_as_the_symbol_it_came_from(record, visit, tmp_path):
    wfdb.wrann("visit", "atr", visit.beats, visit.truth.tolist(), write_dir=str(record.parent))
    ecg.train(record, labels={"V": "PVC", "E": "PVC"}).save(tmp_path / "own.htmrs")
    folder = ReviewFolder(record, record.parent, model=tmp_path / "own.htmrs")
    folder.review.correct(0, "PVC")
    folder.export()
    assert LabelledRecord.read(record, "reviewed").symbols[0] == "V"
    assert find_records(record.parent, "atr") == find_records(record.parent, "reviewed") == [record]
    assert find_records(record.parent) == [record.with_suffix(".reviewed")]


def test_a_shell_pattern_names_a_review_for_training(record, cli):
    folder = ReviewFolder(record, record.parent)
    assert cli("train", folder.journal.path).refused("export the review, and give visit.reviewed")
    export = folder.export(b"a report")[0]
    assert find_records(sorted(record.parent.iterdir())) == [export]


def test_results_are_never_taken_for_recordings(record, cli):
    folder = ReviewFolder(record, record.parent)
    files = folder.export(b"a report")
    resaved = record.with_name("checked.CSV")
    resaved.write_text(files[1].read_text().replace(",", ";"), "utf-8-sig")
    for file in (*files, folder.journal.path, resaved):
        assert cli("review", file, "--fs", 360).refused("results of htmrs")
    assert cli("review", record.parent).refused("it is a folder")
    found = survey(record.parent)
    assert ([source.name for source in found.sources], found.others) == (["visit"], [])


def test_a_review_whose_rate_overrode_the_times_resumes(minute, tmp_path):
    file, lead = tmp_path / "timed.csv", minute.signal[:3600]
    np.savetxt(file, np.c_[np.arange(3600) / 250, lead], "%.4f", ",", header="t,II", comments="")
    first = ReviewFolder(file, tmp_path, fs=360, ignore_times=True)
    first.journal.note("origin", {"path": str(file), "fs": 360, "leads": []})
    assert ReviewFolder(file, tmp_path, fs=360).review.recording.fs == 360
