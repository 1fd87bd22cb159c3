"""htm.core's `TemporalMemory`."""

from collections.abc import Callable
from enum import Enum, IntEnum
from math import prod
from typing import Any

from htmrs import cortical
from htmrs.compat.connections import Connections
from htmrs.compat.errors import real, require, seeded, translated, unsigned
from htmrs.compat.saving import Saveable, Scoped
from htmrs.compat.sdr import SDR, Dimensions, as_dimensions, bits_of
from htmrs.cortical.model import Arrays, nest, unnest


class ANMode(IntEnum):
    """What `TemporalMemory.anomaly` reports."""

    DISABLED = 0
    RAW = 1
    LIKELIHOOD = 2
    LOGLIKELIHOOD = 3

    __str__ = Enum.__str__


def _setting(name: str) -> Callable[["TemporalMemory"], Any]:
    return lambda self: self._model.settings[name]


class TemporalMemory(Saveable, Scoped):
    """Learns sequences of active columns, and predicts the next ones."""

    __slots__ = (
        "_anomaly",
        "_cell_shape",
        "_check_inputs",
        "_likelihood",
        "_mode",
        "_model",
        "_view",
    )

    @translated
    def __init__(
        self,
        columnDimensions: Dimensions = (2048,),
        cellsPerColumn: int = 32,
        activationThreshold: int = 13,
        initialPermanence: float = 0.21,
        connectedPermanence: float = 0.5,
        minThreshold: int = 10,
        maxNewSynapseCount: int = 20,
        permanenceIncrement: float = 0.1,
        permanenceDecrement: float = 0.1,
        predictedSegmentDecrement: float = 0.0,
        seed: int = 42,
        maxSegmentsPerCell: int = 255,
        maxSynapsesPerSegment: int = 255,
        checkInputs: bool = True,
        externalPredictiveInputs: int = 0,
        anomalyMode: ANMode = ANMode.RAW,
    ) -> None:
        shape = as_dimensions(columnDimensions)
        self._model = cortical.TemporalMemory(
            prod(shape),
            cells_per_column=unsigned(cellsPerColumn),
            activation_threshold=unsigned(activationThreshold),
            initial_permanence=real(initialPermanence),
            connected_permanence=real(connectedPermanence),
            matching_threshold=unsigned(minThreshold),
            sample_size=unsigned(maxNewSynapseCount),
            increment=real(permanenceIncrement),
            decrement=real(permanenceDecrement),
            punishment=real(predictedSegmentDecrement),
            seed=seeded(seed),
            max_segments_per_cell=unsigned(maxSegmentsPerCell),
            max_synapses_per_segment=unsigned(maxSynapsesPerSegment),
            external_inputs=unsigned(externalPredictiveInputs),
        )
        self._view = Connections._of(self._model, self)
        self._cell_shape = (*shape, unsigned(cellsPerColumn))
        self._check_inputs = bool(checkInputs)
        self._mode = ANMode(unsigned(anomalyMode))
        self._likelihood = cortical.AnomalyLikelihood()
        self._anomaly = -1.0

    def compute(
        self,
        activeColumns: SDR,
        learn: bool = True,
        externalPredictiveInputsActive: SDR | None = None,
        externalPredictiveInputsWinners: SDR | None = None,
    ) -> None:
        if externalPredictiveInputsActive is not None:
            self.activateDendrites(
                learn, externalPredictiveInputsActive, externalPredictiveInputsWinners
            )
        self.activateCells(activeColumns, learn)

    @translated
    def activateDendrites(
        self,
        learn: bool = True,
        externalPredictiveInputsActive: SDR | None = None,
        externalPredictiveInputsWinners: SDR | None = None,
    ) -> None:
        """Set the external input. Dendrites are computed whenever they are first needed."""
        active, winners = externalPredictiveInputsActive, externalPredictiveInputsWinners
        if active is not None:
            self._model.set_external(bits_of(active), None if winners is None else bits_of(winners))

    @translated
    def activateCells(self, activeColumns: SDR, learn: bool = True) -> None:
        raw = self._model.step(bits_of(activeColumns), bool(learn))
        self._anomaly = raw if self._mode is ANMode.RAW else self._converted(raw)

    def _converted(self, raw: float) -> float:
        if self._mode is ANMode.DISABLED:
            return 0.5
        likelihood = self._likelihood.step(raw)
        return (
            likelihood if self._mode is ANMode.LIKELIHOOD else cortical.log_likelihood(likelihood)
        )

    def reset(self) -> None:
        self._model.reset()
        self._anomaly = -1.0

    @property
    def anomaly(self) -> float:
        return self._anomaly

    def getActiveCells(self) -> SDR:
        return SDR._of(self._model.active_cells, self._cell_shape)

    def getWinnerCells(self) -> SDR:
        return SDR._of(self._model.winner_cells, self._cell_shape)

    def getPredictiveCells(self) -> SDR:
        return SDR._of(self._model.predicted_cells, self._cell_shape)

    def getActiveSegments(self) -> list[int]:
        return self._model.active_segments

    def getMatchingSegments(self) -> list[int]:
        return self._model.matching_segments

    def cellsToColumns(self, cells: SDR) -> SDR:
        bits, expected = bits_of(cells), self.numberOfCells()
        require(bits.size == expected, f"expected an SDR of {expected} cells, got {bits.size}")
        return SDR._of(bits.coarsen(self.getCellsPerColumn()), self._cell_shape[:-1])

    def columnForCell(self, cell: int) -> int:
        require(unsigned(cell) < self.numberOfCells(), f"there is no cell {cell}")
        return unsigned(cell) // self.getCellsPerColumn()

    def cellsForColumn(self, column: int) -> list[int]:
        require(unsigned(column) < self.numberOfColumns(), f"there is no column {column}")
        first = unsigned(column) * self.getCellsPerColumn()
        return list(range(first, first + self.getCellsPerColumn()))

    @translated
    def createSegment(self, cell: int) -> int:
        return self._model.create_segment(cell)

    def numberOfCells(self) -> int:
        return prod(self._cell_shape)

    def numberOfColumns(self) -> int:
        return prod(self._cell_shape[:-1])

    def getColumnDimensions(self) -> list[int]:
        return list(self._cell_shape[:-1])

    def getCellsPerColumn(self) -> int:
        return self._cell_shape[-1]

    def getCheckInputs(self) -> bool:
        return self._check_inputs

    def getAnomalyMode(self) -> ANMode:
        return self._mode

    getActivationThreshold = _setting("activation_threshold")
    getInitialPermanence = _setting("initial_permanence")
    getConnectedPermanence = _setting("connected_permanence")
    getMinThreshold = _setting("matching_threshold")
    getMaxNewSynapseCount = _setting("sample_size")
    getPermanenceIncrement = _setting("increment")
    getPermanenceDecrement = _setting("decrement")
    getPredictedSegmentDecrement = _setting("punishment")
    getSeed = _setting("seed")
    getMaxSegmentsPerCell = _setting("max_segments_per_cell")
    getMaxSynapsesPerSegment = _setting("max_synapses_per_segment")
    getExternalPredictiveInputs = _setting("external_inputs")
    externalPredictiveInputs = property(getExternalPredictiveInputs)

    @property
    def connections(self) -> Connections:
        return self._view

    def printParameters(self) -> None:
        for name in dir(type(self)):
            if name.startswith("get") and not name.endswith(("Cells", "Segments")):
                print(f"{name[3].lower()}{name[4:]} = {getattr(self, name)()}")

    def __str__(self) -> str:
        return f"{self._model!r}\n{self.connections}"

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        memory, arrays = self._model._contents()
        likelihood, history = self._likelihood._contents()
        values = {
            "memory": memory,
            "likelihood": likelihood,
            "column_dimensions": self.getColumnDimensions(),
            "check_inputs": self._check_inputs,
            "anomaly_mode": self._mode.value,
            "anomaly": self._anomaly,
        }
        return values, arrays | nest("likelihood", history)

    def _load(self, values: dict[str, Any], arrays: Arrays) -> None:
        model = cortical.TemporalMemory._from_contents(values["memory"], arrays)
        history = unnest("likelihood", arrays)
        likelihood = cortical.AnomalyLikelihood._from_contents(values["likelihood"], history)
        shape = as_dimensions(values["column_dimensions"])
        if prod(shape) != model.settings["columns"]:
            raise ValueError("its dimensions do not match its columns")
        reported = ANMode(values["anomaly_mode"]), real(values["anomaly"])
        self._check_inputs = bool(values["check_inputs"])
        self._model, self._view, self._likelihood = model, Connections._of(model, self), likelihood
        self._cell_shape = (*shape, model.settings["cells_per_column"])
        self._mode, self._anomaly = reported
