"""Working out the settings that were left on "auto" from the training set.

The pictures' geometry gives a first design. Alternatives are then scored on held-out examples,
which the top node gives in closed form, and one replaces it only if it is clearly better.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import checks
from htmrs._utils.labels import balanced_sample
from htmrs.networks.image.design import Design, LevelCache
from htmrs.networks.image.pictures import Pictures
from htmrs.networks.level import Auto, Level, Pair, Sweep, coarsened, moved_poses
from htmrs.networks.top import HeldOut, held_out

# Sizes and thresholds here are empirical; docs/results.md says on which pictures they were chosen.
_DEFAULT_LEVEL = Level(field=5, stride=1)
_LEAST_PIXELS, _MOST_PIXELS = 24 * 24, 48 * 60
_CENTRED_RETINA, _LONGEST_SIDE = (32, 32), 512
_USUAL_POOL, _POOLS = 3, (2, 3, 5, 8, 13)
# The top node takes this many cells, and "auto" keeps to a quarter of them.
_MOST_CELLS = 8192
# A limit on time: designs are compared on this many pictures.
_SAMPLE = 400
# A first design with fewer held-out errors than this is kept, since differences are then noise.
_GOOD_ENOUGH = 0.02
# With more errors than this, even clean paper may be given up.
_HOPELESS = 0.2
# Another design must cut the first one's loss to this share.
_CLEARLY_BETTER = 0.93
# Designs are compared with the top node's sweeps only while that takes this few views.
_VIEWS = 1500


@dataclass(frozen=True)
class Settings:
    """A network's parameters, checked. `fixed` goes into the design as it is."""

    levels: tuple[Level, ...] | Auto
    overrides: dict[str, Any]
    sweeps: tuple[Sweep, ...] | Auto
    retina: Pair | Auto
    centred: bool | Auto
    paper: bool | Auto
    fixed: dict[str, Any]


class Designer:
    """Finds a design for one training set, and keeps the levels that it trains on the way."""

    def __init__(self, pictures: Pictures, numbers: NDArray[np.uint32] | None, seed: int) -> None:
        chosen = balanced_sample(len(pictures), numbers, _SAMPLE, seed)
        self.shape = _usual_shape(pictures.shapes())
        self.stacks = pictures.stacks(chosen)
        self.numbers = None if numbers is None else numbers[chosen]
        self.levels = LevelCache(self.stacks)
        extremes = [float(extreme(stack)) for stack in self.stacks for extreme in (np.min, np.max)]
        if not np.isfinite(extremes).all():
            raise ValueError("a picture holds NaN or infinity")
        self.grey_range = (min(extremes), max(extremes))
        if min(extremes) == max(extremes):
            raise ValueError("every picture is blank, so there is nothing to learn")

    def design(self, settings: Settings) -> Design:
        ink = self._ink(settings)
        if settings.paper == "auto" and not ink.any():
            settings = replace(settings, paper=False)
        paper = settings.paper is not False
        centred = settings.centred
        if centred == "auto":
            centred = paper and _fills_little_of_the_frame(ink)
        best = self.first_design(settings, centred, paper)
        # Held-out scores mean nothing until the classes have a second example.
        classes = 0 if self.numbers is None else len(set(self.numbers))
        if self.numbers is None or classes < 2 or len(self.numbers) < 2 * classes:
            return best
        least, errors = self._held_out(best)
        if errors < _GOOD_ENOUGH:
            return best

        # Giving up paper gives up polarity and position too, so clean paper needs a strong reason.
        if settings.paper == "auto" and np.mean(ink == 0) > 0.5 and errors < _HOPELESS:
            settings = replace(settings, paper=True)
        first, least = best, least * _CLEARLY_BETTER
        for design in self._alternatives(settings):
            loss = self._held_out(design).loss if design != first else math.inf
            if loss < least:
                best, least = design, loss
        if settings.sweeps == "auto":
            wide = replace(best, top_sweeps=_top_sweeps(2.5))
            best = min(best, wide, key=lambda design: self._held_out(design, views=math.inf).loss)
        return best

    def paper_and_ink(self) -> tuple[float, float]:
        """The usual grey level of the background, and the level that is farthest from it."""
        paper = float(np.median([np.median(stack[0]) for stack in self.stacks]))
        return paper, max(self.grey_range, key=lambda grey: abs(grey - paper))

    def first_design(self, settings: Settings, centred: bool, paper: bool) -> Design:
        """The design that geometry alone suggests."""
        given = (_DEFAULT_LEVEL,) if settings.levels == "auto" else settings.levels
        levels = [
            _overridden(level, settings.overrides, index == len(given) - 1)
            for index, level in enumerate(given)
        ]
        if settings.retina != "auto":
            retina = settings.retina
        elif settings.levels != "auto" and levels:
            # Fields that the user chose count the pictures' own pixels.
            shrink = min(1, _LONGEST_SIDE / max(self.shape))
            retina = (math.ceil(self.shape[0] * shrink), math.ceil(self.shape[1] * shrink))
        else:
            retina = _CENTRED_RETINA if centred else _retina_for(self.shape)

        level_sweeps, spacing, cells = [], 1, retina
        for index, level in enumerate(levels):
            stride = checks.sizes(level.stride, "stride")
            spacing, cells = spacing * max(stride), coarsened(cells, stride)
            if level.pool == "auto":
                highest = index == len(levels) - 1 and level.shared
                first_pool = _first_pool(cells, spacing) if highest else 1
                levels[index] = level = replace(level, pool=first_pool)
            usual = _level_sweeps(min(spacing, max(retina)))
            level_sweeps.append(usual if settings.sweeps == "auto" else settings.sweeps)
            pool = checks.sizes(level.pool, "pool")
            spacing, cells = spacing * max(pool), coarsened(cells, pool)
        if levels and self.numbers is not None and math.prod(cells) > _MOST_CELLS:
            raise ValueError(
                f"the top node takes {_MOST_CELLS} cells and the levels give {cells}; "
                "pool them more"
            )

        return Design(
            retina=retina,
            centred=centred,
            tones=None if paper else self.grey_range,
            levels=tuple(levels),
            level_sweeps=tuple(level_sweeps),
            top_sweeps=_top_sweeps(1) if settings.sweeps == "auto" else settings.sweeps,
            **settings.fixed,
        )

    def _alternatives(self, settings: Settings) -> Iterator[Design]:
        for centred, paper in ((False, True), (True, True), (False, False), (True, False)):
            allowed = settings.centred in ("auto", centred) and settings.paper in ("auto", paper)
            # Centring needs a background, so without paper it is tried only on request.
            if not allowed or (centred and not paper and settings.centred == "auto"):
                continue
            first = self.first_design(settings, centred, paper)
            yield first
            given = (_DEFAULT_LEVEL,) if settings.levels == "auto" else settings.levels
            highest = _overridden(given[-1], settings.overrides, True) if given else None
            if highest and highest.shared and highest.pool == "auto":
                rows, columns, _ = self.levels.hierarchy(first.pooled((1, 1))).output_shape
                whole = max(rows, columns)
                for pool in [*(pool for pool in _POOLS if pool < whole), whole]:
                    design = first.pooled((pool, pool))
                    if design != first and rows * columns / pool**2 <= _MOST_CELLS / 4:
                        yield design

    def _held_out(self, design: Design, views: float = _VIEWS) -> HeldOut:
        assert self.numbers is not None
        design = replace(design, landmarks=min(design.landmarks, _SAMPLE))
        if len(self.numbers) * len(moved_poses(design.top_sweeps)) > views:
            design = replace(design, top_sweeps=())
        top = design.learn_top(self.levels.hierarchy(design), self.stacks, None, self.numbers)
        return held_out(top)

    def _ink(self, settings: Settings) -> NDArray[np.float32]:
        """The pictures as a retina that expects paper sees them."""
        plain = replace(self.first_design(settings, False, True), levels=())
        return np.square(plain.bare_retina().transform(self.stacks).reshape(-1, *plain.retina))


