"""The QRS detector, run over a recording of any length a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.recording import Recording
from htmrs.ecg.stretches import Stretches

PAUSE_SECONDS = 2.0
"""The shortest RR interval that is a pause, as is usual in Holter reports."""
MARGIN_SECONDS = 35
"""The detector looks this far around a beat, so a chunk's seams leave no trace."""
# The fields of `Evidence` in the Rust core, which describes them.
_EVIDENCE = np.dtype(
    [
        (name, np.float32)
        for name in (
            "amplitude", "height", "floor", "rival", "correlation", "typicality", "credibility"
        )
    ]
)  # fmt: skip
# 8 MB of samples.
_CHUNK_VALUES = 1 << 21


class Detection(NamedTuple):
    """The beats' positions, ascending, and the (start, stop) of each unreadable stretch."""

    samples: NDArray[np.int64]
    unreadable: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some signal, with what the detector found in it. Positions count its own samples."""

    signal: NDArray[np.float32]
    """It may be the recording's own memory. Any value that is not finite is a gap."""
    fs: float
    r_peaks: NDArray[np.int64]
    evidence: NDArray[Any]
    """A record for each beat, of what speaks for and against it."""
    unreadable: Stretches

    @classmethod
    def of(cls, signal: NDArray[np.float32], fs: float) -> "Chunk":
        """Search a signal shaped (samples, leads), in all leads together."""
        r_peaks, unreadable, evidence = _core.detect_qrs(signal, fs)
        return cls(signal, fs, r_peaks, evidence.view(_EVIDENCE), unreadable.reshape(-1, 2))


def chunks(
    recording: Recording, spans: Sequence[tuple[int, int]], progress: Progress = quietly
) -> Iterator[tuple[Chunk, int, range]]:
    """Search between pairs of whole seconds, which keep each chunk on the detector's one grid.

    Yields each chunk, the second at which it starts, and the seconds of it that are no margin.
    """
    fs = recording.fs
    size = max(int(_CHUNK_VALUES / recording.n_leads / fs), 2 * MARGIN_SECONDS)
    parts = [(at, min(at + size, end)) for begin, end in spans for at in range(begin, end, size)]
    for begin, end in progress(parts, "Finding beats"):
        first = max(begin - MARGIN_SECONDS, 0)
        last = min(round((end + MARGIN_SECONDS) * fs), len(recording))
        signal = recording.window(round(first * fs), last, copy=False)
        yield Chunk.of(signal, fs), first, range(begin - first, end - first)
