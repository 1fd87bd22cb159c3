"""The spatial pooler."""

import threading
from collections.abc import Iterable
from typing import Any, Self, TypedDict, Unpack

from numpy.typing import NDArray

from htmrs.cortical import _native
from htmrs.cortical.model import Arrays, Model, Shape, as_shape, to_json


class PoolerSettings(TypedDict, total=False):
    """The spatial pooler's settings. docs/cortical.md gives their meanings and defaults."""

    potential_radius: int | None
    potential_fraction: float
    wrap_around: bool
    global_inhibition: bool
    shuffle_ties: bool
    wrap_spans: bool
    density: float
    winners: int | None
    stimulus_threshold: int
    connected_permanence: float
    increment: float
    decrement: float
    boost_strength: float
    duty_period: int
    starved_below: float
    starved_increment: float
    update_period: int
    persistence: float
    seed: int


def pooler_config(inputs: Shape, columns: Shape, settings: PoolerSettings) -> dict[str, object]:
    return {"input_shape": as_shape(inputs), "column_shape": as_shape(columns), **settings}


class SpatialPooler(Model, _native.SpatialPooler):
    """Maps inputs to a few active columns, so that similar inputs share columns.

    Each shape is a size or, for topology, one length for each axis. SDRs are flat, row by row.
    Threads that call `step` or `run` at once take turns.

    Examples:
        >>> from htmrs.cortical import SDR, SpatialPooler
        >>> pooler = SpatialPooler(100, 256, winners=10)
        >>> columns = pooler.step(SDR(100, range(20)))
        >>> columns.size, columns.count
        (256, 10)
    """

    # A slot, which copies and pickles leave out.
    __slots__ = ("_turn",)
    _turn: threading.RLock

    def __new__(
        cls, input_shape: Shape, column_shape: Shape = 2048, **settings: Unpack[PoolerSettings]
    ) -> Self:
        return cls._create(pooler_config(input_shape, column_shape, settings))

    @classmethod
    def _create(cls, settings: object, arrays: Arrays | None = None) -> Self:
        pooler = super()._create(settings, arrays)
        pooler._turn = threading.RLock()
        return pooler

    def step(self, input: _native.SDR, learn: bool = True) -> _native.SDR:
        """The columns that `input` activates: an SDR with a bit for each column."""
        with self._turn:
            return _native.SpatialPooler.step(self, input, learn)

    def run(
        self, inputs: Iterable[_native.SDR] | NDArray[Any], learn: bool = True
    ) -> list[_native.SDR]:
        """`step` for each input: SDRs, or rows of an array (steps, bits). Returns an SDR each."""
        with self._turn:
            return _native.SpatialPooler.run(self, inputs, learn)

    def configure(self, **changes: Unpack[PoolerSettings]) -> None:
        """Change settings other than `connected_permanence`. Synapses stay as they are."""
        self._configure(to_json({**self.settings, **changes}))
