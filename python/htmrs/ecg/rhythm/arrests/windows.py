"""A few seconds of trace around a moment, as the trace model sees them."""

import json
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.ecg.detection import Chunk
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.rhythm.arrests.screening import beats_of

RATE, SECONDS = 64, 4
"""A window's rate in Hz, and its length."""
# Smoothing over 1/30 s removes hum, and evens out recorders' bandwidths.
_BLUR = 1 / 60


class Windows(NamedTuple):
    """Each has two leads, the more peaked first. One lead stands for both."""

    waves: Floats
    """Shaped (windows, 2, points), without baseline, and each of a standard deviation of 1."""
    features: Floats
    """Shaped (windows, features, 1)."""

    @property
    def sizes(self) -> Floats:
        """The root mean square of each window's middle in its larger lead, in mV."""
        sizes: Floats = np.exp(self.features[:, 0, 0])
        return sizes


def cut(
    signal: Floats, fs: float, centres: NDArray[np.int64], points: int, rate: float = RATE
) -> Floats:
    """The smoothed trace around each of `centres`, shaped (centres, leads, points); NaN in gaps."""
    return _core.segments(_settings(fs, points, rate), signal, centres)[0]


@lru_cache(64)
def _settings(fs: float, points: int, rate: float) -> str:
    settings = {"before": points // 2, "length": points, "spacing": fs / rate}
    return json.dumps(settings | {"blur": _BLUR * fs, "reach": 1e-3})


def around(chunk: Chunk, seconds: NDArray[np.intp]) -> Windows:
    """The windows whose middles are these `seconds` of a chunk, or as near as its ends allow."""
    half, fs = SECONDS / 2, chunk.fs
    middles = np.minimum(np.maximum(seconds + 0.5, half), len(chunk.signal) / fs - half)
    traces = cut(chunk.signal, fs, (middles * fs).astype(np.int64), SECONDS * RATE)
    return Windows(*_core.trace_windows(traces, middles, beats_of(chunk)))
