"""Electrocardiograms: reading recordings, and finding, labelling and drawing their beats."""

from typing import TYPE_CHECKING

from htmrs import _lazy

if TYPE_CHECKING:
    from htmrs.ecg.annotation import Annotation, annotate
    from htmrs.ecg.beats import Beats, read_beats
    from htmrs.ecg.detection import detect
    from htmrs.ecg.findings import Findings
    from htmrs.ecg.formats.channels import MissingLeadError
    from htmrs.ecg.model import BeatModel
    from htmrs.ecg.pictures import draw_beats
    from htmrs.ecg.reading import read
    from htmrs.ecg.recording import Recording
    from htmrs.ecg.reference import read_reference
    from htmrs.ecg.review.adapted import AdaptedModel
    from htmrs.ecg.review.engine import Review
    from htmrs.ecg.simulator import simulate_beats
    from htmrs.ecg.training import train

__all__ = [
    "AdaptedModel",
    "Annotation",
    "BeatModel",
    "Beats",
    "Findings",
    "MissingLeadError",
    "Recording",
    "Review",
    "annotate",
    "detect",
    "draw_beats",
    "read",
    "read_beats",
    "read_reference",
    "simulate_beats",
    "train",
]

# Names load on first use, because wfdb and SciPy each take a good part of a second to import.
_HOMES = {
    "AdaptedModel": "review.adapted",
    "Annotation": "annotation",
    "BeatModel": "model",
    "Beats": "beats",
    "Findings": "findings",
    "MissingLeadError": "formats.channels",
    "Recording": "recording",
    "Review": "review.engine",
    "annotate": "annotation",
    "detect": "detection",
    "draw_beats": "pictures",
    "read": "reading",
    "read_beats": "beats",
    "read_reference": "reference",
    "simulate_beats": "simulator",
    "train": "training",
}


__getattr__ = _lazy.loader(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
