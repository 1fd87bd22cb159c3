"""What became of each recording in a folder, and that as one table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from htmrs._utils.files import spreadsheet_row
from htmrs.ecg.annotation import RHYTHMS, ModelIdentity
from htmrs.ecg.rhythm.findings import ECTOPIC

FILE_NAME = "summary.csv"
_FIRST = ["file", "status", "duration_s", "fs", "leads", "beats"]
_LATER = ["pauses", "irregular_s", "unreadable_s", "report", "error"]
_RHYTHMS = [name for name in RHYTHMS if name != "unreadable"]


@dataclass(frozen=True)
class Entry:
    """One recording.

    Attributes:
        file: Its place in the folder.
        status: "waiting" only in a run that has not ended.
        findings: As `Findings.summary` gives them, with the names of the `leads`, and the
            recording's `channels_used`, `channels_left_out` and `notes`.
        report: Its report's place in the folder of results.
        error: Why it failed.
        resumed: Whether its results are those of an earlier run.
    """

    file: str
    status: Literal["labelled", "failed", "waiting"]
    findings: dict[str, Any] = field(default_factory=dict)
    report: str = ""
    error: str = ""
    resumed: bool = False


@dataclass(frozen=True)
class Summary:
    """What labelling a folder gave.

    Attributes:
        table: The CSV file with a row for each of `entries`.
        entries: One for each recording, in order of name.
        passed_over: Files that were not taken for recordings, and belong to none.
    """

    table: Path
    entries: list[Entry]
    passed_over: list[str]

    @property
    def failed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.status == "failed"]

    def as_csv(self, classes: Sequence[str]) -> bytes:
        ectopic = [label for label in ECTOPIC if label in classes]
        columns = [
            *_FIRST,
            *(f"beats_{label}" for label in classes),
            "mean_heart_rate",
            *(f"{kind}_{label}" for kind in ("couplets", "runs") for label in ectopic),
            *_LATER,
            "af_burden",
            *(f"{name}_s" for name in _RHYTHMS),
            *(f"episodes_{name}" for name in _RHYTHMS),
            "conduction",
            "qrs_ms",
            "model",
            "notes",
        ]
        rows = (spreadsheet_row(map(_cells(entry).get, columns)) for entry in self.entries)
        return "".join([spreadsheet_row(columns), *rows]).encode(errors="backslashreplace")


def is_summary(file: Path) -> bool:
    """Whether this is a table that htmrs wrote, perhaps saved again by a spreadsheet."""
    return _header(file)[: len(_FIRST)] == _FIRST


def _header(file: Path) -> list[str]:
    if file.name != FILE_NAME or not os.access(file, os.R_OK) or not file.is_file():
        return []
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return opened.readline(1 << 16).strip().split(",")


def _cells(entry: Entry) -> dict[str, object]:
    cells = vars(entry) | (found := entry.findings)
    if found:
        cells |= {"leads": " ".join(found["leads"] or ()), "pauses": len(found["pauses"])}
        cells["notes"] = " ".join(found["notes"])
        cells |= {
            "conduction": found["conduction"]["name"],
            "qrs_ms": found["conduction"]["qrs_ms"],
        }
        cells["model"] = str(ModelIdentity(**found["model"]))
        for kind in ("counts", "couplets", "runs", "episodes"):
            name = "beats" if kind == "counts" else kind
            cells |= {f"{name}_{label}": count for label, count in found[kind].items()}
        spans = {name: [e for e in found["rhythms"] if e["name"] == name] for name in _RHYTHMS}
        for kind, own in (spans | {k: found[k] for k in ("irregular", "unreadable")}).items():
            cells[f"{kind}_s"] = round(sum(span["stop_s"] - span["start_s"] for span in own), 3)
    return cells
