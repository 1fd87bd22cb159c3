"""Records whose beats someone has labelled, and the classes that their symbols stand for."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg import stretches
from htmrs.ecg.io.given_beats import left_out_by_review
from htmrs.ecg.io.origin import reviewed_recording
from htmrs.ecg.io.reading import locate, read
from htmrs.ecg.io.reference import AAMI, BEAT_SYMBOLS, read_reference
from htmrs.ecg.io.results import EXPORT, export_of
from htmrs.ecg.recording import Recording
from htmrs.io.kinds import in_any_case

Labels = Mapping[str, str]
"""The label for each beat symbol. Beats with other symbols count only for their timing."""


@dataclass(frozen=True, eq=False)
class LabelledRecord:
    """A recording, with the sample and the WFDB symbol of each of its beats."""

    path: Path
    """Without an extension."""
    annotator: str
    recording: Recording
    samples: NDArray[np.int64]
    symbols: NDArray[np.str_]
    breaks: stretches.Stretches = field(default_factory=lambda: stretches.NONE)
    """The stretches that a review left without beats, and across which no RR interval counts."""

    @classmethod
    def read(cls, path: StrPath, annotator: str = "atr") -> Self:
        """A WFDB record, or the `.reviewed` file that a review of any recording exported."""
        if (export := Path(path).expanduser()).suffix == EXPORT:
            path, annotator, recording = (
                export.with_suffix(""),
                EXPORT[1:],
                reviewed_recording(export),
            )
        else:
            recording = read(path)
        samples, symbols = read_reference(path, annotator, recording.fs)
        inside = (samples >= 0) & (samples < len(recording))
        stem = Path(re.sub(r"(?i)\.hea$", "", str(locate(path))))
        breaks = left_out_by_review(Path(f"{stem}.{annotator}"), recording, "unreadable", "vf")
        return cls(stem, annotator, recording, samples[inside], symbols[inside], breaks)

    @property
    def fingerprint(self) -> str:
        """A hash of the beats' positions, which stays the same if the record is renamed."""
        return hashlib.sha256(self.samples.astype("<i8").tobytes()).hexdigest()[:16]


def find_records(paths: StrPath | Iterable[StrPath], annotator: str | None = None) -> list[Path]:
    """The records that are named, and the annotated or reviewed ones in the folders that are.

    Unless an `annotator` is named, a record's review takes the place of its .atr file.
    """
    reviews_first, annotator = annotator is None, annotator or "atr"
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    named, records = dict.fromkeys(Path(path).expanduser() for path in given), []
    for path in named:
        found = [export_of(path)]
        # The export may lack later corrections, so nothing else is taken to mean it.
        if found[0] not in named and not path.is_dir():
            raise ValueError(f"{path} is no record: export the review, and give {found[0].name}")
        if path.is_dir():
            found = annotated_records(path, annotator)
            overruled = set() if reviews_first else {Path(f"{record}{EXPORT}") for record in found}
            found += sorted({*path.glob(f"*{EXPORT}")} - overruled)
        if not found:
            raise ValueError(f"{path} holds no WFDB record with a .{annotator} file")
        records += found
    if not records:
        raise ValueError("expected at least one record")
    # A shell pattern names each record once for each of its files, and its review's too.
    distinct = {locate(record).resolve(): record for record in records}
    return [
        record
        for file, record in distinct.items()
        if file.suffix == EXPORT
        or file.with_suffix(EXPORT) not in distinct
        or (not reviews_first and in_any_case(file.with_suffix(f".{annotator}")).is_file())
    ]


def annotated_records(folder: Path, annotator: str = "atr") -> list[Path]:
    records = [header.with_suffix("") for header in sorted(folder.glob("*.[hH][eE][aA]"))]
    names = {file.name.lower() for file in folder.glob("*") if file.is_file()}
    return [record for record in records if f"{record.name}.{annotator}".lower() in names]


def label_map(changes: Mapping[str, str | None] | None = None) -> Labels:
    """The AAMI classes, with `changes` for some symbols. None leaves a symbol out."""
    for symbol, label in (changes or {}).items():
        if symbol not in BEAT_SYMBOLS:
            known = " ".join(sorted(BEAT_SYMBOLS))
            raise ValueError(f"{symbol!r} is no beat symbol; expected one of {known}")
        if label is not None and not (isinstance(label, str) and label and label.isprintable()):
            raise ValueError(f"expected some text as the label for {symbol}, got {label!r}")
    merged = {**AAMI, **(changes or {})}
    return {symbol: label for symbol, label in merged.items() if label is not None}


def relabel(symbols: NDArray[np.str_], labels: Labels) -> NDArray[np.str_]:
    """Each symbol's label, or "" if it has none."""
    kinds, inverse = np.unique(symbols, return_inverse=True)
    return np.array([labels.get(kind, "") for kind in kinds.tolist()], str)[inverse]
