import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

import htmrs
from htmrs import ecg
from htmrs.ecg.beats.augmentation import (
    Chances,
    DonorPool,
    augment,
    noise_segments,
    ventricular_segments,
)
from htmrs.ecg.beats.recipe import Recipe
from htmrs.ecg.beats.training import gather, learn
from htmrs.ecg.features import segments
from htmrs.ecg.io.labelled import LabelledRecord, find_records, label_map
from htmrs.evaluation.beats import labelling, splits
from htmrs.evaluation.metrics import Confusion

QUICK = replace(Recipe(), augmentations=2)


@pytest.fixture(scope="module")
def records(folder):
    return [LabelledRecord.read(path) for path in find_records(folder)]


def test_a_trained_model_labels_a_new_patient_and_survives_saving(trained, patient, tmp_path):
    signal, marks, symbols = patient(100)
    recording = ecg.Recording(signal, 360)
    result = ecg.annotate(recording, trained, marks)
    assert result.labels.tolist() == [trained.labels[symbol] for symbol in symbols]
    assert trained.counts["N"] == 6 * 210
    assert not result.probabilities[:, trained.classes.index("Q")].any()
    trained.save(tmp_path / "own.htmrs")
    for copy in (htmrs.load(tmp_path / "own.htmrs"), pickle.loads(pickle.dumps(trained))):
        found = copy.probabilities(recording, marks)
        np.testing.assert_array_equal(found, trained.probabilities(recording, marks))


def test_one_seed_gives_one_model_on_any_number_of_threads(records, tmp_path):
    for count in (1, 3):
        htmrs.set_num_threads(count)
        learn(gather(records, label_map(), QUICK), QUICK).save(tmp_path / str(count))
    htmrs.set_num_threads(None)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_the_command_line_trains_with_a_label_map_and_scores(cli, folder, tmp_path):
    model, page = tmp_path / "blocks.htmrs", tmp_path / "scores.html"
    done = cli("train", folder, "-o", model, "--label", "L=LBBB,R=RBBB", "--label", "A=", "--json")
    counts = json.loads(done.out)["classes"]
    assert (counts["N"], counts["LBBB"], counts["RBBB"], counts["S"]) == (420, 420, 420, 0)

    done = cli("evaluate", "records", folder, "--model", model, "--json", "--report", page)
    outcome = json.loads(done.out)
    assert "flatter" in outcome["method"]
    assert outcome["results"]["htmrs"]["classes"]["LBBB"]["f1"] > 99
    assert "F1 RBBB" in page.read_text()
    assert "By record" in cli("evaluate", "records", folder / "p0").out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--label", "LBBB"], "SYMBOL=LABEL"),
        (["--label", "LBBB=L"], "no beat symbol"),
        (["--label", "A=N,V=N"], "at least two classes"),
        (["--annotator", "qrs"], "no WFDB record with a .qrs file"),
        (["--tune"], "for pictures"),
    ],
)
def test_bad_training_input_is_refused(cli, folder, tmp_path, options, cause):
    assert cli("train", folder, "-o", tmp_path / "m.htmrs", *options).refused(cause)
    assert not any(tmp_path.iterdir())


def test_the_default_model_is_not_scored_on_what_it_learned(cli, data):
    assert cli("evaluate", "records", data / "mitdb" / "101").refused("learned from these")
    outcome = labelling.user_records([data / "mitdb" / "101", data / "mitdb" / splits.DEMO_RECORD])
    assert list(outcome.measured["records"]) == [splits.DEMO_RECORD]


