"""Labelling one recording, and writing its files so that no failure leaves them at odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from htmrs import ecg
from htmrs._utils.files import check_folder
from htmrs._utils.progress import Progress, quietly
from htmrs._utils.receipts import Receipt, source_hash
from htmrs.ecg.io import printout, writing
from htmrs.ecg.io.given_beats import read_given
from htmrs.ecg.io.results import RESULTS
from htmrs.ecg.paper.page import Page
from htmrs.ecg.rhythm.findings import Findings
from htmrs.io.kinds import is_page
from htmrs.report.recording import recording_report

ALWAYS = ("annotations", "table", "rhythms", "report")
"""The kinds of `RESULTS` that every recording gets."""


class Destination:
    """Where the results of the recording in `source` go: into `folder`, as `name` and an ending.

    A new kind of file needs an ending in `RESULTS`, and its content in `annotate_file`.
    """

    def __init__(
        self, folder: Path, name: str, source: Path, force: bool = False, pdf: bool = False
    ) -> None:
        self.folder, self.name, self._pdf = folder, name, pdf
        self._usual = (*ALWAYS, *printout.TRACED) if is_page(source) else ALWAYS
        self._receipt = Receipt(folder, name, source_hash("annotate", source), force)

    @property
    def kinds(self) -> tuple[str, ...]:
        """What to write. An earlier run's PDF is written again, lest it disagree with the rest."""
        pdf = self.file("pdf")
        wanted = self._pdf or (pdf.is_file() and not self._receipt.objection(pdf))
        return (*self._usual, "pdf") if wanted else self._usual

    def file(self, kind: str) -> Path:
        if kind in printout.TRACED:
            return self.folder / f"{printout.record_name(self.name)}{printout.TRACED[kind]}"
        return self.folder / f"{self.name}{RESULTS[kind]}"

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse to replace any of the `inputs`, or anything but this recording's own results."""
        check_folder(self.folder)
        if self.folder.exists():
            self._receipt.check(list(map(self.file, self.kinds)), inputs)

    def write(self, contents: Mapping[str, bytes], note: Mapping[str, Any]) -> dict[str, Path]:
        """Write a file of each kind, with a `note` for later runs. Returns their paths."""
        files = {kind: self.file(kind) for kind in contents}
        self.folder.mkdir(parents=True, exist_ok=True)
        by_path = {files[kind]: content for kind, content in contents.items()}
        self._receipt.write(by_path, {**note, "kinds": list(contents)})
        return files

    def findings_if_current(self, recipe: str) -> dict[str, Any] | None:
        """The findings of an earlier run with this `recipe`, if its files are all still there."""
        note = self._receipt.note
        if note.get("recipe") != recipe or not set(self.kinds) <= set(note["kinds"]):
            return None
        whole = all(
            file.is_file() and file.stat().st_size for file in map(self.file, note["kinds"])
        )
        return note["findings"] if whole else None


@dataclass(frozen=True)
class Labelled:
    findings: Findings
    recording: ecg.Recording

    def summary(self) -> dict[str, Any]:
        recording = self.recording
        return self.findings.summary() | {
            "leads": recording.leads and list(recording.leads),
            "channels_used": list(recording.channels_used or recording.leads or ()),
            "channels_left_out": dict(recording.channels_left_out),
            "notes": list(recording.notes),
        }


def annotate_file(
    file: Path,
    destination: Destination,
    model: ecg.BeatModel | None = None,
    *,
    fs: float | None = None,
    leads: Sequence[str] = (),
    ignore_times: bool = False,
    layout: str | None = None,
    speed: float | None = None,
    beats: Path | None = None,
    title: str | None = None,
    date: bool = False,
    recipe: str | None = None,
    progress: Progress = quietly,
) -> tuple[Labelled, dict[str, Path]]:
    """Label a recording, and write its results to a `destination` that has been checked.

    With a `recipe`, a later run can take up the findings. Returns them, and the files by kind.
    """
    for _ in progress([0], "Reading"):
        recording = ecg.read(
            file, fs=fs, leads=leads, ignore_times=ignore_times, layout=layout, speed=speed
        )
    positions = read_given(beats, recording) if beats else None
    annotation = ecg.annotate(recording, model, positions, progress=progress)
    # Fibrillation and asystole have no beats, and are findings all the same.
    if not len(annotation) and (beats or {e.name for e in annotation.rhythms} <= {"unreadable"}):
        cause = "it marks no beats" if beats else "found no ECG, only noise, gaps or a flat line"
        raise ValueError(f"{beats or file}: {cause}")
    findings = Findings(annotation)
    labelled = Labelled(findings, recording)
    for _ in progress([0], "Writing"):
        report = recording_report(findings, title or destination.name, date=date)
        contents = {
            "annotations": writing.as_wfdb(annotation),
            "table": writing.as_csv(annotation),
            "rhythms": writing.rhythms_as_wfdb(annotation),
            "report": report.html(),
        }
        if isinstance(recording, Page):
            contents |= printout.as_record(recording, destination.name)
        if "pdf" in destination.kinds:
            contents["pdf"] = report.pdf()
        note = {"recipe": recipe, "findings": labelled.summary()} if recipe else {}
        files = destination.write(contents, note)
    return labelled, files
