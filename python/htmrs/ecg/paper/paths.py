"""Following the ink of each row across the page. Lengths are in pixels of the flattened page."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs import _core
from htmrs.ecg.paper.ink import DARKEST, FULL
from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.stretches import runs_of

REACH = 45 * MM
"""How far from its baseline a trace is followed: 4.5 mV at the usual gain."""
INKED = 0.3 * FULL
"""The least shade that is taken for ink."""
# No layout sets its rows closer than this.
_NEAREST_ROWS = 8 * MM
_MOST_CANDIDATES = 24
# A trace has gaps where the lead changes or the print is worn, but none longer than this.
_SMALL_GAP, _LONGEST_GAP = 1 * MM, 12 * MM
# Ink that is narrower than this and stands apart is a letter or a pulse.
_NARROWEST_PIECE = 12 * MM
# A path that crosses this much blank paper within a column has left its trace, or changed lead.
# What lies beyond is another lead if it is longer than `_LONGEST_STRAY`.
_LEAP, _LONGEST_STRAY = 3 * MM, 40 * MM
# Two seconds of trace.
_SHORTEST_ROW = 50 * MM

# Crossing a column on blank paper costs 1. Steep strokes are often printed faintly, so even a
# little ink makes climbing cheap. The upper half of each table is for ink that another row has
# taken: a path may cross that, or run beside it up a spike, but not follow it along the page.
_shades = np.arange(DARKEST + 1) / FULL
_across = np.maximum(1 - _shades / 0.55, 0) ** 2 + 0.08 * (1 - _shades / _shades[-1])
_along = 0.002 + 0.08 * np.maximum(1 - _shades / 0.3, 0) ** 2
_ACROSS = np.concatenate([_across, np.full_like(_across, _across[0])]).astype(np.float32)
_ALONG = np.tile(_along, 2).astype(np.float32)
_TAKEN = DARKEST + 1
# For each column and pixel of distance from the baseline, which keeps a path in its own row.
_PULL = 0.0008
# For each pixel of a spike that is climbed: enough to outweigh that pull.
_REWARD = 0.03


class Path(NamedTuple):
    """A row: its `heights` and the `shades` there in every column, and where its ink runs."""

    baseline: int
    heights: NDArray[np.int64]
    shades: NDArray[np.uint8]
    start: int
    stop: int

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)


def find_paths(columns: NDArray[np.uint8]) -> list[Path]:
    """The rows of trace from top to bottom, in ink that is shaped (width, height)."""
    paths: list[Path] = []
    for baseline in _candidate_baselines(columns):
        path = _follow(columns, baseline, REACH * 2 // 3)
        if _is_line(path) and all(_shared(path, other) < 0.5 for other in paths):
            paths.append(path)
    kinds = [(path, _lettered(columns, path), _ruled(path)) for path in paths]
    waving = [path for path, lettered, ruled in kinds if np.mean(lettered | ruled) < 0.6]
    if not waving:
        return []
    # A flat lead is as straight as the edge of the paper, but is as long as the other rows.
    start, stop = np.median([(path.start, path.stop) for path in waving], axis=0)
    flat = [
        path
        for path, lettered, ruled in kinds
        if np.mean(lettered | ruled) >= 0.6 > np.mean(lettered)
        and max(abs(path.start - start), abs(path.stop - stop)) < 3 * MM
    ]
    return _kept_apart(columns, sorted(waving + flat, key=lambda path: path.baseline))


def climbing(
    columns: NDArray[np.uint8], heights: NDArray[np.int64], near: int, far: int
) -> NDArray[np.int64]:
    """A short stretch of path again, rewarded for ink that is `near` to `far` from its level."""
    level = int(np.median(heights))
    top = max(level - REACH // 2, 0)
    band = np.array(columns[:, top : level + REACH // 2], order="C")
    distance = np.abs(np.arange(band.shape[1]) + top - level)
    # Here the upper half of the tables serves for that ink.
    band[:, (near < distance) & (distance < far)] |= _TAKEN
    across = np.tile(_across, 2).astype(np.float32)
    along = np.concatenate([_along, _along - _REWARD * (_shades > 0.5)]).astype(np.float32)
    return _core.cheapest_path(band, across, along, (_PULL * distance).astype(np.float32)) + top


def blank_crossed(columns: NDArray[np.uint8], heights: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many pixels of blank paper a path climbs or falls across in each column."""
    crossed = np.zeros(len(heights), np.int64)
    for x in np.flatnonzero(np.abs(np.diff(heights)) > 2) + 1:
        passed = columns[x, slice(*sorted(heights[x - 1 : x + 1]))]
        crossed[x] = np.count_nonzero(passed % _TAKEN < INKED)
    return crossed


