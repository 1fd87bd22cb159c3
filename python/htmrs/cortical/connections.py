"""Segments and synapses, written by hand."""

from typing import Self

from htmrs.cortical import _native
from htmrs.cortical.model import Model


class Connections(Model, _native.Connections):
    """Cells, their segments and those segments' synapses, for a learning rule of your own.

    Segments are numbered from zero. A synapse is named by its segment and its source, which is any
    number below 2^25. Permanences stay from 0 to 1.

    Examples:
        >>> from htmrs.cortical import SDR, Connections
        >>> connections = Connections(cells=10)
        >>> segment = connections.create_segment(3)
        >>> connections.grow(segment, [1, 2], permanence=0.45)
        >>> connections.adapt(segment, SDR(10, [1]), increment=0.1, decrement=0.1)
        >>> connected, potential = connections.activity(SDR(10, [1, 2]))
        >>> connected.tolist(), potential.tolist()
        ([1], [2])
    """

    def __new__(cls, cells: int, connected_permanence: float = 0.5) -> Self:
        return cls._create({"cells": cells, "connected_permanence": connected_permanence})
