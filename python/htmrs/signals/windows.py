"""Cutting windows of one length from a recording that may be long and may have gaps."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from htmrs.io.channels import Samples
from htmrs.networks.signal.network import LARGEST

# The share of a window that may be missing, and is then interpolated: a rule of thumb.
_MOST_MISSING = 0.1
# A limit on memory.
_VALUES_AT_ONCE = 1 << 21


def side_by_side(length: int, window: int) -> NDArray[np.intp]:
    """The starts of windows that are spread evenly over `length` samples, about end to end."""
    count = round(length / window) if length >= window else 0
    return np.linspace(0, length - window, count).astype(np.intp)


def cut(
    samples: Samples, starts: NDArray[np.intp], window: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float32]]]:
    """Batches of windows shaped (n, channels, samples), after their indices in `starts`.

    Windows with too many samples missing are left out.
    """
    # Whole vectors of sixteen examples.
    batch = 16 * max(1, _VALUES_AT_ONCE // (16 * window * len(samples.channels)))
    for first in range(0, len(starts), batch):
        start = int(starts[first])
        offsets = starts[first : first + batch] - start
        values = samples.fetch(start, start + int(offsets[-1]) + window).T
        known = np.abs(values) <= LARGEST
        missing = np.r_[0, np.cumsum(~known.all(axis=0))]
        kept = np.flatnonzero(
            missing[offsets + window] - missing[offsets] <= _MOST_MISSING * window
        )
        if not len(kept):
            continue
        for trace, present in zip(values, known, strict=True) if missing[-1] else ():
            gaps, places = np.flatnonzero(~present), np.flatnonzero(present)
            trace[gaps] = np.interp(gaps, places, trace[places])
        windows = sliding_window_view(np.ascontiguousarray(values), window, axis=1)
        yield first + kept, np.ascontiguousarray(windows.transpose(1, 0, 2)[offsets[kept]])


def sizes(windows: NDArray[np.float32]) -> NDArray[np.float32]:
    """How far each window's samples spread, on its widest channel."""
    return np.asarray(windows.std(axis=2).max(axis=1))
