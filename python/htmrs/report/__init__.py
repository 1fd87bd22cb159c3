"""Pictures and self-contained pages that show what a model learned and how it fared."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from htmrs.report.figures import (
        plot_adjacency,
        plot_coincidences,
        plot_hierarchy,
        plot_picture,
        plot_typical,
    )
    from htmrs.report.inspection import inspection_page

__all__ = [
    "inspection_page",
    "plot_adjacency",
    "plot_coincidences",
    "plot_hierarchy",
    "plot_picture",
    "plot_typical",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'htmrs.report' has no attribute {name!r}")
    home = "inspection" if name == "inspection_page" else "figures"
    return getattr(import_module(f"htmrs.report.{home}"), name)
