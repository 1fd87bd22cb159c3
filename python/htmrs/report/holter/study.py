"""What every section of a report is given."""

from dataclasses import dataclass

from htmrs.ecg.annotation import Annotation
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.findings import Findings
from htmrs.report.holter.wording import Clock


@dataclass(frozen=True)
class Study:
    recording: Recording
    findings: Findings
    clock: Clock

    @property
    def beats(self) -> Annotation:
        """In order of time."""
        return self.findings.annotation
