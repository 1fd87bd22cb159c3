"""The page that `htmrs inspect` writes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from numpy.typing import ArrayLike

from htmrs._utils.progress import Progress, quietly
from htmrs.networks.image.anatomy import LevelAnatomy, settings_in_force
from htmrs.networks.image.network import Network
from htmrs.report import figures
from htmrs.report.page import render

# A limit on the page's size.
MAX_PICTURES = 200


def inspection_page(
    network: Network,
    pictures: Sequence[ArrayLike] = (),
    names: Sequence[str] | None = None,
    *,
    title: str = "the model",
    progress: Progress = quietly,
) -> str:
    """One self-contained HTML page on what `network` learned and what it makes of `pictures`."""
    check_count(len(pictures))
    names = [f"Picture {n + 1}" for n in range(len(pictures))] if names is None else names
    levels, classes = network.levels_, getattr(network, "classes_", [])
    return render(
        "inspection.html",
        name=title,
        classes=list(classes),
        warnings=warnings_about(network),
        hierarchy=figures.plot_hierarchy(network),
        settings=settings_in_force(network.design_, levels).items(),
        typical=figures.plot_typical(network) if len(classes) and levels else None,
        levels=[_level(network, index, level) for index, level in enumerate(levels)],
        # A generator, so that each figure is freed once it is on the page.
        pictures=len(pictures)
        and _pictures(network, progress(list(zip(pictures, names, strict=True)), "Drawing")),
    )


def check_count(pictures: int) -> None:
    if pictures > MAX_PICTURES:
        raise ValueError(f"a page shows at most {MAX_PICTURES} pictures, got {pictures}")


def warnings_about(network: Network) -> list[str]:
    """Signs of a poor model, in plain words."""
    levels = enumerate(network.levels_, 1)
    return [
        f"Level {number}: {warning}" for number, level in levels for warning in level.warnings()
    ]


def _level(network: Network, index: int, level: LevelAnatomy) -> dict[str, Any]:
    places = f"{level.grid[0]} x {level.grid[1]} places"
    serving = f"One node serves all {places}. It"
    if len(level.nodes) > 1:
        serving = f"Each of {places} has its own node. The one that learned most"
    node = figures.chosen_node(network, index, None)
    return {
        "summary": f"{serving} has {len(node.groups)} coincidences in {len(node.group_sizes)} "
        "groups. When a moving picture changes its coincidence, the group stays the same "
        f"{node.stability:.0%} of the time.",
        "caption": "Each row is a group: patterns that turn into each other as pictures move."
        + " A colour is a child's group, and white is a blank child." * (index > 0),
        "coincidences": figures.plot_coincidences(network, index),
        "adjacency": figures.plot_adjacency(network, index),
    }


def _pictures(network: Network, named: Iterable[tuple[ArrayLike, str]]) -> Iterator[dict[str, Any]]:
    for picture, name in named:
        drawn = {"name": name, "figure": figures.plot_picture(network, picture)}
        yield network.assess([picture]).records()[0] | drawn
