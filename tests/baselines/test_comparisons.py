import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import wfdb

import htmrs
from htmrs import ecg
from htmrs.baselines import catalogue
from htmrs.ecg.beats.recipe import Recipe
from htmrs.ecg.features.windows import BEFORE, RATE
from htmrs.ecg.io.labelled import LabelledRecord
from htmrs.evaluation.beats import labelling
from htmrs.evaluation.beats.rivals import compare
from htmrs.evaluation.eeg import bonn
from htmrs.evaluation.pictures import clean, draws
from htmrs.evaluation.rivals import Rival


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    for name, usual in catalogue.USUAL.items():
        brief = replace(usual, width=8, epochs=1, least_steps=60, batch_size=16, learning_rate=0.02)
        monkeypatch.setitem(catalogue.USUAL, name, brief)


def test_pictures_are_compared_on_the_draws_of_the_protocol(cli, monkeypatch, tmp_path):
    records = {
        name: ecg.simulate_beats(50, "NLR", random_state=int(name)) for name in ("100", "101")
    }
    monkeypatch.setattr(draws, "load_records", lambda *_: records)
    monkeypatch.setattr(draws, "TRAINING_BEATS", 30)
    monkeypatch.setattr(draws, "TEST_BEATS", dict.fromkeys("NLR", 20))
    threads, page = htmrs.get_num_threads(), tmp_path / "page.html"
    arguments = ["--draws", 1, "--model", "CNN2D", "--json", "--report", page]
    models = json.loads(cli("evaluate", "pictures", *arguments).out)["models"]
    alone = {
        row["condition"]: row["accuracy_percent"]
        for row in clean.evaluate(records, [0]).measured["results"]
        if (row["table"], row["model"]) == (clean.TESTED.title, "HTM")
    }
    assert models["HTM"]["percent"] == pytest.approx(alone)
    assert models["cnn2d"]["percent"]["plain"] > 80
    assert min(models["cnn2d"][cost] for cost in ("fit_seconds", "size_bytes")) > 0
    assert "predictions/s" in page.read_text()
    assert htmrs.get_num_threads() == threads


def record(folder, seed, leads):
    symbols = np.where(np.arange(120) % 5 == 3, "V", "N")
    peaks = np.where(symbols == "V", 200, 320).cumsum()
    signal = np.random.default_rng(seed).normal(0, 0.01, (peaks[-1] + RATE, leads))
    for kind in "NV":
        shape = ecg.simulate_beats(1, kind, random_state=seed).windows[0]
        signal[peaks[symbols == kind, None] - BEFORE + np.arange(len(shape))] += shape[:, None]
    fields = {"p_signal": signal, "fmt": ["16"] * leads, "write_dir": str(folder)}
    wfdb.wrsamp(f"r{seed}", RATE, ["mV"] * leads, ["II", "V1"][:leads], **fields)
    wfdb.wrann(f"r{seed}", "atr", peaks, symbols.tolist(), write_dir=str(folder))
    return LabelledRecord.read(folder / f"r{seed}")


def test_a_network_stands_in_for_the_htm_of_a_beat_model(tmp_path):
    *train, test = (record(tmp_path, seed, leads) for seed, leads in enumerate([2, 2, 1, 1]))
    setup = labelling.Setup("beats", "", "", train, [test], Recipe(augmentations=1))
    models = compare(setup, [Rival("tcn", "restarts")]).measured["models"]
    assert list(models) == ["HTM", "tcn, restarts"]
    assert models["tcn, restarts"]["percent"]["F1 V"] > 90
    assert models["tcn, restarts"]["percent"]["mean Se"] > 90


def test_eeg_has_a_table_of_strings_for_a_transcriber(cli, monkeypatch):
    rng, sets = np.random.default_rng(0), np.repeat(list(bonn.SETS), 4)
    pitches = np.repeat([0.1, 0.3, 0.6, 1.0, 1.6], 4)[:, None]
    signals = np.sin(pitches * np.arange(1280)) + rng.normal(0, 0.2, (20, 1280))
    segments = bonn.Segments(signals.astype(np.float32), sets, sets.tolist())
    monkeypatch.setattr(bonn, "load", lambda _: segments)
    monkeypatch.setattr(bonn.Segments, "folds", lambda *_: [(np.r_[:20:2], np.r_[1:20:2])])
    monkeypatch.setattr("htmrs.evaluation.eeg.rivals.TRAINING_STRINGS", 16)
    found = json.loads(cli("evaluate", "eeg", "--model", "rnn,dblstm-ctc", "--json").out)
    assert list(found["models"]) == ["HTM", "rnn", "dblstm-ctc"]
    assert list(found["models"]["rnn"]["percent"]) == list(bonn.TASKS)
    assert found["models"]["rnn"]["percent"]["five sets"] > 60
    assert list(found["strings"]) == ["HTM", "dblstm-ctc"]


def test_the_code_in_the_docs_runs(capsys):
    page = Path(__file__).parents[2] / "docs" / "baselines.md"
    exec("\n".join(re.findall(r"```py\n(.*?)```", page.read_text(), re.DOTALL)), {})
    assert capsys.readouterr().out
