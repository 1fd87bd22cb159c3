"""What a network's levels learned, as arrays, and the signs that it went badly."""

import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs.networks.image.design import Design
from htmrs.networks.level import Pair, Sweep, coarsened


@dataclass(frozen=True)
class NodeAnatomy:
    """One node. It has no coincidences if it never saw any ink.

    Attributes:
        coincidences: At the bottom, patches (k, height, width) of mean 0 and length about 1.
            Above, the group of each child (k, height, width), with -1 for a blank child.
        groups: The temporal group of each coincidence.
        adjacency: [i, j] counts how often coincidence j followed coincidence i.
        max_distance: The spacing at which coincidences were learned.
        table_full: Whether learning stopped for lack of room, with patterns left over.
    """

    coincidences: NDArray[np.float32] | NDArray[np.intp]
    groups: NDArray[np.uint32]
    adjacency: NDArray[np.float32]
    max_distance: float
    table_full: bool

    @property
    def group_sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.groups)

    @property
    def group_usage(self) -> NDArray[np.float64]:
        """Each group's share of all transitions."""
        counts = np.bincount(self.groups, self.adjacency.sum(axis=0) + self.adjacency.sum(axis=1))
        return np.asarray(counts / max(counts.sum(), 1), np.float64)

    @property
    def stability(self) -> float:
        """The share of changes of coincidence that stay within a group."""
        changes = self.adjacency - np.diag(np.diag(self.adjacency))
        within = changes[self.groups[:, None] == self.groups].sum()
        return float(within / changes.sum()) if changes.any() else 0.0


@dataclass(frozen=True)
class LevelAnatomy:
    """One level: `grid` places, with one shared node or a node each, pooled into `cells`."""

    field: Pair
    stride: Pair
    pool: Pair
    grid: Pair
    cells: Pair
    nodes: list[NodeAnatomy]

    @property
    def coincidences(self) -> int:
        """The most coincidences in a node."""
        return max(len(node.groups) for node in self.nodes)

    @property
    def groups(self) -> int:
        """The most groups in a node."""
        return max(len(node.group_sizes) for node in self.nodes)

    @property
    def max_distance(self) -> float:
        """The largest among the nodes."""
        return max(node.max_distance for node in self.nodes)

    def warnings(self) -> list[str]:
        """Signs of a poor level, in plain words."""
        sizes = np.concatenate([node.group_sizes for node in self.nodes])
        usage = np.concatenate([node.group_usage for node in self.nodes])
        found = []
        if (single := int(np.sum(sizes == 1))) > len(sizes) / 4:
            found.append(
                f"{single} of {len(sizes)} groups hold a single coincidence, so they give no "
                "tolerance to movement. Ask for fewer groups, or use longer sweeps."
            )
        if full := sum(node.table_full for node in self.nodes):
            found.append(
                f"The coincidence table is full in {full} of {len(self.nodes)} nodes, so later "
                "patterns were never learned. Raise max_coincidences or max_distance."
            )
        if unused := int(np.sum(usage < 1e-4)):
            found.append(
                f"{unused} of {len(sizes)} groups are unused: they were almost never active while "
                "the pictures moved. Ask for fewer groups, or add sweeps or pictures."
            )
        if self.coincidences < 4:
            found.append(
                f"No node has more than {self.coincidences} coincidences, too few to tell shapes "
                "apart. Lower max_distance or raise max_coincidences."
            )
        return found

    def __repr__(self) -> str:
        names = ("field", "stride", "pool", "grid", "cells", "coincidences", "groups")
        shown = ", ".join(f"{name}={getattr(self, name)}" for name in names)
        return (
            f"LevelAnatomy({shown}, max_distance={self.max_distance:.3g}, nodes={len(self.nodes)})"
        )


def describe_levels(hierarchy: _core.Hierarchy) -> list[LevelAnatomy]:
    text, arrays = hierarchy.store()
    settings = json.loads(text)

    def node(name: str, field: Pair, at_bottom: bool) -> NodeAnatomy:
        groups = arrays[f"{name}.groups"]
        values = len(arrays[f"{name}.coincidences"]) // max(1, len(groups) * field[0] * field[1])
        patterns = arrays[f"{name}.coincidences"].reshape(len(groups), *field, max(1, values))
        return NodeAnatomy(
            patterns[..., 0] if at_bottom else patterns.argmax(axis=-1) - 1,
            groups,
            arrays[f"{name}.adjacency"].reshape(len(groups), len(groups)),
            settings[f"{name}.max_distance"],
            settings[f"{name}.table_full"],
        )

    levels, below = [], tuple(settings["retina"]["shape"])
    for index in range(settings["levels"]):
        layout = settings[f"level{index}.layout"]
        field, stride, pool = (tuple(layout[name]) for name in ("field", "stride", "pool"))
        grid = coarsened(below, stride)
        below = coarsened(grid, pool)
        count = 1 if layout["shared"] else grid[0] * grid[1]
        nodes = [node(f"level{index}.node{number}", field, index == 0) for number in range(count)]
        levels.append(LevelAnatomy(field, stride, pool, grid, below, nodes))
    return levels


def settings_in_force(design: Design, levels: list[LevelAnatomy]) -> dict[str, str]:
    """What each setting came to, "auto" or not, in words for people."""

    def size(pair: Pair) -> str:
        return f"{pair[0]} x {pair[1]}"

    def motion(sweeps: tuple[Sweep, ...]) -> str:
        return "; ".join(map(str, sweeps)) or "none"

    settings = {
        "retina": size(design.retina),
        "centred": "yes" if design.centred else "no",
        "paper": "yes" if design.tones is None else "no",
    }
    for number, (level, sweeps) in enumerate(zip(levels, design.level_sweeps, strict=True), 1):
        described = {
            "field": size(level.field),
            "stride": size(level.stride),
            "pool": size(level.pool),
        }
        described["max_distance"] = f"{level.max_distance:.3g}"
        described |= {"coincidences": str(level.coincidences), "groups": str(level.groups)}
        settings |= {f"level {number} {name}": value for name, value in described.items()}
        settings[f"level {number} sweeps"] = motion(sweeps)
    return settings | {
        "top node sweeps": motion(design.top_sweeps),
        "landmarks": str(design.landmarks),
        "sharpness": f"{design.sharpness:g}",
        "ridge": f"{design.ridge:g}",
    }
