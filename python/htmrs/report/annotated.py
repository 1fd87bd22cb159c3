"""What an `Annotation` shows of itself: its report as a file, and its summary in a notebook."""

import re
from pathlib import Path

from htmrs._utils.files import StrPath, check_targets, write_atomically
from htmrs.ecg.annotation import Annotation
from htmrs.ecg.rhythm.findings import Findings
from htmrs.report.holter.statements import NOT_LOOKED_FOR, headline, statements
from htmrs.report.holter.wording import Clock
from htmrs.report.page import render
from htmrs.report.recording import recording_report


def write_report(annotation: Annotation, path: StrPath, title: str, date: bool) -> Path:
    target = Path(path).expanduser()
    if (suffix := target.suffix.lower()) not in (".html", ".htm", ".pdf"):
        raise ValueError(f"expected a name that ends in .html or .pdf, got {path}")
    check_targets([target])
    # A PDF may be the printout that the recording was traced from.
    if suffix == ".pdf" and target.is_file() and _is_foreign(target.read_bytes()):
        raise ValueError(f"{path} is not a report of htmrs: choose another name, or delete it")
    report = recording_report(Findings(annotation), title, date=date)
    write_atomically(target, report.pdf() if suffix == ".pdf" else report.html())
    return target


def _is_foreign(pdf: bytes) -> bool:
    return bool(pdf) and not re.search(rb"/Author ?\(htmrs\)", pdf)


def notebook_summary(annotation: Annotation) -> str:
    findings = Findings(annotation)
    return render(
        "summary.html",
        heading=headline(findings),
        statements=statements(findings, Clock.of(annotation.recording)),
        counts=annotation.counts,
        not_looked_for=NOT_LOOKED_FOR,
    )