def _candidate_baselines(columns: NDArray[np.uint8]) -> list[int]:
    """Heights near which ink runs across much of the page, the clearest first."""
    width = len(columns) // MM * MM
    inked = columns[:width].reshape(-1, MM, columns.shape[1]).max(axis=1) > 1.5 * INKED
    near = cv2.dilate(inked.view(np.uint8), np.ones((1, 3 * MM), np.uint8))
    profile = ndimage.gaussian_filter1d(near.sum(axis=0, dtype=float), MM)
    peaks = profile == ndimage.maximum_filter1d(profile, 2 * _NEAREST_ROWS)
    found = np.flatnonzero(peaks & (profile > 0.7 * _SHORTEST_ROW / MM))
    return list(found[np.argsort(-profile[found])][:_MOST_CANDIDATES].tolist())


def _follow(columns: NDArray[np.uint8], baseline: int, reach: int) -> Path:
    top = max(baseline - reach, 0)
    band = np.ascontiguousarray(columns[:, top : baseline + reach])
    pull = _PULL * np.abs(np.arange(band.shape[1]) + top - baseline)
    heights = _core.cheapest_path(band, _ACROSS, _ALONG, pull.astype(np.float32)) + top
    shades = columns[np.arange(len(columns)), heights]
    shades[shades >= _TAKEN] = 0
    pieces = runs_of(shades > INKED, _SMALL_GAP)
    lined = np.zeros(len(columns), bool)
    for start, stop in pieces[np.diff(pieces)[:, 0] >= _NARROWEST_PIECE]:
        lined[start:stop] = True
    runs = runs_of(lined, _LONGEST_GAP).tolist()
    start, stop = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
    return _without_strays(columns, Path(baseline, heights, shades, start, stop))


def _without_strays(columns: NDArray[np.uint8], path: Path) -> Path:
    """Past the end of its trace, a path leaps over blank paper to whatever ink is near."""
    heights, start, stop = path.heights, path.start, path.stop
    leaps = (
        np.flatnonzero(blank_crossed(columns[path.span], heights[path.span]) > _LEAP) + start
    ).tolist()

    def is_stray(first: int, last: int) -> bool:
        if np.median(np.abs(heights[first:last] - path.baseline)) <= _LEAP:
            return False
        beyond = path._replace(start=first, stop=last)
        return bool(last - first < _LONGEST_STRAY or np.mean(_ruled(beyond)) > 0.5)

    for x in leaps:
        start = x + 1 if x > start and is_stray(start, x) else start
    for x in reversed(leaps):
        stop = x if start < x < stop and is_stray(x, stop) else stop
    return path._replace(start=start, stop=stop)


def _is_line(path: Path) -> bool:
    """Whether the path is long, and follows unbroken ink near its baseline."""
    return bool(
        path.stop - path.start >= _SHORTEST_ROW
        and np.mean(path.shades[path.span] > INKED) > 0.7
        and np.mean(np.abs(path.heights[path.span] - path.baseline) < 3 * MM) > 0.2
    )


def _lettered(columns: NDArray[np.uint8], path: Path) -> NDArray[np.bool_]:
    """Where in its span a path runs level through more ink than one line has: text, or a stain."""
    heights = path.heights[path.span]
    beside = np.clip(heights[:, None] + np.r_[-22:-9, 10:23] * MM // 10, 0, columns.shape[1] - 1)
    crowded = np.take_along_axis(columns[path.span], beside, axis=1).max(axis=1) > 1.5 * INKED
    level = np.abs(np.diff(heights, prepend=heights[0])) <= 1
    blank = path.shades[path.span] <= INKED
    return np.asarray(ndimage.uniform_filter1d(((crowded & level) | blank) * 1.0, 15 * MM) > 0.35)


def _ruled(path: Path) -> NDArray[np.bool_]:
    """Where in its span a path has no bump for over a second: a frame, or the paper's edge."""
    heights = path.heights[path.span]
    bumps = np.abs(heights - ndimage.median_filter(heights, 10 * MM + 1)) > 0.35 * MM
    return np.asarray(ndimage.grey_opening(~bumps, 30 * MM))


def _shared(path: Path, other: Path) -> float:
    return float(np.mean(np.abs(path.heights - other.heights)[path.span] < MM))


def _kept_apart(columns: NDArray[np.uint8], paths: list[Path]) -> list[Path]:
    """The paths once more, each now shy of the ink that lies nearer to another's baseline."""
    x = np.arange(len(columns))[:, None]
    kept = []
    marked = columns.copy()
    for path in paths:
        near = slice(max(path.baseline - REACH, 0), path.baseline + REACH)
        marked[:, near] = columns[:, near]
        for other in paths:
            theirs = np.abs(other.heights - other.baseline) < np.abs(other.heights - path.baseline)
            theirs[: other.start] = theirs[other.stop :] = False
            stroke = np.clip(
                other.heights[theirs, None] + np.arange(-5, 6), 0, columns.shape[1] - 1
            )
            marked[x[theirs], stroke] |= _TAKEN
        kept.append(_follow(marked, path.baseline, REACH))
    return kept
