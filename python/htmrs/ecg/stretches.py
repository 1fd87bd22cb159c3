"""Lists of stretches of a recording: rows of (start, stop) in samples, ascending and apart."""

import numpy as np
from numpy.typing import NDArray

Stretches = NDArray[np.int64]
NONE: Stretches = np.empty((0, 2), np.int64)


def runs_of(mask: NDArray[np.bool_], bridged: int = 0) -> Stretches:
    """The runs of True, with gaps of up to `bridged` closed."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    runs = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
    reach = np.array([0, bridged])
    return np.asarray(union(runs + reach) - reach) if bridged else runs


def union(*lists: Stretches) -> Stretches:
    """All that any of them covers. These need not be in order, and may overlap."""
    rows = np.concatenate([NONE, *lists])
    starts, stops = np.sort(rows[rows[:, 0] < rows[:, 1]], axis=0).T
    apart = starts[1:] > stops[:-1]
    return np.column_stack(
        [np.append(starts[:1], starts[1:][apart]), np.append(stops[:-1][apart], stops[-1:])]
    )


def overlap(ours: Stretches, theirs: Stretches) -> Stretches:
    """What two lists have in common."""
    return without(ours, without(ours, theirs))


def without(ours: Stretches, theirs: Stretches) -> Stretches:
    """What only the first list covers."""
    edges = np.union1d(ours, theirs)
    pieces = np.column_stack([edges[:-1], edges[1:]])
    return union(pieces[covers(ours, pieces[:, 0]) & ~covers(theirs, pieces[:, 0])])


def touching(ours: Stretches, theirs: Stretches) -> Stretches:
    """Those of the first list that have something in common with the second."""
    begun = theirs[:, 0].searchsorted(ours[:, 1])
    return ours[begun > theirs[:, 1].searchsorted(ours[:, 0], side="right")]


def covers(stretches: Stretches, samples: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each of `samples` lies in one of the stretches."""
    return np.asarray(stretches.ravel().searchsorted(samples, side="right") % 2 == 1)


def at_least(stretches: Stretches, length: float) -> Stretches:
    """The stretches of `length` samples or more."""
    return stretches[stretches[:, 1] - stretches[:, 0] >= length]


def between(r_peaks: NDArray[np.int64], length: int) -> Stretches:
    """What lies before each of the ascending `r_peaks`, and after the last, in `length` samples."""
    return np.column_stack([np.append(0, r_peaks + 1), np.append(r_peaks, length)])
