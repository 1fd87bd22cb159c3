"""Electrocardiograms: reading recordings, and finding, labelling and drawing their beats."""

from importlib import import_module
from typing import TYPE_CHECKING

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
    from htmrs.ecg.simulator import simulate_beats
    from htmrs.ecg.training import train

__all__ = [
    "Annotation",
    "BeatModel",
    "Beats",
    "Findings",
    "MissingLeadError",
    "Recording",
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
    "Annotation": "annotation",
    "BeatModel": "model",
    "Beats": "beats",
    "Findings": "findings",
    "MissingLeadError": "formats.channels",
    "Recording": "recording",
    "annotate": "annotation",
    "detect": "detection",
    "draw_beats": "pictures",
    "read": "reading",
    "read_beats": "beats",
    "read_reference": "reference",
    "simulate_beats": "simulator",
    "train": "training",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"htmrs.ecg.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'htmrs.ecg' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
