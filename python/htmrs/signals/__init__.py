"""Learning from folders of signal files, and classifying such files whole or stretch by stretch."""

from htmrs.signals.folders import SignalFolder, read_folder
from htmrs.signals.marking import Marker, Stretch, Verdict

__all__ = ["Marker", "SignalFolder", "Stretch", "Verdict", "read_folder"]
