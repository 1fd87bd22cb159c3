import json

import numpy as np
import pytest

from htmrs.evaluation.motion import mocap
from htmrs.evaluation.motion.folds import MODELS, SEQUENCES, run_fold, splits


def write_trial(path, angles):
    frames = (
        f"{number}\nroot {number} 0 0 0 {number} 0\nrtibia {a:.2f}\nlfemur {b:.2f} {c:.2f}\n"
        for number, (a, b, c) in enumerate(angles, 1)
    )
    path.write_text("#!OML:ASF a.asf\n:FULLY-SPECIFIED\n:DEGREES\n" + "".join(frames))


def test_a_trial_is_read_without_its_root_and_a_cut_one_is_refused(tmp_path):
    path = tmp_path / "01_01.amc"
    write_trial(path, [[1, 2, 3], [4, 5, 6]])
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n").replace(b"tibia ", b"tibia\t"))
    assert mocap.read_angles(path).tolist() == [[2, 3, 1], [5, 6, 4]]
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ValueError, match=r"01_01\.amc is not a whole"):
        mocap.read_angles(path)


def test_the_command_prints_and_reports(cli, tmp_path):
    folder, rows = tmp_path / "cmu-mocap", ["file,subject,label"]
    folder.mkdir()
    for index in range(15):
        joint, label = index % 3, ("walk", "run", "jump")[index % 3]
        swing = np.sin(0.2 * np.arange(100 + index) + index)[:, None] * np.eye(3)[joint]
        write_trial(folder / f"{index}.amc", 30 * swing + index)
        rows.append(f"{index}.amc,{index % 2},{label}")
    (folder / "labels.csv").write_text("\n".join(rows))
    done = cli("evaluate", "motion", "--data", tmp_path, "--json", "--report", tmp_path / "a.html")
    for part in ("five_fold", "subject_left_out"):
        assert json.loads(done.out)[part].keys() == MODELS.keys()
        assert json.loads(done.out)[part][SEQUENCES]["trials_percent"] == 100
    assert (tmp_path / "a.html").read_text().count("Each group") == 2
    assert cli("evaluate", "motion", "--data", folder / "...").refused("does not exist")


def test_the_targets_on_real_trials(data):
    trials = mocap.load(data)
    by_trial, by_subject = splits(trials)
    for part, count, least in ((by_trial, 72, 0.97), (by_subject, 54, 0.9)):
        folds = [run_fold(trials, (SEQUENCES, *split)) for split in part]
        assert len({name for fold in folds for name in fold.tested}) == count
        assert 1 - sum(len(fold.mistaken) for fold in folds) / count >= least
    for train, test in by_subject:
        assert not {trials[i].subject for i in train} & {trials[i].subject for i in test}
