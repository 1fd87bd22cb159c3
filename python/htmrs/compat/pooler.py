"""htm.core's `SpatialPooler`."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs import cortical
from htmrs.compat.connections import Connections
from htmrs.compat.errors import (
    ArrayError,
    real,
    require,
    seeded,
    translated,
    unsigned,
    unsigned_list,
)
from htmrs.compat.saving import Saveable, Scoped
from htmrs.compat.sdr import SDR, Dimensions, bits_of, check_output
from htmrs.cortical import _native
from htmrs.cortical.model import Arrays

Accessors = tuple[Callable[..., Any], Callable[..., None]]


def _checked(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """The caller's array, which has one entry for each place in `shape`."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected a numpy array, got {type(array).__name__}")
    if array.dtype.itemsize != 4 or array.dtype.kind not in "fiu":
        raise ArrayError(f"expected an array of 32-bit numbers, got {array.dtype}")
    flat = (prod(shape),)
    if array.shape not in (flat, shape):
        raise ArrayError(f"expected an array of shape {flat}, got {array.shape}")
    return array


def _fill(array: NDArray[Any], shape: tuple[int, ...], values: NDArray[Any]) -> None:
    if _checked(array, shape).dtype.kind != "f" and values.dtype.kind == "f":
        raise ArrayError(f"expected an array of float32, got {array.dtype}")
    array.flat[:] = values


def _setting(name: str, convert: Callable[[Any], Any]) -> Accessors:
    def get(self: "SpatialPooler") -> Any:
        return self._model.settings[name]

    @translated
    def put(self: "SpatialPooler", value: Any) -> None:
        self._model.configure(**{name: convert(value)})

    return get, put


def _counter(name: str) -> Accessors:
    def get(self: "SpatialPooler") -> Any:
        return getattr(self._model, name)

    def put(self: "SpatialPooler", value: int) -> None:
        setattr(self._model, name, unsigned(value))

    return get, put


def _statistic(name: Any) -> Accessors:
    def get(self: "SpatialPooler", x: NDArray[np.float32]) -> None:
        _fill(x, self._column_shape, self._model.statistic(name))

    @translated
    def put(self: "SpatialPooler", x: NDArray[np.float32]) -> None:
        self._model.set_statistic(name, _checked(x, self._column_shape).ravel())

    return get, put