def _fills_little_of_the_frame(ink: NDArray[np.float32]) -> bool:
    """Whether the ink usually leaves so much room that it could lie anywhere."""
    strong = ink > 0.4 * ink.max(axis=(1, 2), keepdims=True)
    spans = [
        1 - (used.argmax(axis=1) + used[:, ::-1].argmax(axis=1)) / used.shape[1]
        for used in (strong.any(axis=2), strong.any(axis=1))
    ]
    return bool(np.median(np.maximum(*spans)) < 0.7)


def _overridden(level: Level, overrides: dict[str, Any], highest: bool) -> Level:
    """`level` with the network's settings in place of its own "auto". `pool` is the highest's."""
    applies = {
        name for name in overrides if getattr(level, name) == "auto" and (highest or name != "pool")
    }
    return replace(level, **{name: overrides[name] for name in applies})


def _usual_shape(shapes: Sequence[Pair]) -> Pair:
    height, width = np.median(shapes, axis=0)
    return round(height), round(width)


def _retina_for(shape: Pair) -> Pair:
    """The pictures' proportions at a size that has detail enough and is still quick."""
    pixels = shape[0] * shape[1]
    scale = math.sqrt(min(max(pixels, _LEAST_PIXELS), _MOST_PIXELS) / pixels)
    height, width = (min(max(round(side * scale), min(side, 8)), 360) for side in shape)
    return height, width


def _first_pool(grid: Pair, spacing: int) -> int:
    """Gentle pooling for nodes a pixel apart. For others, their groups have done that already."""
    return max(
        _USUAL_POOL if spacing == 1 else 1, math.ceil(math.sqrt(4 * math.prod(grid) / _MOST_CELLS))
    )


def _level_sweeps(spacing: int) -> tuple[Sweep, ...]:
    """Far enough for a pattern to cross a node's own tile, in steps small enough to follow it."""
    return tuple(Sweep.translations(spacing, frames=min(2 * spacing + 3, 17)))


def _top_sweeps(extent: float) -> tuple[Sweep, ...]:
    sweeps = [Sweep(shift=(0, 0.75 * extent), frames=3)]
    sweeps += [Sweep(scale=scale, frames=3) for scale in ((1.12**extent, 1), (1, 1.07**extent))]
    return tuple(sweeps + [Sweep(shift=(0.75 * extent, 0), frames=3)] * (extent > 1))
