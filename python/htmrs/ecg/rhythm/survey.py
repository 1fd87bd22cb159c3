"""What the trace shows before any beat is labelled."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import Episode, rr_breaks
from htmrs.ecg.detection import Detection
from htmrs.ecg.recording import Recording


@dataclass(frozen=True, eq=False)
class Survey:
    """Positions count samples at `fs`."""

    r_peaks: NDArray[np.int64]
    unreadable: NDArray[np.int64]
    arrests: tuple[Episode, ...]
    """The episodes without beats, "vf" and "asystole", in order and apart from `unreadable`."""
    fs: float
    duration: float

    @property
    def breaks(self) -> NDArray[np.int64]:
        """The (start, stop) of each stretch across which no RR interval counts."""
        return rr_breaks(self.unreadable, self.arrests, self.fs)


def survey(recording: Recording, found: Detection, *, trusted: bool) -> Survey:
    """`trusted` beats were given by the user or a journal, and all stay, in their order."""
    return Survey(*found, (), recording.fs, recording.duration)
