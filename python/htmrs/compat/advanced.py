"""The parts of `htm.advanced` on which programs build memories of their own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs.compat import connections
from htmrs.compat.errors import translated
from htmrs.compat.sdr import SDR

Array = NDArray[Any]


def getAllCellsInColumns(columns: ArrayLike, cellsPerColumn: int) -> NDArray[np.uint32]:
    firsts = np.asarray(columns, np.uint32).reshape(-1, 1) * cellsPerColumn
    return np.asarray(firsts + np.arange(cellsPerColumn), np.uint32).ravel()


def argmaxMulti(a: ArrayLike, groupKeys: ArrayLike, assumeSorted: bool = False) -> Array:
    """For each key, in rising order, the first position at which `a` is highest."""
    keys, ranks = np.asarray(groupKeys), np.unique(a, return_inverse=True)[1]
    order = np.lexsort((-ranks, keys))
    return order[np.unique(keys[order], return_index=True)[1]]


def setCompare(
    a: Array,
    b: Array,
    aKey: Array | None = None,
    bKey: Array | None = None,
    leftMinusRight: bool = False,
    rightMinusLeft: bool = False,
) -> Array | tuple[Array, ...]:
    """The items of `a` whose keys are among those of `b` and, if asked, what each has alone."""
    left, right = a if aKey is None else aKey, b if bKey is None else bKey
    shared = np.isin(left, right)
    parts = [a[shared]]
    if leftMinusRight:
        parts.append(a[~shared])
    if rightMinusLeft:
        parts.append(b[~np.isin(right, left)])
    return tuple(parts) if len(parts) > 1 else parts[0]


class Connections(connections.Connections):
    """Connections with methods for whole arrays of segments."""

    __slots__ = ()

    @translated
    def mapSegmentsToCells(self, segments: ArrayLike) -> NDArray[np.uint32]:
        return self._segmented().cells_of(np.asarray(segments, np.int64))

    def getSegmentCounts(self, cells: Array) -> NDArray[np.uint32]:
        return np.fromiter(map(self.numSegments, cells), np.uint32)

    def sortSegmentsByCell(self, segments: ArrayLike) -> NDArray[np.uint32]:
        order = np.argsort(self.mapSegmentsToCells(segments), kind="stable")
        return np.asarray(segments, np.uint32)[order]

    def filterSegmentsByCell(
        self, segments: ArrayLike, cells: ArrayLike, assumeSorted: bool = False
    ) -> NDArray[np.uint32]:
        """The segments that are on one of the cells: by cell, unless they are sorted already."""
        ordered = (
            np.asarray(segments, np.uint32) if assumeSorted else self.sortSegmentsByCell(segments)
        )
        return ordered[np.isin(self.mapSegmentsToCells(ordered), cells)]

    def computeActiveSegments(self, sdr: SDR, activationThreshold: int) -> Array:
        return np.flatnonzero(self.computeActivity(sdr, False) >= activationThreshold)
