"""PTB-XL: twelve-lead records of ten seconds, each with its diagnoses."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.io.reading import read
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.survey import detect
from htmrs.evaluation.datasets import read_labels, required_folder

CREDIT = "Data: PTB-XL (Wagner et al. 2020), from PhysioNet (Goldberger et al. 2000)."
FOLDS = 5
_RARE = ("PACE", "CLBBB", "CRBBB")


@dataclass(frozen=True)
class Record:
    """`codes` are SCP-ECG statements, and `weight` is how many records this one stands for."""

    name: str
    fold: int
    codes: frozenset[str]
    weight: float
    recording: Recording
    r_peaks: NDArray[np.int64]

    def only(self, leads: list[str]) -> Recording:
        columns = [(self.recording.leads or ()).index(lead) for lead in leads]
        return Recording(self.recording.signal[:, columns], self.recording.fs, leads)

    @property
    def has_pacemaker(self) -> bool:
        """PACE also stands for a wandering atrial pacemaker, and only that can be normal."""
        return "PACE" in self.codes and "NORM" not in self.codes


def load(data: StrPath | None = None, progress: Progress = quietly) -> list[Record]:
    """The records that `ptbxl/labels.csv` lists, with their beats detected."""
    folder = required_folder("ptbxl", data)
    rows = read_labels(folder, "record", "patient_id", "codes", "weight")
    records, folds = [], _folds(rows)
    for row in progress(rows, "Reading PTB-XL"):
        stored = read(folder / row["record"])
        recording = Recording(stored.signal, stored.fs, stored.leads)
        about = row["record"], folds[row["patient_id"]], frozenset(row["codes"].split())
        records.append(Record(*about, float(row["weight"]), recording, detect(recording).samples))
    return records


def _folds(rows: list[dict[str, str]]) -> dict[str, int]:
    """Each patient's fold. The rare diagnoses are dealt out evenly."""
    rare = {row["patient_id"]: [code in row["codes"] for code in _RARE] for row in rows}
    return {patient: n % FOLDS for n, patient in enumerate(sorted(rare, key=rare.__getitem__))}
