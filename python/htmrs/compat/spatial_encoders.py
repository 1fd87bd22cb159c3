"""htm.core's `GridCellEncoder` and `CoordinateEncoder`."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs import cortical
from htmrs.compat.errors import asserted, real, seeded, translated
from htmrs.compat.sdr import SDR, check_output


class GridCellEncoder:
    """A position on a plane."""

    @translated
    def __init__(self, size: int, sparsity: float, periods: Iterable[float], seed: int = 0) -> None:
        self.size, self.sparsity = int(size), real(sparsity)
        self.dimensions = (self.size,)
        self.periods = tuple(sorted(map(real, periods)))
        asserted(min(self.periods, default=0) >= 4, f"expected periods from 4 up, got {periods}")
        asserted(0 <= self.sparsity <= 1, f"sparsity goes from 0 to 1, got {sparsity}")
        self._model = cortical.GridCellEncoder(
            self.periods, size=self.size, sparsity=self.sparsity, seed=seeded(seed or 0)
        )

    def encode(self, location: Iterable[float], grid_cells: SDR | None = None) -> SDR:
        position = list(map(real, location))
        asserted(len(position) == 2, f"expected a pair of numbers, got {position}")
        output = SDR(self.size) if grid_cells is None else grid_cells
        asserted(
            output.dimensions == [self.size], f"the output must have {self.size} bits in a row"
        )
        if self.sparsity == 1:
            raise ValueError("with a sparsity of 1, every position would have the same code")
        return output._assign(self._model.encode(position))

    def reset(self) -> None:
        """Nothing to do: the encoder does not remember its input."""


@lru_cache
def _coordinate_model(axes: int, size: int, active_bits: int) -> cortical.CoordinateEncoder:
    return cortical.CoordinateEncoder(axes, size=size, active_bits=active_bits)


class CoordinateEncoder:
    """A point on a grid of any number of axes, with a radius. At most `w` of `n` bits are on."""

    def __init__(
        self, w: int = 21, n: int = 1000, name: str | None = None, verbosity: int = 0
    ) -> None:
        if w <= 0 or w % 2 != 1:
            raise ValueError(f"w must be odd and positive, got {w}")
        if not isinstance(n, int) or n <= 6 * w:
            raise ValueError(f"n must be an int above 6 * w, got {n}")
        self.w, self.n, self.verbosity = w, n, verbosity
        self.name = f"[{n}:{w}]" if name is None else name

    @translated
    def encode(self, inputData: tuple[NDArray[Any] | Sequence[int], int], output: SDR) -> None:
        coordinate, radius = inputData
        asserted(isinstance(radius, int), f"the radius must be an int, got {radius!r}")
        check_output(output, self.n)
        point = np.asarray(coordinate).tolist()
        output._assign(_coordinate_model(len(point), self.n, int(self.w)).encode([*point, radius]))

    def getWidth(self) -> int:
        return self.n

    def __str__(self) -> str:
        return f"{type(self).__name__}(w={self.w}, n={self.n})"
