"""Databases of beat times with their labels and rhythms, which need no signal."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import wfdb
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg.io.labelled import relabel
from htmrs.ecg.io.reference import AAMI, read_reference
from htmrs.ecg.io.rhythm_marks import read_rhythm_marks
from htmrs.evaluation.datasets import required_folder

# The annotators of each WFDB database's beats and of its rhythms. nsr2db is all sinus rhythm.
_ANNOTATORS = {"afdb": ("qrs", "atr"), "nsr2db": ("ecg", None)}
# vitaldb's rhythms as WFDB notes. It does not tell fibrillation from flutter.
_VITALDB_NOTES = {"AFIB/AFL": "(AFIB", "Noise": "", "Unclassifiable": "", "": ""}


@dataclass(frozen=True, eq=False)
class BeatSeries:
    """One record's beats, in order."""

    name: str
    times: NDArray[np.float64]
    """In seconds."""
    labels: NDArray[np.str_]
    """N, S, V, F or Q, or "" for a beat of no class. No beat in fibrillation is S."""
    rhythms: NDArray[np.str_]
    """The WFDB note of each beat's rhythm, such as "(AFIB", or "" where it is unknown."""

    @property
    def rr(self) -> NDArray[np.float32]:
        """The seconds since the beat before, and NaN for the first beat."""
        return np.diff(self.times, prepend=np.nan).astype(np.float32)


def load(database: str, data: StrPath | None = None) -> list[BeatSeries]:
    """The records of afdb, ltafdb, nsr2db or vitaldb that the data folder holds."""
    folder = required_folder(database, data)
    if database == "vitaldb":
        return [_vitaldb(file) for file in sorted(folder.glob("Annotation_file_*.csv"))]
    annotators = _ANNOTATORS.get(database, ("atr", "atr"))
    return [read_series(file.with_suffix(""), *annotators) for file in sorted(folder.glob("*.hea"))]


def read_series(record: Path, beats: str = "atr", rhythms: str | None = "atr") -> BeatSeries:
    """The beats and rhythms that these annotators give a WFDB record."""
    fs = wfdb.read_header(record).fs
    samples, symbols = read_reference(record, beats, fs)
    samples, first = np.unique(samples, return_index=True)
    notes = np.full(len(samples), "(N")
    if rhythms:
        starts, marks = read_rhythm_marks(record, rhythms)
        notes = np.append("", marks)[starts.searchsorted(samples / fs, "right")]
    return _series(record.name, samples / fs, relabel(symbols[first], AAMI), notes)


def _vitaldb(file: Path) -> BeatSeries:
    table = pd.read_csv(file, encoding="utf-8-sig").dropna(subset=["beat_type", "time_second"])
    table = table.sort_values("time_second").drop_duplicates("time_second")
    notes = [_VITALDB_NOTES.get(name, f"({name}") for name in table["rhythm_label"].fillna("")]
    labels = relabel(table["beat_type"].to_numpy(str), AAMI)
    return _series(file.stem, table["time_second"].to_numpy(float), labels, np.array(notes))


def _series(
    name: str, times: NDArray[np.float64], labels: NDArray[np.str_], notes: NDArray[np.str_]
) -> BeatSeries:
    return BeatSeries(
        name, times, np.where((labels == "S") & (notes == "(AFIB"), "N", labels), notes
    )
