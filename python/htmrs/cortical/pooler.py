"""The spatial pooler."""

from typing import Self, TypedDict, Unpack

from htmrs.cortical import _native
from htmrs.cortical.model import Model, Shape, as_shape, to_json


class PoolerSettings(TypedDict, total=False):
    """The spatial pooler's settings. docs/cortical.md gives their meanings and defaults."""

    potential_radius: int | None
    potential_fraction: float
    wrap_around: bool
    global_inhibition: bool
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
    """

    def __new__(
        cls, input_shape: Shape, column_shape: Shape = 2048, **settings: Unpack[PoolerSettings]
    ) -> Self:
        return cls._create(pooler_config(input_shape, column_shape, settings))

    def configure(self, **changes: Unpack[PoolerSettings]) -> None:
        """Change settings other than `connected_permanence`. Synapses stay as they are."""
        self._configure(to_json({**self.settings, **changes}))
