"""The Bonn EEG segments, the three tasks set on them, and their folds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from htmrs._utils.files import StrPath
from htmrs.evaluation.datasets import local_folder

CREDIT = "Data: EEG from the University of Bonn (Andrzejak et al. 2001), for research use"
# The rate in Hz and each segment's length, as published (Andrzejak et al. 2001).
FS = 173.61
SAMPLES = 4097
FOLDS = 10

SETS = "ZONFS"
"""Healthy, eyes open (Z) and closed (O); between seizures, away from the focus (N) and in it (F);
during a seizure (S)."""

TASKS = {
    "seizure or not": ("ZONF", "S"),
    "three classes": ("ZO", "NF", "S"),
    "five sets": tuple(SETS),
}
"""Each task's classes, named after the sets that they join."""

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]
"""The segments that train, and those that test."""


@dataclass(frozen=True)
class Segments:
    signals: NDArray[np.float32]
    """Shaped (n, samples)."""
    sets: NDArray[np.str_]
    names: list[str]

    def labels(self, task: str) -> NDArray[np.str_]:
        """Each segment's class in one of `TASKS`."""
        classes = {member: joined for joined in TASKS[task] for member in joined}
        return np.array([classes[member] for member in self.sets])

    def folds(self, seed: int = 0) -> list[Fold]:
        """Ten folds of whole segments, each with a tenth of every set. All tasks share them."""
        splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
        return list(splitter.split(self.signals, self.sets))

    def seen_in_design(self) -> NDArray[np.bool_]:
        """The three fifths of each set on which `SignalClassifier`'s settings were chosen."""
        rng, seen = np.random.default_rng(2024), np.zeros(len(self.sets), bool)
        for name in SETS:
            members = rng.permutation(np.flatnonzero(self.sets == name))
            seen[members[: 3 * len(members) // 5]] = True
        return seen


def load(data: StrPath | None = None) -> Segments:
    """The segments in the folder `bonn` of `data` or of `HTMRS_DATA`, a subfolder for each set."""
    folder = local_folder("bonn", data)
    if folder is None:
        raise ValueError(
            "unpack the five Bonn EEG sets into FOLDER/bonn/Z, O, N, F and S, and pass "
            "--data FOLDER (or set HTMRS_DATA)"
        )
    files = [(name, file) for name in SETS for file in _files(folder / name)]
    return Segments(
        np.stack([_segment(file) for _, file in files]),
        np.array([name for name, _ in files]),
        [file.stem for _, file in files],
    )


def _files(folder: Path) -> list[Path]:
    files = sorted(folder.glob("[!.]*.[tT][xX][tT]"))
    if len(files) < FOLDS:
        raise ValueError(f"expected at least {FOLDS} .txt files in {folder}, found {len(files)}")
    return files


def _segment(file: Path) -> NDArray[np.float32]:
    try:
        return np.loadtxt(file, np.float32).reshape(SAMPLES)
    except ValueError as error:
        raise ValueError(f"{file} is not a column of {SAMPLES} numbers") from error