@pytest.mark.parametrize(
    ("change", "symbol"),
    [
        ("atrial_runs", "A"),
        ("sick_sinus", "A"),
        ("atrial_tachycardia", "A"),
        ("ventricular_tachycardia", "V"),
        ("atrial_beats", "A"),
        ("ventricular_beats", "V"),
        ("fusion_beats", "F"),
    ],
)
def test_made_up_beats_get_their_symbol_and_no_others_change(records, change, symbol):
    record, random = records[0], np.random.default_rng(0)

    def cut():
        intervals = segments.rr_intervals(record.samples, 360, np.empty((0, 2), int))
        return segments.cut(record.recording, record.samples, intervals)

    donors = DonorPool(noise_segments([], random), [ventricular_segments(cut(), record.symbols)])
    chances = replace(Chances.never(), **{change: 1})
    augmentations = [augment(cut(), record.symbols, chances, donors, random) for _ in range(8)]
    assert {s for _, own in augmentations for s in own[own != record.symbols]} == {symbol}
    for varied, symbols in augmentations:
        changed = (symbols != record.symbols) | (record.symbols == "V")
        moved = varied.segments != cut().segments
        assert moved[changed].any(axis=(1, 2)).all()
        # Other beats change only where a neighbour's waves reach into their windows.
        np.testing.assert_allclose(
            varied.segments[~changed][..., segments.QRS],
            cut().segments[~changed][..., segments.QRS],
            atol=0.15,
        )


def test_split_beats_share_no_label_and_ablations_differ(records):
    train, test = labelling.split_beats(records)
    learned, tested = (np.concatenate([r.symbols for r in side]) != "" for side in (train, test))
    assert (learned != tested).all()
    assert tested.mean() == pytest.approx(0.2)

    examples, first, found = gather(train, label_map(), QUICK), test[0], set()
    outcome = labelling.Scores()
    for row, recipe in labelling.ablations(QUICK):
        outcome.score(model := learn(examples, recipe), test, row)
        found.add(model.probabilities(first.recording, first.samples).tobytes())
    assert len(found) == 4
    assert {int(own.counts.sum()) for own in outcome.rows.values()} == {tested.sum()}
    assert outcome.rows["htmrs"].accuracy > 99


def test_svdb_tests_each_listed_record_once_on_a_model_that_has_not_seen_it(
    folder, tmp_path, monkeypatch
):
    for database in ("mitdb", "svdb", "nstdb"):
        shutil.copytree(folder, tmp_path / database)
    (tmp_path / "svdb" / "RECORDS").write_text("p1\np2\np3\np4\n")
    monkeypatch.setattr(labelling, "MITDB_RECORDS", ["p0"])
    monkeypatch.setattr(splits, "NOISE", [])
    monkeypatch.setattr("htmrs.ecg.beats.training._VIEWS", 8)
    for fold in range(labelling.FOLDS):
        setup = labelling.Setup.svdb(tmp_path, fold)
        names = sorted(record.path.name for record in [*setup.train, *setup.test])
        assert names == ["p0", "p1", "p2", "p3", "p4"]
    measured = labelling.svdb(tmp_path).measured
    assert list(measured["records"]) == ["p1", "p2", "p3", "p4"]
    assert {np.sum(row["confusion"]) for row in measured["results"].values()} == {4 * 240}
    assert {"raw segments", "htmrs, no svdb in training"} < set(measured["results"])
    scores = [record["classes"]["S"]["f1"] for record in measured["records"].values()]
    assert measured["mean_over_records"]["S"] == pytest.approx(
        {"records": 4, "f1": np.mean(scores)}
    )


def test_scores_match_scikit_learns():
    truth, called = np.random.default_rng(0).choice(list("abc"), (2, 200), p=[0.7, 0.2, 0.1])
    confusion = Confusion.of(list("abcd"), truth, called)
    assert confusion.accuracy == pytest.approx(100 * metrics.accuracy_score(truth, called))
    macro = metrics.f1_score(truth, called, average="macro")
    assert confusion.macro_f1 == pytest.approx(100 * macro)
    balanced = metrics.balanced_accuracy_score(truth, called)
    assert confusion.balanced().accuracy == pytest.approx(100 * balanced)
    assert confusion.by_class()["d"] == {"beats": 0, "se": None, "ppv": None, "f1": None}


def test_the_splits_are_the_published_ones(data):
    assert (data / "svdb" / "RECORDS").read_text().split() == splits.SVDB_LEARNED
    assert len(splits.SVDB) == 78
    assert len({*splits.DS1, *splits.DS2}) == 44
    symbols = np.concatenate([ecg.read_reference(data / "mitdb" / r)[1] for r in splits.DS1])
    classes = [label_map()[symbol] for symbol in symbols]
    assert [classes.count(kind) for kind in "NSVFQ"] == [45866, 944, 3788, 415, 8]
