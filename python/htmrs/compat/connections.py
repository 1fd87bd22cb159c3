"""htm.core's `Connections`: written by hand, or a live view of a memory's or a pooler's."""

from collections.abc import Iterable
from math import prod
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from htmrs import cortical
from htmrs._utils.files import StrPath
from htmrs.compat.errors import out_of_scope, real, require, translated, unsigned
from htmrs.compat.random import Random
from htmrs.compat.saving import Saveable, Scoped
from htmrs.compat.sdr import SDR, bits_of
from htmrs.cortical.model import Arrays

Owner = cortical.Connections | cortical.TemporalMemory | cortical.SpatialPooler
Counts = NDArray[np.uint16]

_OWNERS: dict[str, type[Owner]] = {kind._kind(): kind for kind in get_args(Owner)}
# The core's limit, which is all that bounds the sources of connections written by hand.
_MAX_SOURCES = 1 << 25
# The core counts a permanence this close to the threshold as connected.
_ROUNDING = 1e-6


class Connections(Saveable, Scoped):
    """Segments and synapses. In a pooler, each column is one cell with one segment.

    A synapse's number is made of its segment and its source, so it lasts as long as the synapse.
    """

    __slots__ = ("_cells", "_owner", "_sources", "_threshold")

    @translated
    def __init__(
        self, numCells: int = 1, connectedThreshold: float = 0.5, timeseries: bool = False
    ) -> None:
        require(not timeseries, out_of_scope("timeseries=True"))
        self._show(cortical.Connections(unsigned(numCells), real(connectedThreshold)))

    @staticmethod
    def _of(owner: Owner, holder: object) -> "Connections":
        """The view that `holder` has handed out, if any, so that it stays live through a load."""
        view = getattr(holder, "_view", None) or Connections.__new__(Connections)
        view._show(owner)
        return view

    def _show(self, owner: Owner) -> None:
        settings = owner.settings
        self._owner = owner
        self._threshold: float = settings["connected_permanence"] - _ROUNDING
        if isinstance(owner, cortical.SpatialPooler):
            self._cells: int = prod(settings["column_shape"])
            self._sources: int = prod(settings["input_shape"])
        elif isinstance(owner, cortical.Connections):
            self._cells, self._sources = settings["cells"], _MAX_SOURCES
        else:
            self._cells = settings["columns"] * settings["cells_per_column"]
            self._sources = self._cells + settings["external_inputs"]

    def _segmented(self) -> cortical.Connections | cortical.TemporalMemory:
        if isinstance(self._owner, cortical.SpatialPooler):
            raise RuntimeError(out_of_scope("this call on a pooler's connections"))
        return self._owner

    def _writable(self) -> cortical.Connections:
        if not isinstance(self._owner, cortical.Connections):
            raise RuntimeError(out_of_scope("changing a memory's or a pooler's connections"))
        return self._owner

    @translated
    def _segment(self, segment: int) -> tuple[int, dict[int, float]]:
        """A segment's cell, and its permanence for each source."""
        if not isinstance(self._owner, cortical.SpatialPooler):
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
        if not isinstance(self._owner, cortical.SpatialPooler):
            return self._owner.segment_count
        return self._cells

    def numSynapses(self, segment: int | None = None) -> int:
        return self._owner.synapse_count if segment is None else len(self._segment(segment)[1])

    def numConnectedSynapses(self, segment: int) -> int:
        return sum(p >= self._threshold for p in self._segment(segment)[1].values())

    def segmentsForCell(self, cell: int) -> list[int]:
        require(unsigned(cell) < self._cells, f"there is no cell {cell}")
        if not isinstance(self._owner, cortical.SpatialPooler):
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

    def segmentFlatListLength(self) -> int:
        if isinstance(self._owner, cortical.SpatialPooler):
            return self._cells
        return self._owner.segment_bound

    def getSegment(self, cell: int, idx: int) -> int:
        segments = self.segmentsForCell(cell)
        require(unsigned(idx) < len(segments), f"cell {cell} has only {len(segments)} segments")
        return segments[idx]

    def idxOnCellForSegment(self, segment: int) -> int:
        return self.segmentsForCell(self.cellForSegment(segment)).index(segment)

    def presynapticCellsForSegment(self, segment: int) -> list[int]:
        return list(self._segment(segment)[1])

    def synapsesForPresynapticCell(self, presynapticCell: int) -> list[int]:
        owner, source = self._owner, unsigned(presynapticCell)
        if isinstance(owner, cortical.SpatialPooler):
            segments = [c for c in range(self._cells) if owner.permanence(c, source) is not None]
        else:
            segments = owner.segments_from(source)
        return [segment * self._sources + source for segment in segments]

    def computeActivity(self, sdr: SDR, learn: bool, /) -> Counts:
        """For each segment number, its connected synapses from the active sources."""
        return self._segmented().activity(bits_of(sdr))[0]

    def computeActivityFull(self, sdr: SDR, learn: bool, /) -> tuple[Counts, Counts]:
        """`computeActivity`, and the same for synapses that are connected or not."""
        return self._segmented().activity(bits_of(sdr))

    @translated
    def createSegment(self, cell: int, maxSegmentsPerCell: int = 0) -> int:
        return self._writable().create_segment(cell, maxSegmentsPerCell)

    @translated
    def destroySegment(self, segment: int) -> None:
        self._writable().destroy_segment(segment)

    @translated
    def createSynapse(self, segment: int, presynaticCell: int, permanence: float) -> int:
        """Programs give the source by that misspelt name. Of two permanences, the higher stays."""
        model, source = self._writable(), unsigned(presynaticCell)
        higher = max(real(permanence), model.permanence(segment, source) or 0)
        model.set_permanence(segment, source, higher)
        return unsigned(segment) * self._sources + source

    def destroySynapse(self, synapse: int) -> None:
        self._writable().destroy_synapse(*self._synapse(synapse)[:2])

    @translated
    def updateSynapsePermanence(self, synapse: int, permanence: float) -> None:
        self._writable().set_permanence(*self._synapse(synapse)[:2], permanence)

    @translated
    def growSynapses(
        self,
        segment: int,
        growthCandidates: Iterable[int],
        initialPermanence: float,
        rng: Random,
        maxNew: int = 0,
        maxSynapsesPerSegment: int = 0,
    ) -> None:
        if not isinstance(rng, Random):
            raise TypeError(f"expected a Random, got {type(rng).__name__}")
        limits = maxNew or None, maxSynapsesPerSegment or None
        self._writable().grow(
            segment, growthCandidates, initialPermanence, *limits, rng._draw_seed()
        )

    @translated
    def adaptSegment(
        self,
        segment: int,
        inputs: SDR,
        increment: float,
        decrement: float,
        pruneZeroSynapses: bool = False,
        segmentThreshold: int = 0,
    ) -> None:
        model, least = self._writable(), unsigned(segmentThreshold)
        model.adapt(segment, bits_of(inputs), increment, decrement, bool(pruneZeroSynapses))
        if pruneZeroSynapses and least and self.numSynapses(segment) < least:
            model.destroy_segment(segment)

    def save(self, path: StrPath | None = None) -> Any:
        """Return bytes for `load` or, given a path, write a model file."""
        return self.writeToString().encode() if path is None else super().save(path)

    @classmethod
    def load(cls, data: bytes) -> Self:
        loaded = cls.__new__(cls)
        loaded.loadFromString(data)
        return loaded

    def __str__(self) -> str:
        counts = f"{self.numSegments()} segments, {self.numSynapses()} synapses"
        inputs = (
            "" if isinstance(self._owner, cortical.Connections) else f"{self._sources} inputs, "
        )
        return f"Connections: {inputs}{self._cells} cells, {counts}"

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        values, arrays = self._owner._contents()
        return {"owner": self._owner._kind(), "values": values}, arrays

    def _load(self, values: dict[str, Any], arrays: Arrays) -> None:
        self._show(_OWNERS[values["owner"]]._from_contents(values["values"], arrays))
