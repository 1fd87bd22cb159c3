"""Plots of a trained network, as matplotlib figures."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike, NDArray

from htmrs._utils import checks
from htmrs.networks.image.anatomy import NodeAnatomy
from htmrs.networks.image.network import Network
from htmrs.report.drawing import ACCENT, INK, MUTED
from htmrs.report.page import literal, new_figure

# Limits on what one figure shows.
_MOST_GROUPS, _MOST_MEMBERS, _MOST_CLASSES = 32, 16, 24


def plot_hierarchy(network: Network) -> Figure:
    """The retina, each level and the top node, with their sizes."""
    levels = network.levels_
    stages = [("Retina", network.design_.retina, "pixels")]
    for number, level in enumerate(levels, 1):
        learned = f"cells\n{level.coincidences} coincidences\n{level.groups} groups"
        stages.append((f"Level {number}", level.cells, learned))
    if hasattr(network, "classes_"):
        stages.append(("Top node", (1, 1), f"node\n{len(network.classes_)} classes"))

    figure = new_figure(min(2.3 * len(stages), 12), 2.9)
    for index, (title, (rows, columns), detail) in enumerate(stages):
        axes = figure.add_subplot(1, len(stages), index + 1)
        axes.pcolormesh(np.zeros((rows, columns)), cmap="Greys", edgecolors=MUTED, linewidth=0.3)
        if index < len(levels):
            field = levels[index].field
            corner = ((columns - field[1]) // 2, (rows - field[0]) // 2)
            axes.add_patch(Rectangle(corner, field[1], field[0], color=ACCENT, alpha=0.6))
            detail += f"\nin blue: one field of {field[0]} x {field[1]}"
        axes.set(
            xticks=[],
            yticks=[],
            box_aspect=stages[0][1][0] / stages[0][1][1],
            title=title,
            xlabel=f"{rows} x {columns} {detail}",
        )
    return figure


def plot_coincidences(network: Network, level: int = 0, node: int | None = None) -> Figure:
    """A node's coincidences, a row for each group, the most frequent first.

    Above the bottom, a coincidence is drawn as its children's groups, a colour each, with white
    for a blank child. `node` defaults to the one that learned most.
    """
    anatomy = chosen_node(network, level, node)
    height, width = anatomy.coincidences.shape[1:]
    frequency = anatomy.adjacency.sum(axis=1)
    groups = np.argsort(-anatomy.group_usage, kind="stable")[:_MOST_GROUPS]
    rows, columns = max(1, len(groups)), min(anatomy.group_sizes.max(initial=1), _MOST_MEMBERS)
    sheet = np.full((rows, height + 1, columns, width + 1, 3), 0.88)
    for row, group in enumerate(groups):
        members = np.flatnonzero(anatomy.groups == group)
        for column, member in enumerate(members[np.argsort(-frequency[members])][:columns]):
            sheet[row, :height, column, :width] = _colours(anatomy.coincidences[member])

    figure = new_figure(4.6, max(4.6, 0.2 * rows))
    axes = figure.subplots()
    axes.imshow(sheet.reshape(rows * (height + 1), -1, 3), interpolation="nearest")
    axes.set_yticks(
        np.arange(len(groups)) * (height + 1) + (height - 1) / 2, list(map(str, groups))
    )
    axes.set(xticks=[], ylabel="group", title="Coincidences by group", frame_on=False)
    return figure


def plot_adjacency(network: Network, level: int = 0, node: int | None = None) -> Figure:
    """A node's time-adjacency matrix, ordered by group, with each row scaled to sum to 1."""
    anatomy = chosen_node(network, level, node)
    order = np.argsort(anatomy.groups, kind="stable")
    matrix = anatomy.adjacency[np.ix_(order, order)] if len(order) else np.zeros((1, 1))
    figure = new_figure(4.6, 4.6)
    axes = figure.subplots()
    axes.imshow(
        matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1),
        cmap="Greys",
        norm=PowerNorm(0.4, 0, 0.5),
    )
    sizes = anatomy.group_sizes
    for start, size in zip(np.cumsum(sizes) - sizes - 0.5, sizes, strict=True):
        axes.add_patch(
            Rectangle((start, start), size, size, fill=False, color=ACCENT, linewidth=0.9)
        )
    axes.set(title="Time adjacency", xlabel="next coincidence", ylabel="coincidence")
    return figure


