"""htm.core's `Connections`, as a live view of a memory's or a pooler's synapses."""

from math import prod
from typing import Any

from htmrs import cortical
from htmrs.compat.errors import real, require, translated, unsigned
from htmrs.compat.saving import Saveable
from htmrs.cortical.model import Arrays

Owner = cortical.TemporalMemory | cortical.SpatialPooler

# The core counts a permanence this close to the threshold as connected.
_ROUNDING = 1e-6


class Connections(Saveable):
    """Segments and synapses, for reading. In a pooler, each column is one cell with one segment.

    A synapse's number is made of its segment and its source, so it lasts as long as the synapse.
    """

    __slots__ = ("_cells", "_owner", "_sources", "_threshold")

    @translated
    def __init__(self, numCells: int = 1, connectedThreshold: float = 0.5) -> None:
        cells, threshold = unsigned(numCells), real(connectedThreshold)
        self._show(
            cortical.TemporalMemory(cells, cells_per_column=1, connected_permanence=threshold)
        )

    @staticmethod
    def _of(owner: Owner, holder: object) -> "Connections":
        """The view that `holder` has handed out, if any, so that it stays live through a load."""
        view = getattr(holder, "_view", None) or Connections.__new__(Connections)
        view._show(owner)
        return view

    def _show(self, owner: Owner) -> None:
        settings = owner.settings
        self._owner = owner
        self._threshold: float = settings["connected_permanence"]
        if isinstance(owner, cortical.SpatialPooler):
            self._cells: int = prod(settings["column_shape"])
            self._sources: int = prod(settings["input_shape"])
        else:
            self._cells = settings["columns"] * settings["cells_per_column"]
            self._sources = self._cells + settings["external_inputs"]

    @translated
    def _segment(self, segment: int) -> tuple[int, dict[int, float]]:
        """A segment's cell, and its permanence for each source."""
        if isinstance(self._owner, cortical.TemporalMemory):
            return self._owner.segment(segment)
        inputs, permanences = self._owner.synapses(segment)
        return segment, dict(zip(inputs.active.tolist(), permanences.tolist(), strict=True))

    @translated
    def _synapse(self, synapse: int) -> tuple[int, int, float]:
        """A synapse's segment, source and permanence."""
        segment, source = divmod(unsigned(synapse, 2**64), self._sources)
        permanence = self._owner.permanence(segment, source)
        if permanence is None:
            raise RuntimeError(f"there is no synapse {synapse}")
        return segment, source, permanence

    @property
    def connectedThreshold(self) -> float:
        return self._threshold

    def numCells(self) -> int:
        return self._cells

    def numSegments(self, cell: int | None = None) -> int:
        if cell is not None:
            return len(self.segmentsForCell(cell))
        if isinstance(self._owner, cortical.TemporalMemory):
            return self._owner.segment_count
        return self._cells

    def numSynapses(self, segment: int | None = None) -> int:
        return self._owner.synapse_count if segment is None else len(self._segment(segment)[1])

    def numConnectedSynapses(self, segment: int) -> int:
        return sum(p >= self._threshold - _ROUNDING for p in self._segment(segment)[1].values())

    def segmentsForCell(self, cell: int) -> list[int]:
        require(unsigned(cell) < self._cells, f"there is no cell {cell}")
        if isinstance(self._owner, cortical.TemporalMemory):
            return self._owner.segments(cell)
        return [unsigned(cell)]

    def cellForSegment(self, segment: int) -> int:
        return self._segment(segment)[0]

    def synapsesForSegment(self, segment: int) -> list[int]:
        first = unsigned(segment) * self._sources
        return [first + source for source in self._segment(segment)[1]]

    def segmentForSynapse(self, synapse: int) -> int:
        return self._synapse(synapse)[0]

    def presynapticCellForSynapse(self, synapse: int) -> int:
        return self._synapse(synapse)[1]

    def permanenceForSynapse(self, synapse: int) -> float:
        return self._synapse(synapse)[2]

    def __str__(self) -> str:
        counts = f"{self.numSegments()} segments, {self.numSynapses()} synapses"
        return f"Connections: {self._sources} inputs, {self._cells} cells, {counts}"

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        values, arrays = self._owner._contents()
        return {"owner": self._owner._kind(), "values": values}, arrays

    def _load(self, values: dict[str, Any], arrays: Arrays) -> None:
        is_pooler = values["owner"] == cortical.SpatialPooler._kind()
        kind = cortical.SpatialPooler if is_pooler else cortical.TemporalMemory
        self._show(kind._from_contents(values["values"], arrays))
