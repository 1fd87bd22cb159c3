"""The places in a chunk where the detector's beats are anything but plain."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.ecg.detection import Chunk
from htmrs.ecg.features.neighbours import Floats


class Screening(NamedTuple):
    """The `Screening` of the Rust core, which describes the fields."""

    doubtful: NDArray[np.bool_]
    sample: NDArray[np.int64]
    crowded: NDArray[np.int64]
    jolts: NDArray[np.int64]
    sparse: NDArray[np.int64]

    @classmethod
    def of(cls, chunk: Chunk) -> Self:
        doubtful, (sample, crowded, jolts, sparse) = _core.screen_beats(
            beats_of(chunk), chunk.unreadable, len(chunk.signal)
        )
        return cls(
            doubtful, sample, crowded.reshape(-1, 2), jolts.reshape(-1, 3), sparse.reshape(-1, 3)
        )


def beats_of(chunk: Chunk) -> tuple[NDArray[np.int64], Floats, float]:
    """As the Rust core takes them."""
    return chunk.r_peaks, chunk.evidence.view(np.float32), chunk.fs