def plot_typical(network: Network) -> Figure:
    """The typical picture of each class, for the first two dozen classes that have one."""
    labels = network._fitted().drawable[:_MOST_CLASSES]
    rows, columns = -(-len(labels) // 6), min(len(labels), 6)
    figure = new_figure(1.8 * columns, 1.8 * rows)
    for index, label in enumerate(labels):
        _show(figure.add_subplot(rows, columns, index + 1), network.typical(label), literal(label))
    return figure


def plot_picture(network: Network, picture: ArrayLike) -> Figure:
    """One picture, its beliefs, the regions that decided it, its reconstruction and its classes."""
    batch = np.asarray(picture)[None]
    probabilities, votes = network.predict_proba(batch)[0], network.explain(batch)[0]
    grey = batch[0].mean(axis=-1) if batch.ndim == 4 else batch[0].reshape(votes.shape)
    limits = {"vmin": float(grey.min()), "vmax": float(grey.max())}
    if limits["vmin"] == limits["vmax"]:
        limits = {"vmin": 0.0, "vmax": 255.0 if limits["vmax"] > 1 else 1.0}

    figure = new_figure(11.5, 2.3)
    given, beliefs, regions, believed, classes = figure.subplots(1, 5)
    _show(given, grey, "Picture", **limits)
    level = network.levels_[-1]
    cells = np.square(np.asarray(network.transform(batch))).reshape(*level.cells, -1)
    strength = np.sqrt(cells.sum(axis=-1, keepdims=True) / max(cells.sum(axis=-1).max(), 1e-9))
    _show(
        beliefs,
        np.clip(1 - strength * (1 - _group_colours(cells.argmax(axis=-1))), 0, 1),
        "Strongest group",
    )
    _show(regions, grey, "Deciding regions", **limits)
    reach = max(float(np.abs(votes).max()), 1e-9)
    regions.imshow(
        votes, cmap="bwr", vmin=-reach, vmax=reach, alpha=0.75 * np.sqrt(np.abs(votes) / reach)
    )
    _show(believed, network.reconstruct(batch)[0], "Reconstruction", **limits)

    best = np.argsort(-probabilities, kind="stable")[:5][::-1]
    classes.barh(range(len(best)), probabilities[best], color=ACCENT)
    classes.set_yticks(range(len(best)), [literal(label) for label in network.classes_[best]])
    classes.set(xlim=(0, 1), xticks=[0, 0.5, 1])
    classes.set_title("Probability", fontsize=11, color=INK)
    classes.spines[["top", "right"]].set_visible(False)
    return figure


def chosen_node(network: Network, level: int, node: int | None) -> NodeAnatomy:
    levels = network.levels_
    nodes = levels[checks.whole(level, "level", 0, len(levels) - 1)].nodes
    if node is None:
        return max(nodes, key=lambda candidate: len(candidate.groups))
    return nodes[checks.whole(node, "node", 0, len(nodes) - 1)]


def _show(axes: Axes, picture: NDArray[Any], title: str, **limits: Any) -> None:
    axes.imshow(picture, cmap="gray", **limits)
    axes.set(xticks=[], yticks=[])
    axes.set_title(title, fontsize=11, color=INK)
    axes.spines[:].set_color(MUTED)


def _colours(coincidence: NDArray[Any]) -> NDArray[Any]:
    if coincidence.dtype.kind == "f":
        ink = (coincidence - coincidence.min()) / max(np.ptp(coincidence), 0.2)
        return np.repeat(1 - ink[..., None], 3, axis=-1)
    return np.where(coincidence[..., None] < 0, 1.0, _group_colours(coincidence))


def _group_colours(groups: NDArray[Any]) -> NDArray[Any]:
    palette = np.concatenate(
        [
            colormaps[name](range(size))[:, :3]
            for name, size in (("tab10", 10), ("Dark2", 8), ("tab20b", 20))
        ]
    )
    return np.asarray(palette[groups % len(palette)])
