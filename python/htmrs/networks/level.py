"""What a level of a network is to be, and the motion from which it learns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from htmrs._utils import checks

Auto = Literal["auto"]
Pair = tuple[int, int]
_LIMITS: dict[str, Callable[[object, str], float]] = {
    "max_distance": checks.number,
    "max_coincidences": checks.whole,
    "groups": checks.whole,
}


@dataclass(frozen=True)
class Sweep:
    """A steady motion of the picture, in `frames` steps from one extreme to the other.

    At the last frame the picture has moved by `shift` (down, right) pixels of the retina and grown
    by `scale` (height, width). The first frame is the opposite, and the middle one is still.
    """

    shift: tuple[float, float] = (0.0, 0.0)
    scale: tuple[float, float] = (1.0, 1.0)
    frames: int = 5

    def __post_init__(self) -> None:
        shift = checks.pair(self.shift, "shift", lambda x, name: checks.number(x, name, -1024))
        scale = checks.pair(self.scale, "scale", lambda x, name: checks.number(x, name, 0.05))
        frames = checks.whole(self.frames, "frames", 2, 256)
        vars(self).update(shift=shift, scale=scale, frames=frames)

    @classmethod
    def translations(cls, distance: float, frames: int = 5) -> list[Self]:
        """Two sweeps, across and down, that reach `distance` pixels of the retina either way."""
        return [cls(shift=shift, frames=frames) for shift in ((0, distance), (distance, 0))]

    def __str__(self) -> str:
        shifts = zip(("down", "across"), self.shift, strict=True)
        scales = zip(("height", "width"), self.scale, strict=True)
        parts = [f"{name} +-{abs(pixels):g} px" for name, pixels in shifts if pixels]
        parts += [f"{name} +-{abs(factor - 1):.0%}" for name, factor in scales if factor != 1]
        return " and ".join(parts) or "still"

    def poses(self) -> list[dict[str, list[float]]]:
        """For each frame, its "shift" (down, right) in pixels and "scale" (height, width)."""
        return [
            {"shift": [t * x for x in self.shift], "scale": [x**t for x in self.scale]}
            for t in np.linspace(-1, 1, self.frames).tolist()
        ]


@dataclass(frozen=True)
class Level:
    """A grid of nodes. Sizes count pixels at the bottom level, and the cells of the level below
    elsewhere; one number stands for both height and width. In a `StreamNetwork` they count
    samples, and `pool` is how many of its latest beliefs a level averages.

    Args:
        field: What one node sees.
        stride: How far apart nodes are. Less than `field` makes fields overlap; `None` tiles them.
        shared: Whether one node serves every place, or each place learns its own.
        max_distance: How far a pattern must be from every coincidence to become one. At the
            bottom, patches have their mean removed and length 1, so distances run from 0 to 2.
            Above, two tuples that differ in h children are sqrt(2h) apart.
        max_coincidences: The most coincidences in a node.
        groups: The most temporal groups in a node.
        pool: How many nodes apart the cells of pooled beliefs are. 1 pools nothing, and a number
            as large as the grid pools everything. "auto" pools only the highest level.
        rule: "max" for max-product belief propagation, "sum" for sum-product.
        order: In a `StreamNetwork`, how much of the past the prior for the next step rests on.
            With 0 there is no prior, and a group is a set of coincidences. 1 is a first-order
            chain. "variable" splits a coincidence into a state for each context that matters, and
            groups those states, so that a group is a sequence.
    """

    field: Pair | int
    stride: Pair | int | None = None
    shared: bool = True
    max_distance: float | Auto = "auto"
    max_coincidences: int | Auto = "auto"
    groups: int | Auto = "auto"
    pool: Pair | int | Auto = "auto"
    rule: Literal["max", "sum"] = "max"
    order: Literal[0, 1, "variable"] = 0

    def __post_init__(self) -> None:
        checks.choice(self.rule, "rule", ("max", "sum"))
        checks.choice(self.order, "order", (0, 1, "variable"))
        field = checks.sizes(self.field, "field")
        stride = field if self.stride is None else checks.sizes(self.stride, "stride")
        if stride[0] > field[0] or stride[1] > field[1]:
            raise ValueError(f"a stride of {stride} would leave gaps between fields of {field}")
        vars(self).update(field=field, stride=stride, shared=checks.flag(self.shared, "shared"))
        for name, check in _LIMITS.items():
            vars(self)[name] = checks.auto_or(check, getattr(self, name), name)
        vars(self)["pool"] = checks.auto_or(checks.sizes, self.pool, "pool")

    def _limits(self) -> dict[str, Any]:
        """The limits on a node as Rust takes them, with None for "auto"."""
        limits = {name: getattr(self, name) for name in _LIMITS}
        return {name: None if limit == "auto" else limit for name, limit in limits.items()}


def coarsened(size: Pair, step: Pair) -> Pair:
    """The rows and columns that are left of a grid when one is taken every `step`."""
    return -(-size[0] // step[0]), -(-size[1] // step[1])


def moved_poses(sweeps: Sequence[Sweep]) -> list[dict[str, list[float]]]:
    """The frames of `sweeps` in which the picture is not still."""
    return [
        pose
        for sweep in sweeps
        for frame, pose in enumerate(sweep.poses())
        if 2 * frame + 1 != sweep.frames
    ]
