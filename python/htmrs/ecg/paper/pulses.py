"""Calibration pulses: steps of one millivolt, at the ends of a row or before each of its leads."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.paper.page import PIXELS_PER_MM as MM
from htmrs.ecg.paper.paths import INKED, Path
from htmrs.ecg.stretches import runs_of

FOOT = 13 * MM // 10
"""The line that leads into and out of a pulse, with the pen's own width."""
# A pulse at the end of a row lies within this distance of where the row's ink ends.
_NEAR = 16 * MM
# Its top lasts 100 to 200 ms at 25 or 50 mm/s, less what the picture's edge cuts off.
_NARROWEST, _WIDEST = 1.2 * MM, 11 * MM
_LOWEST, _HIGHEST = 3.5 * MM, 25 * MM
# Its side is upright to within this.
_SIDE = 1 * MM


class Pulse(NamedTuple):
    """The columns of a pulse's top, and the heights of its sides: negative if it hangs down.

    The sides differ if it has a step, which shows that the chest leads have a gain of their own.
    """

    start: int
    stop: int
    heights: tuple[float, float]

    def turned(self, width: int) -> "Pulse":
        return Pulse(width - self.stop, width - self.start, (-self.heights[1], -self.heights[0]))


class Pulses(NamedTuple):
    """A row's pulses: at its `left` end, `within` it, and at its `right` end."""

    left: Pulse | None
    within: list[Pulse]
    right: Pulse | None

    @property
    def found(self) -> list[Pulse]:
        return [pulse for pulse in (self.left, *self.within, self.right) if pulse]

    def turned(self, width: int) -> "Pulses":
        left, right = (pulse and pulse.turned(width) for pulse in (self.right, self.left))
        return Pulses(left, [pulse.turned(width) for pulse in self.within[::-1]], right)


class _Top(NamedTuple):
    """A level stretch of a path at `y`, and how far ink runs from its ends towards the baseline.

    It `rises` so far from the trace beside it, and from the baseline, which may wander.
    """

    start: int
    stop: int
    y: int
    sign: int
    sides: tuple[int, int]
    rises: tuple[float, float]

    def stands(self, height: float) -> bool:
        """Whether a side of that `height` would end on the level of the row."""
        return _LOWEST < height < _HIGHEST and any(0.6 < x / height < 1.6 for x in self.rises)


def find_pulses(columns: NDArray[np.uint8], paths: list[Path]) -> list[Pulses]:
    """Those of each row."""
    tops = [list(_tops(columns, path)) for path in paths]
    found = [_whole(row) for row in tops]
    if not any(found):
        found = _cut_off(tops, paths)
    placed = [_placed(pulses, path) for pulses, path in zip(found, paths, strict=True)]
    starts = np.array([pulse.start for row in placed for pulse in row.within])
    # A clipped QRS complex looks like a pulse too, but not in most rows at once.
    return [
        row._replace(
            within=[p for p in row.within if np.sum(abs(starts - p.start) < MM) > len(paths) / 2]
        )
        for row in placed
    ]


def _tops(columns: NDArray[np.uint8], path: Path) -> Iterator[_Top]:
    heights = path.heights
    level = ndimage.morphological_gradient(heights, 5) <= 2
    runs = (runs_of(level & (path.shades > INKED), 1) + np.array([-2, 2])).clip(0, len(heights) - 1)
    # Most level stretches are the baseline itself.
    swing = ndimage.morphological_gradient(heights, 2 * _SIDE + 1)
    for start, stop in runs[swing[runs].max(axis=1) > 0.6 * _LOWEST].tolist():
        inside = path.start - _NEAR < start and stop < path.stop + _NEAR
        if not inside or not _NARROWEST <= stop - start <= _WIDEST:
            continue
        y = int(np.median(heights[start:stop]))
        beside = heights[max(start - 2 * _NEAR, path.start) : min(stop + 2 * _NEAR, path.stop)]
        rise = max(rises := (float(np.median(beside)) - y, path.baseline - y), key=abs)
        if abs(rise) > 0.6 * _LOWEST and np.ptp(heights[start + 2 : stop - 2]) <= 0.5 * MM:
            sign = int(np.sign(rise))
            left, right = (
                _upright_ink(columns[max(x, 0) : x + _SIDE + _SIDE // 2], y, sign)
                for x in (start - _SIDE, stop - _SIDE // 2)
            )
            yield _Top(start, stop, y, sign, (left, right), (sign * rises[0], sign * rises[1]))


def _upright_ink(columns: NDArray[np.uint8], y: int, sign: int) -> int:
    inked = columns[:, y::sign][:, : _HIGHEST + MM].max(axis=0, initial=0) > 0.7 * INKED
    return int(runs_of(inked, MM // 2)[0, 1]) - 1 if inked[:1].any() else 0


def _whole(tops: list[_Top]) -> list[Pulse]:
    """The pulses that have both their sides. A trace that ends on a level stretch has one."""
    pulses = []
    for first, second in pairwise(tops):
        sides = first.sides[0], second.sides[1]
        if (
            abs(second.start - first.stop) < MM
            and first.sign == second.sign
            and first.stands(sides[0])
            and second.stands(sides[1])
            and 1.7 < max(sides) / min(sides) < 2.3
            and abs(first.y - second.y + first.sign * (sides[0] - sides[1])) < MM
        ):
            heights = first.sign * sides[0], first.sign * sides[1]
            pulses.append(Pulse(first.start, second.stop, heights))
    for top in tops:
        stepped = any(pulse.start <= top.start < pulse.stop for pulse in pulses)
        # Where the trace or a name joins one side, that seems the longer.
        if not stepped and top.stands(height := min(top.sides)):
            pulses.append(Pulse(top.start, top.stop, (top.sign * height,) * 2))
    return pulses


def _cut_off(tops: list[list[_Top]], paths: list[Path]) -> list[list[Pulse]]:
    """Pulses of which the picture's edge has left one side, if most rows have them alike.

    Only those that begin a row count, either way up, since a trace may end on a level stretch.
    """
    found = [
        [
            Pulse(top.start, top.stop, (top.sign * top.rises[0],) * 2)
            for top in row
            if top.stands(min(max(top.sides), top.rises[0]))
            and (top.start <= path.start + MM if top.sign > 0 else top.stop >= path.stop - MM)
        ]
        for row, path in zip(tops, paths, strict=True)
    ]
    heights = [pulse.heights[0] for row in found for pulse in row]
    usual = np.median(heights) if heights else 0
    alike = [[pulse for pulse in row if abs(pulse.heights[0] - usual) < MM] for row in found]
    return alike if sum(map(bool, alike)) > max(len(paths) / 2, 1) else [[] for _ in paths]


def _placed(pulses: list[Pulse], path: Path) -> Pulses:
    left, right = (
        max(near, key=lambda pulse: pulse.stop - pulse.start, default=None)
        for near in (
            [pulse for pulse in pulses if pulse.start < path.start + _NEAR],
            [pulse for pulse in pulses if pulse.stop > path.stop - _NEAR],
        )
    )
    within = [p for p in pulses if path.start + _NEAR <= p.start and p.stop <= path.stop - _NEAR]
    return Pulses(left, within, right)
