"""Labelling one recording, and writing its three files so that no failure leaves them at odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from htmrs import ecg
from htmrs._utils.files import check_folder, drafted
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.io import writing
from htmrs.ecg.io.reference import read_positions
from htmrs.ecg.io.results import ENDINGS
from htmrs.ecg.rhythm.findings import Findings


@dataclass(frozen=True)
class Destination:
    """Where a recording's results go: into `folder`, as `name` with one ending or another."""

    folder: Path
    name: str

    @property
    def receipt(self) -> Path:
        """Says what the results were made from, if they were made as part of a folder."""
        return self.folder / f".{self.name}.receipt"

    @property
    def files(self) -> writing.Outputs:
        return writing.Outputs(*(self.folder / f"{self.name}{end}" for end in ENDINGS))

    @property
    def _next_annotations(self) -> Path:
        return self.folder / f".{self.name}.next"

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse to replace anything but earlier results that nobody has corrected."""
        check_folder(self.folder)
        try:
            self.files.check(inputs)
        except ValueError:
            # A write that was cut short leaves the annotations behind their table.
            old, left = self.files.annotations, self._next_annotations
            if not (left.exists() and old.exists()) or old.stat().st_mtime > left.stat().st_mtime:
                raise
            left.replace(old)
            self.files.check(inputs)

    def write(self, annotation: ecg.Annotation, report: str) -> None:
        files = self.files
        self.folder.mkdir(parents=True, exist_ok=True)
        with (
            drafted(files.annotations, writing.as_wfdb(annotation)) as annotations,
            drafted(files.table, writing.as_csv(annotation)) as table,
            drafted(files.report, report.encode(errors="replace")) as page,
        ):
            self.receipt.unlink(missing_ok=True)
            annotations.replace(self._next_annotations)
            table.replace(files.table)
            self._next_annotations.replace(files.annotations)
            page.replace(files.report)


@dataclass(frozen=True)
class Labelled:
    findings: Findings
    leads: Sequence[str] | None

    def summary(self) -> dict[str, Any]:
        return self.findings.summary() | {"leads": self.leads and list(self.leads)}


def annotate_file(
    file: Path,
    destination: Destination,
    model: ecg.BeatModel | None = None,
    *,
    fs: float | None = None,
    leads: Sequence[str] = (),
    beats: Path | None = None,
    title: str | None = None,
    progress: Progress = quietly,
) -> Labelled:
    """Label a recording, and write its results to a `destination` that has been checked."""
    for _ in progress([0], "Reading"):
        recording = ecg.read(file, fs=fs, leads=leads)
    positions = read_positions(beats, recording.fs) if beats else None
    annotation = ecg.annotate(recording, model, positions, progress=progress)
    if not len(annotation):
        cause = "it marks no beats" if beats else "found no ECG, only noise, gaps or a flat line"
        raise ValueError(f"{beats or file}: {cause}")
    # Importing matplotlib only now keeps the peak of memory lower.
    from htmrs.report.recording import recording_report

    findings = Findings(annotation, recording.duration)
    for _ in progress([0], "Writing"):
        report = recording_report(recording, findings, title or destination.name)
        destination.write(annotation, report)
    return Labelled(findings, recording.leads)
