"""Hierarchical Temporal Memory with a Rust core."""

from typing import TYPE_CHECKING

from htmrs import _lazy
from htmrs._core import VERSION as __version__

if TYPE_CHECKING:
    from htmrs._model import Assessment
    from htmrs.branch import Branch
    from htmrs.image_classifier import ImageClassifier
    from htmrs.level import Level, Sweep
    from htmrs.network import Network
    from htmrs.picture_files import read_picture, read_picture_folder
    from htmrs.selection import select_examples
    from htmrs.sequence_memory import Recollection, SequenceMemory
    from htmrs.signal_classifier import SignalClassifier
    from htmrs.storage import load
    from htmrs.stream_network import StreamNetwork
    from htmrs.threads import get_num_threads, set_num_threads
    from htmrs.tuning import tune

__all__ = [
    "Assessment",
    "Branch",
    "ImageClassifier",
    "Level",
    "Network",
    "Recollection",
    "SequenceMemory",
    "SignalClassifier",
    "StreamNetwork",
    "Sweep",
    "__version__",
    "get_num_threads",
    "load",
    "read_picture",
    "read_picture_folder",
    "select_examples",
    "set_num_threads",
    "tune",
]

# Names load on first use, because scikit-learn alone takes a second to import.
_HOMES = {
    "Assessment": "_model",
    "Branch": "branch",
    "ImageClassifier": "image_classifier",
    "Level": "level",
    "Network": "network",
    "Recollection": "sequence_memory",
    "SequenceMemory": "sequence_memory",
    "SignalClassifier": "signal_classifier",
    "StreamNetwork": "stream_network",
    "Sweep": "level",
    "get_num_threads": "threads",
    "load": "storage",
    "read_picture": "picture_files",
    "read_picture_folder": "picture_files",
    "select_examples": "selection",
    "set_num_threads": "threads",
    "tune": "tuning",
}
_SUBMODULES = {
    "baselines", "batch", "compat", "cortical", "damage", "ecg", "kernels", "report", "series",
    "signals",
}  # fmt: skip


__getattr__ = _lazy.loader(__name__, _HOMES, _SUBMODULES)


def __dir__() -> list[str]:
    return sorted({*__all__, *_SUBMODULES})