class SpatialPooler(Saveable, Scoped):
    """Maps inputs to a few active columns.

    Give `localAreaDensity` or `numActiveColumnsPerInhArea`. With neither, the density is 0.02.
    """

    __slots__ = ("_column_shape", "_columns", "_input_shape", "_model", "_verbosity", "_view")

    @translated
    def __init__(
        self,
        inputDimensions: Dimensions = (32, 32),
        columnDimensions: Dimensions = (64, 64),
        potentialRadius: int = 16,
        potentialPct: float = 0.5,
        globalInhibition: bool = False,
        localAreaDensity: float | None = None,
        numActiveColumnsPerInhArea: int = 0,
        stimulusThreshold: int = 0,
        synPermInactiveDec: float = 0.01,
        synPermActiveInc: float = 0.1,
        synPermConnected: float = 0.1,
        minPctOverlapDutyCycle: float = 0.001,
        dutyCyclePeriod: int = 1000,
        boostStrength: float = 0.0,
        seed: int = 1,
        spVerbosity: int = 0,
        wrapAround: bool = True,
    ) -> None:
        # Programs turn either of the two off with 0 or with -1.
        winners = unsigned(max(numActiveColumnsPerInhArea, 0))
        if localAreaDensity is None:
            localAreaDensity = 0.0 if winners else 0.02
        density = max(real(localAreaDensity), 0.0)
        require(
            bool(density) != bool(winners),
            "exactly one of localAreaDensity and numActiveColumnsPerInhArea must be above 0",
        )
        model = cortical.SpatialPooler(
            unsigned_list(inputDimensions),
            unsigned_list(columnDimensions),
            potential_radius=unsigned(potentialRadius),
            potential_fraction=real(potentialPct),
            global_inhibition=bool(globalInhibition),
            density=density,
            winners=winners or None,
            stimulus_threshold=unsigned(stimulusThreshold),
            decrement=real(synPermInactiveDec),
            increment=real(synPermActiveInc),
            connected_permanence=real(synPermConnected),
            starved_increment=real(synPermConnected) / 10,
            starved_below=real(minPctOverlapDutyCycle),
            duty_period=unsigned(dutyCyclePeriod),
            boost_strength=real(boostStrength),
            seed=seeded(seed),
            wrap_around=bool(wrapAround),
            wrap_spans=False,
        )
        self._adopt(model, spVerbosity)

    def _adopt(self, model: cortical.SpatialPooler, verbosity: int) -> None:
        self._verbosity = unsigned(verbosity)
        self._model, self._view = model, Connections._of(model, self)
        self._input_shape = tuple(model.settings["input_shape"])
        self._column_shape = tuple(model.settings["column_shape"])
        self._columns: int = prod(self._column_shape)

    @translated
    def compute(self, input: SDR, learn: bool, output: SDR) -> NDArray[np.uint16]:
        """Fill `output` with the active columns, and return each column's overlap.

        Both SDRs take the pooler's dimensions.
        """
        check_output(output, self._columns)
        model = self._model
        with model._turn:
            columns = _native.SpatialPooler.step(model, bits_of(input), bool(learn))
            input._shape, output._shape = self._input_shape, self._column_shape
            output._assign(columns)
            return model.overlaps

    getPotentialRadius, setPotentialRadius = _setting("potential_radius", unsigned)
    getPotentialPct, setPotentialPct = _setting("potential_fraction", real)
    getGlobalInhibition, setGlobalInhibition = _setting("global_inhibition", bool)
    getStimulusThreshold, setStimulusThreshold = _setting("stimulus_threshold", unsigned)
    getDutyCyclePeriod, setDutyCyclePeriod = _setting("duty_period", unsigned)
    getBoostStrength, setBoostStrength = _setting("boost_strength", real)
    getWrapAround, setWrapAround = _setting("wrap_around", bool)
    getUpdatePeriod, setUpdatePeriod = _setting("update_period", unsigned)
    getSynPermActiveInc, setSynPermActiveInc = _setting("increment", real)
    getSynPermInactiveDec, setSynPermInactiveDec = _setting("decrement", real)
    getSynPermBelowStimulusInc, setSynPermBelowStimulusInc = _setting("starved_increment", real)
    getMinPctOverlapDutyCycles, setMinPctOverlapDutyCycles = _setting("starved_below", real)
    getSynPermConnected = _setting("connected_permanence", real)[0]
    getLocalAreaDensity = _setting("density", real)[0]

    getInhibitionRadius, setInhibitionRadius = _counter("inhibition_radius")
    getIterationNum, setIterationNum = _counter("steps")
    getIterationLearnNum, setIterationLearnNum = _counter("learning_steps")

    getBoostFactors, setBoostFactors = _statistic("boost")
    getOverlapDutyCycles, setOverlapDutyCycles = _statistic("overlap_duty")
    getActiveDutyCycles, setActiveDutyCycles = _statistic("active_duty")
    getMinOverlapDutyCycles, setMinOverlapDutyCycles = _statistic("min_overlap_duty")

    @translated
    def setLocalAreaDensity(self, value: float) -> None:
        self._model.configure(density=real(value), winners=None)

    def getNumActiveColumnsPerInhArea(self) -> int:
        return self._model.settings["winners"] or 0

    @translated
    def setNumActiveColumnsPerInhArea(self, value: int) -> None:
        self._model.configure(density=0.0, winners=unsigned(value))

    def getSpVerbosity(self) -> int:
        return self._verbosity

    def setSpVerbosity(self, value: int) -> None:
        self._verbosity = unsigned(value)

    def getInputDimensions(self) -> list[int]:
        return list(self._input_shape)

    def getColumnDimensions(self) -> list[int]:
        return list(self._column_shape)

    def getNumInputs(self) -> int:
        return int(prod(self._input_shape))

    def getNumColumns(self) -> int:
        return self._columns

    def getSynPermMax(self) -> float:
        return 1.0

    def getBoostedOverlaps(self) -> NDArray[np.float32]:
        return self._model.statistic("score")

    def getConnectedCounts(self, x: NDArray[np.uint32]) -> None:
        _fill(x, self._column_shape, self._model.connected_counts)

    def _permanences(self, column: int) -> NDArray[np.float32]:
        inputs, permanences = self._model.synapses(column)
        dense = np.zeros(inputs.size, np.float32)
        dense[inputs.active] = permanences
        return dense

    @translated
    def getPotential(self, column: int, x: NDArray[np.uint32]) -> None:
        _fill(x, self._input_shape, self._model.synapses(column)[0].dense)

    @translated
    def setPotential(self, column: int, x: NDArray[np.uint32]) -> None:
        """Synapses that remain keep their permanence, and new ones start at zero."""
        inputs = cortical.SDR.from_dense(_checked(x, self._input_shape))
        self._model.set_synapses(column, inputs, self._permanences(column)[inputs.active])

    @translated
    def getPermanence(
        self, column: int, x: NDArray[np.float32], threshold: float = 0.0
    ) -> list[float]:
        permanences = self._permanences(column)
        permanences *= permanences >= real(threshold)
        _fill(x, self._input_shape, permanences)
        values: list[float] = permanences.tolist()
        return values

    @translated
    def setPermanence(self, column: int, x: NDArray[np.float32]) -> None:
        """Entries outside the column's potential pool are ignored."""
        inputs, _ = self._model.synapses(column)
        permanences = _checked(x, self._input_shape).ravel()[inputs.active]
        self._model.set_synapses(column, inputs, permanences)

    @property
    def connections(self) -> Connections:
        return self._view

    def __str__(self) -> str:
        return f"{self._model!r}\n{self.connections}"

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        values, arrays = self._model._contents()
        return {"pooler": values, "verbosity": self._verbosity}, arrays

    def _load(self, values: dict[str, Any], arrays: Arrays) -> None:
        model = cortical.SpatialPooler._from_contents(values["pooler"], arrays)
        self._adopt(model, values["verbosity"])
