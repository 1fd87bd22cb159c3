"""The temporal memory."""

from typing import Self, TypedDict, Unpack

from htmrs.cortical import _native
from htmrs.cortical.model import Model


class MemorySettings(TypedDict, total=False):
    """The temporal memory's settings. docs/cortical.md gives their meanings and defaults."""

    cells_per_column: int
    external_inputs: int
    recurrent: bool
    keep_winners: bool
    activation_threshold: int
    matching_threshold: int
    sample_size: int
    initial_permanence: float
    connected_permanence: float
    increment: float
    decrement: float
    punishment: float
    max_segments_per_cell: int
    max_synapses_per_segment: int
    seed: int


class TemporalMemory(Model, _native.TemporalMemory):
    """Learns sequences of active columns, and predicts the next ones.

    A column's cells stand for the contexts in which it occurs. Cell `i` is in column
    `i // cells_per_column`.

    `step` takes an SDR of `columns` bits, and returns the share of its active bits, from 0 to 1,
    that was not predicted. `run` returns those of many steps, shaped (steps,).

    Examples:
        >>> from htmrs.cortical import SDR, TemporalMemory
        >>> memory = TemporalMemory(100)
        >>> sequence = [SDR(100, range(start, start + 20)) for start in (0, 20, 40)]
        >>> for _ in range(10):
        ...     memory.reset()
        ...     anomalies = memory.run(sequence)
        >>> anomalies.tolist()
        [1.0, 0.0, 0.0]
    """

    def __new__(cls, columns: int = 2048, **settings: Unpack[MemorySettings]) -> Self:
        return cls._create({"columns": columns, **settings})
