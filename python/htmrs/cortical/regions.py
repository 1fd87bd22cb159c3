"""Regions, and hierarchies of them."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs.cortical import _native
from htmrs.cortical.memory import MemorySettings
from htmrs.cortical.model import Arrays, Model, Shape, Stored, nest, unnest
from htmrs.cortical.pooler import PoolerSettings, pooler_config

# Each part has a limit of its own, but a small file can claim any number of parts. A place that is
# claimed and not used costs at most half a byte.
_MAX_PLACES = 1 << 28
# A pooler keeps one row for each input and this many columns.
_COLUMNS_IN_ROW = 512


class Region(Model, _native.Region):
    """A spatial pooler that feeds a temporal memory.

    `step` takes an SDR with the bits of `input_shape`, and returns the share of its columns, from
    0 to 1, that was not predicted. `run` returns those of many steps, shaped (steps,).

    Examples:
        >>> from htmrs.cortical import CategoryEncoder, Region
        >>> encoder = CategoryEncoder("abc")
        >>> region = Region(encoder.size)
        >>> for _ in range(20):
        ...     region.reset()
        ...     anomalies = region.run(encoder.encode_many("abc"))
        >>> anomalies.tolist()
        [1.0, 0.0, 0.0]
    """

    def __new__(
        cls,
        input_shape: Shape,
        column_shape: Shape = 2048,
        *,
        pooler: PoolerSettings | None = None,
        memory: MemorySettings | None = None,
    ) -> Self:
        config = pooler_config(input_shape, column_shape, pooler or {})
        return cls._create({"pooler": config, "memory": memory or {}})


class Hierarchy(Stored):
    """A new region, `top`, that reads the columns of `children`: regions or other hierarchies.

    The top's scores persist from step to step, so it changes more slowly than what it reads. With
    `feedback`, its columns help each child to choose between ways in which a sequence can go on.
    The children are used, not copied, so they can be inspected after any step.
    """

    def __init__(
        self,
        children: Iterable["Region | Hierarchy"],
        columns: int = 1024,
        *,
        feedback: bool = True,
        pooler: PoolerSettings | None = None,
        memory: MemorySettings | None = None,
    ) -> None:
        self.top: Region
        self.children = tuple(children)
        self.feedback = feedback
        if not self.children:
            raise ValueError("a hierarchy needs at least one child")
        tops = [child.top if isinstance(child, Hierarchy) else child for child in self.children]
        size = sum(prod(top.settings["pooler"]["column_shape"]) for top in tops)
        slow: PoolerSettings = {"persistence": 0.8, "winners": max(1, round(columns * 0.04))}
        if pooler and "density" in pooler:
            del slow["winners"]
        self.top = Region(size, columns, pooler=slow | (pooler or {}), memory=memory)
        if len(set(map(id, self.regions))) < len(self.regions):
            raise ValueError("a region can stand in a hierarchy only once")
        _check_size({"config": region.settings} for region in self.regions)

    def _wiring(self) -> Iterator[tuple[Region, int, bool]]:
        for child in self.children:
            yield from child._wiring() if isinstance(child, Hierarchy) else [(child, 0, False)]
        yield self.top, len(self.children), self.feedback

    @property
    def regions(self) -> list[Region]:
        """Every region, children before their parent: the order of the anomaly scores."""
        return [region for region, _, _ in self._wiring()]

    def step(self, *inputs: _native.SDR, learn: bool = True) -> NDArray[np.float64]:
        """Take one input for each bottom region. Returns anomaly scores (regions,), 0 to 1."""
        return self.run(*([sdr] for sdr in inputs), learn=learn).ravel()

    def run(
        self, *streams: Sequence[_native.SDR] | NDArray[Any], learn: bool = True
    ) -> NDArray[np.float64]:
        """Take one batch for each bottom region, and return scores shaped (steps, regions)."""
        return _native.run_hierarchy(list(self._wiring()), streams, learn)

    def reset(self) -> None:
        """End a sequence in every region."""
        for region in self.regions:
            region.reset()

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        regions = []
        arrays: Arrays = {}
        for i, (region, children, feedback) in enumerate(self._wiring()):
            values, of_region = region._contents()
            regions.append({"values": values, "children": children, "feedback": feedback})
            arrays |= nest(f"region{i}", of_region)
        return {"regions": regions}, arrays

    @classmethod
    def _from_contents(cls, values: dict[str, Any], arrays: Arrays) -> Self:
        _check_size(entry["values"] for entry in values["regions"])
        trees: list[Region | Hierarchy] = []
        for i, entry in enumerate(values["regions"]):
            region = Region._from_contents(entry["values"], unnest(f"region{i}", arrays))
            count = entry["children"]
            if count == 0:
                trees.append(region)
                continue
            tree = cls.__new__(cls)
            tree.top, tree.feedback = region, bool(entry["feedback"])
            tree.children, trees[-count:] = tuple(trees[-count:]), [tree]
        if len(trees) != 1 or not isinstance(trees[0], cls):
            raise ValueError("its regions do not form one tree")
        return trees[0]

    def __reduce__(self) -> tuple[Any, ...]:
        # By attribute, so that regions pickled beside their hierarchy remain its regions.
        return object.__new__, (type(self),), vars(self)


def _check_size(regions: Iterable[dict[str, Any]]) -> None:
    """Refuse stored regions that together claim too many cells and inputs."""
    places = 0
    for region in regions:
        pooler = region["config"]["pooler"]
        inputs, columns = (prod(map(int, pooler[name])) for name in ("input_shape", "column_shape"))
        places += abs(inputs) * (abs(columns) // _COLUMNS_IN_ROW + 1)
        for memory in filter(None, [region["config"]["memory"], region.get("apical")]):
            places += abs(int(memory["columns"]) * int(memory["cells_per_column"]))
            places += abs(int(memory["external_inputs"]))
    if places > _MAX_PLACES:
        raise ValueError(f"a hierarchy has at most {_MAX_PLACES} cells and inputs, got {places}")
