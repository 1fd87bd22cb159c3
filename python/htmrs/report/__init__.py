"""Pictures and self-contained pages that show what a model learned and how it fared."""

from typing import TYPE_CHECKING

from htmrs import _lazy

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


_HOMES = dict.fromkeys(__all__, "figures") | {"inspection_page": "inspection"}
__getattr__ = _lazy.loader(__name__, _HOMES)
