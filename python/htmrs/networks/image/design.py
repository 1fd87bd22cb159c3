"""The whole design of a network, with nothing left on "auto" but what each node settles itself."""

import json
import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils import checks
from htmrs.networks.image.pictures import Stack
from htmrs.networks.level import Level, Pair, Sweep, moved_poses
from htmrs.networks.top import Top

# Augmentation helps a small training set. A limit on time: past this many views, it is thinned out.
_VIEWS = 24_000
_STILL = {"shift": [0.0, 0.0], "scale": [1.0, 1.0]}


@dataclass(frozen=True)
class Design:
    """How a network looks at pictures, its levels, and how it learns.

    Attributes:
        retina: The height and width to which pictures are resampled.
        centred: Whether the ink is centred and brought to a standard size.
        tones: The grey levels of black and white, or None for ink on paper.
        levels: The levels, bottom first.
        level_sweeps: For each level, the sweeps from which it learns its groups.
        top_sweeps: The sweeps whose frames the top node learns as further examples.
    """

    retina: Pair
    centred: bool
    tones: tuple[float, float] | None
    levels: tuple[Level, ...]
    level_sweeps: tuple[tuple[Sweep, ...], ...]
    top_sweeps: tuple[Sweep, ...]
    landmarks: int
    sharpness: float
    ridge: float
    feedback: bool
    random_groups: bool
    seed: int

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict` followed by JSON."""
        restored: dict[str, Any] = {
            "retina": tuple(stored["retina"]),
            "tones": stored["tones"] and tuple(stored["tones"]),
            "levels": tuple(Level(**level) for level in stored["levels"]),
            "level_sweeps": tuple(tuple(Sweep(**s) for s in row) for row in stored["level_sweeps"]),
            "top_sweeps": tuple(Sweep(**sweep) for sweep in stored["top_sweeps"]),
        }
        return cls(**stored | restored)

    def pooled(self, pool: Pair) -> Self:
        """This design with another amount of pooling in its highest level."""
        return replace(self, levels=(*self.levels[:-1], replace(self.levels[-1], pool=pool)))

    def bare_retina(self) -> _core.Hierarchy:
        return _core.Hierarchy(
            json.dumps({"shape": self.retina, "centred": self.centred, "tones": self.tones})
        )

    def plan(self, index: int) -> str:
        """One level as Rust takes it. Its pooling is left to `Hierarchy.pooled`, so that one
        trained level serves every amount."""
        level = asdict(self.levels[index])
        if level["order"]:
            raise ValueError(
                f"a still picture has no next step, so order={level['order']!r} needs a "
                "StreamNetwork"
            )
        layout = {name: level[name] for name in ("field", "stride", "shared", "rule")}
        plan = self.levels[index]._limits()
        sweeps = [sweep.poses() for sweep in self.level_sweeps[index]] or [[_STILL]]
        plan |= {"layout": layout | {"pool": [1, 1]}, "sweeps": sweeps, "memory": 1}
        return json.dumps(plan | {"random_groups": self.random_groups, "seed": self.seed + index})

    def learn_top(
        self,
        hierarchy: _core.Hierarchy,
        stacks: list[Stack],
        earlier: _core.TopNode | None,
        numbers: NDArray[np.uint32],
    ) -> _core.TopNode:
        poses = moved_poses(self.top_sweeps)
        top = Top(self.landmarks, self.sharpness, self.ridge)
        training = {
            # Without paper no cell is blank, so none can seem hidden.
            "top": top.plan(self.feedback and self.tones is None and bool(self.levels)),
            "variations": poses,
            "variations_each": min(len(poses), max(0, math.ceil(_VIEWS / len(numbers)) - 1), 64),
            "seed": self.seed,
        }
        return hierarchy.learn_top(earlier, json.dumps(training), stacks, numbers)


class LevelCache:
    """Trains the levels of designs on one set of pictures, each distinct level only once."""

    def __init__(self, stacks: list[Stack]) -> None:
        self._stacks = stacks
        self._trained: dict[tuple[object, ...], _core.Hierarchy] = {}

    def __len__(self) -> int:
        return len(self._trained)

    def hierarchy(self, design: Design) -> _core.Hierarchy:
        hierarchy = design.bare_retina()
        key: tuple[object, ...] = (design.retina, design.centred, design.tones)
        for index, level in enumerate(design.levels):
            key += (design.plan(index),)
            if key not in self._trained:
                self._trained[key] = hierarchy.learn_level(design.plan(index), self._stacks)
            hierarchy = self._trained[key].pooled(checks.sizes(level.pool, "pool"))
            key += (level.pool,)
        return hierarchy
