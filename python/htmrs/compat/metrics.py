"""htm.core's `Metrics` and its three parts."""

from copy import deepcopy
from math import nan, prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs.compat.errors import real, require, unsigned
from htmrs.compat.saving import Scoped
from htmrs.compat.sdr import SDR, Dimensions, as_dimensions, bits_of, title
from htmrs.cortical import _native
from htmrs.cortical.statistics import BitFrequencies, RunningSummary


class _Follower(Scoped):
    """Given an SDR, measures each assignment to it. Given dimensions, measures `addData`."""

    def __init__(self, sdr: SDR | Dimensions | None, period: int, dimensions: Any) -> None:
        self.period = unsigned(period)
        require(self.period > 0, "the period must be above 0")
        self._source = sdr if isinstance(sdr, SDR) else None
        given = sdr.dimensions if isinstance(sdr, SDR) else dimensions if sdr is None else sdr
        self.dimensions = list(as_dimensions(given))
        self.__setstate__({})

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        if self._source is not None:
            self._source._follow(self._add)

    def __copy__(self) -> Self:
        """Follows the same SDR with figures of its own: shared ones would count samples twice."""
        return deepcopy(self, {id(self._source): self._source})

    def _add(self, bits: _native.SDR) -> None:
        raise NotImplementedError

    def addData(self, sdr: SDR) -> None:
        bits = bits_of(sdr)
        require(self._source is None, "these metrics follow an SDR, so they take no other data")
        if sdr.dimensions != self.dimensions:
            raise RuntimeError(f"expected dimensions {self.dimensions}, got {sdr.dimensions}")
        self._add(bits)


def _line(name: str, *figures: float) -> str:
    return f"{name} Min/Mean/Std/Max {' / '.join(f'{figure:g}' for figure in figures)}"


class _Summarised(_Follower):
    """Measures one number for each sample."""

    def __init__(
        self, sdr: SDR | Dimensions | None = None, period: int = 0, *, dimensions: Any = None
    ) -> None:
        super().__init__(sdr, period, dimensions)
        self._summary = RunningSummary(self.period)
        self._latest = nan

    def _record(self, value: float) -> None:
        self._latest = value
        self._summary.add(value)

    @property
    def samples(self) -> int:
        return self._summary.samples

    def min(self) -> float:
        return self._summary.minimum

    def max(self) -> float:
        return self._summary.maximum

    def mean(self) -> float:
        return self._summary.mean

    def std(self) -> float:
        return self._summary.deviation

    def __str__(self) -> str:
        return _line(type(self).__name__, self.min(), self.mean(), self.std(), self.max())


class Sparsity(_Summarised):
    """The share of bits that is active."""

    def _add(self, bits: _native.SDR) -> None:
        self._record(bits.sparsity)

    @property
    def sparsity(self) -> float:
        return self._latest


class Overlap(_Summarised):
    """The share of active bits that each sample has in common with the one before."""

    _previous: _native.SDR | None = None

    def _add(self, bits: _native.SDR) -> None:
        if self._previous is None:
            self._latest = nan
        else:
            most = max(bits.count, self._previous.count)
            self._record(bits.overlap(self._previous) / most if most else 1.0)
        self._previous = bits

    @property
    def overlap(self) -> float:
        return self._latest

    def reset(self) -> None:
        """End a sequence: the next sample is compared with nothing."""
        self._previous = None


class ActivationFrequency(_Follower):
    """How often each bit is active."""

    def __init__(
        self,
        sdr: SDR | Dimensions | None = None,
        period: int = 0,
        initialValue: float = -1,
        *,
        dimensions: Any = None,
    ) -> None:
        initial = None if initialValue == -1 else real(initialValue)
        require(0 <= (initial or 0) <= 1, f"initialValue must be -1 or 0 to 1, got {initial}")
        super().__init__(sdr, period, dimensions)
        self._frequencies = BitFrequencies(prod(self.dimensions), self.period, initial)

    def _add(self, bits: _native.SDR) -> None:
        self._frequencies.add(bits)

    @property
    def samples(self) -> int:
        return self._frequencies.samples

    @property
    def activationFrequency(self) -> NDArray[np.float32]:
        return self._frequencies.values.astype(np.float32)

    def min(self) -> float:
        return float(self._frequencies.values.min())

    def max(self) -> float:
        return float(self._frequencies.values.max())

    def mean(self) -> float:
        return float(self._frequencies.values.mean())

    def std(self) -> float:
        return float(self._frequencies.values.std())

    def entropy(self) -> float:
        return self._frequencies.entropy()

    def __str__(self) -> str:
        line = _line("Activation Frequency", self.min(), self.mean(), self.std(), self.max())
        return f"{line}\nEntropy {self.entropy():g}"


class Metrics(_Follower):
    """Sparsity, activation frequency and overlap together."""

    def __init__(
        self, sdr: SDR | Dimensions | None = None, period: int = 0, *, dimensions: Any = None
    ) -> None:
        super().__init__(sdr, period, dimensions)
        self.sparsity = Sparsity(self.dimensions, period)
        self.activationFrequency = ActivationFrequency(self.dimensions, period)
        self.overlap = Overlap(self.dimensions, period)

    def _parts(self) -> tuple[_Follower, ...]:
        return self.sparsity, self.activationFrequency, self.overlap

    def _add(self, bits: _native.SDR) -> None:
        for part in self._parts():
            part._add(bits)

    def reset(self) -> None:
        """End a sequence: the next sample's overlap is not measured."""
        self.overlap.reset()

    def __str__(self) -> str:
        lines = [line for part in self._parts() for line in str(part).splitlines()]
        return "\n    ".join([title(self.dimensions), *lines])
