"""htm.core's `SDR`: a shaped, changeable holder of an `htmrs.cortical.SDR`."""

import copyreg
import operator
from collections.abc import Callable, Iterable
from functools import reduce
from math import prod
from typing import Any, Self
from weakref import WeakMethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs.compat.errors import (
    MAX32,
    ArrayError,
    real,
    require,
    seeded,
    translated,
    unsigned,
    unsigned_list,
)
from htmrs.compat.random import Random
from htmrs.cortical import _native

Dimensions = int | Iterable[int]


def as_dimensions(dimensions: Dimensions) -> tuple[int, ...]:
    shape = unsigned_list(dimensions)
    valid = shape == [0] or (shape and 0 < prod(shape) <= MAX32)
    require(valid, f"dimensions must make 1 to {MAX32} bits, got {shape}")
    return tuple(shape)


def bits_of(sdr: "SDR") -> _native.SDR:
    if not isinstance(sdr, SDR):
        raise TypeError(f"expected an SDR, got {type(sdr).__name__}")
    return sdr._bits


def check_output(output: "SDR", size: int) -> None:
    if not isinstance(output, SDR):
        raise TypeError(f"expected an SDR, got {type(output).__name__}")
    if output.size != size:
        raise RuntimeError(f"the output must have {size} bits, got {output.size}")


def _seed(seed: int | Random) -> int:
    return seed._draw_seed() if isinstance(seed, Random) else seeded(unsigned(seed))


def _array(values: Any) -> NDArray[Any]:
    """Also from what numpy holds as objects: a set, a generator, or a row of a mixed table."""
    array = np.asarray(values)
    if array.dtype.kind == "O":
        return np.asarray(array.tolist() if array.ndim else list(values))
    return array


def _indices(values: Any) -> NDArray[Any]:
    array = _array(values)
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise TypeError(f"expected a list of whole numbers, got {values!r}")
    if array.ndim != 1:
        raise ArrayError(f"expected a flat list of indices, got shape {array.shape}")
    whole = array.astype(np.int64, copy=False)
    if array.size and (whole.min() < 0 or (whole is not array and (whole != array).any())):
        raise TypeError("indices must be whole numbers that are not negative")
    require(whole.max(initial=0) <= MAX32, "an index is outside the SDR")
    return whole


class SDR(_native.Holder):
    """A sparse distributed representation. Methods that change it return it.

    `SDR(dimensions)` is empty, and `SDR(sdr)` a copy. The base class has `size`, `sparse` and
    `getOverlap`, and asks `_start_from` and `_indices` about arguments that are not plain numbers.
    """

    __slots__ = ("__dict__", "__weakref__", "_dense", "_followers")
    _dense: NDArray[np.int8]
    _followers: list[WeakMethod[Callable[[_native.SDR], None]]]

    _indices = staticmethod(_indices)

    def _start_from(self, dimensions: "Dimensions | SDR" = 0, *, sdr: "SDR | None" = None) -> None:
        if sdr is not None:
            self._start(bits_of(sdr), sdr._shape)
        elif isinstance(dimensions, SDR):
            self._start_from(sdr=dimensions)
        else:
            shape = as_dimensions(dimensions)
            self._start(_native.SDR(prod(shape)), shape)

    @staticmethod
    def _of(bits: _native.SDR, shape: tuple[int, ...]) -> "SDR":
        return SDR.__new__(SDR)._start(bits, shape)

    def _notify(self) -> None:
        for follower in self._followers:
            if notify := follower():
                notify(self._bits)

    def _follow(self, method: Callable[[_native.SDR], None]) -> None:
        """Call `method` on each assignment, for as long as its object lives."""
        alive = [follower for follower in getattr(self, "_followers", ()) if follower()]
        self._followers, self._followed = [*alive, WeakMethod(method)], True

    @property
    def dimensions(self) -> list[int]:
        return list(self._shape)

    @property
    def dense(self) -> NDArray[np.int8]:
        """Every bit. After editing it in place, assign it to itself."""
        if not self._shown:
            if not hasattr(self, "_dense") or self._dense.size != self.size:
                self._dense = np.empty(self._shape, np.int8)
            self._dense.reshape(-1)[:], self._shown = self._bits.dense, True
        if self._dense.shape != self._shape:
            self._dense = self._dense.reshape(self._shape)
        return self._dense

    @dense.setter
    def dense(self, values: ArrayLike) -> None:
        if hasattr(self, "_dense") and values is self._dense:
            return self._assign_later(self._dense.ravel())
        array = _array(values)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"expected an array of numbers, got {array.dtype}")
        if array.shape not in (self._shape, (self.size,)):
            raise ArrayError(f"expected shape {self._shape} or a flat array, got {array.shape}")
        bits = array.astype(bool)
        self._assign(_native.SDR.from_dense(bits))
        if hasattr(self, "_dense") and self._dense.size == self.size:
            # The program may still hold the array. Filled later, it would lose the next edits.
            self._dense.reshape(-1)[:], self._shown = bits.ravel(), True
        return None

    @property
    def coordinates(self) -> list[NDArray[np.uint32]]:
        """The active bits' positions: one array for each dimension."""
        return [axis.astype(np.uint32) for axis in np.unravel_index(self.sparse, self._shape)]

    @coordinates.setter
    @translated
    def coordinates(self, values: Iterable[ArrayLike]) -> None:
        axes = list(map(_indices, values))
        require(len(set(map(len, axes))) <= 1, "every dimension needs as many coordinates")
        self.sparse = np.ravel_multi_index(tuple(axes), self._shape)

    def zero(self) -> Self:
        return self._assign(_native.SDR(self.size))

    def setSDR(self, other: "SDR") -> Self:
        return self._assign(self._matching(other))

    def getSum(self) -> int:
        return self._bits.count

    def getSparsity(self) -> float:
        return self._bits.sparsity

    def _random(self, share: float, seed: int | Random) -> _native.SDR:
        require(0 <= real(share) <= 1, f"expected a share from 0 to 1, got {share}")
        return _native.SDR.random(self.size, int(self.size * share + 0.5), _seed(seed))

    def randomize(self, sparsity: float, seed: int | Random = 0, rng: Random | None = None) -> Self:
        return self._assign(self._random(sparsity, rng or seed))

    @translated
    def addNoise(self, fractionNoise: float, seed: int | Random = 0) -> Self:
        return self._assign(self._bits.with_noise(fractionNoise, _seed(seed)))

    def killCells(self, fraction: float, seed: int | Random = 0) -> Self:
        """Silence `fraction` of all bits: the same ones whenever the seed is the same."""
        return self._assign(self._bits - self._random(fraction, seed))

    def reshape(self, dimensions: Dimensions) -> Self:
        shape = as_dimensions(dimensions)
        require(prod(shape) == self.size, f"cannot shape {self.size} bits as {list(shape)}")
        self._shape = shape
        return self

    def flatten(self) -> Self:
        return self.reshape(self.size)

    def intersection(self, a: "SDR | Iterable[SDR]", b: "SDR | None" = None) -> Self:
        return self._assign(reduce(operator.and_, map(self._matching, _operands(a, b))))

    def union(self, a: "SDR | Iterable[SDR]", b: "SDR | None" = None) -> Self:
        return self._assign(reduce(operator.or_, map(self._matching, _operands(a, b))))

    def concatenate(
        self,
        input1: "SDR | Iterable[SDR] | None" = None,
        input2: "SDR | int | None" = None,
        axis: int = 0,
        *,
        inputs: "Iterable[SDR] | None" = None,
    ) -> Self:
        first: Any = input1 if inputs is None else inputs
        if axis == 0:
            plain = [first, input2] if input2 is not None else first
            if type(plain) is list and self._join(plain):
                return self
        # After a list, the second argument is the axis.
        if input2 is None or isinstance(input2, SDR):
            parts = _operands(first, input2)
        else:
            parts, axis = _operands(first), input2
        bits, shapes = list(map(bits_of, parts)), [part._shape for part in parts]
        if _joined(shapes, unsigned(axis)) != self._shape:
            raise RuntimeError(f"{shapes} joined on axis {axis} do not make {self._shape}")
        if axis == 0:
            return self._assign(_native.SDR.concatenate(bits))
        self.dense = np.concatenate([part._bits.dense.reshape(part._shape) for part in parts], axis)
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SDR):
            return NotImplemented
        return self._shape == other._shape and self._bits == other._bits

    def __repr__(self) -> str:
        active = ", ".join(map(str, self.sparse.tolist()))
        return f"{title(self._shape)} {active}".rstrip()

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> tuple[list[int], NDArray[np.uint32], dict[str, Any]]:
        return self.dimensions, self.sparse, vars(self)

    def __setstate__(self, state: tuple[list[int], NDArray[np.uint32], dict[str, Any]]) -> None:
        dimensions, active, attributes = state
        self._start(_native.SDR(prod(dimensions), active), as_dimensions(dimensions))
        vars(self).update(attributes)


def title(shape: Iterable[int]) -> str:
    return f"SDR( {', '.join(map(str, shape))} )"


def _operands(a: SDR | Iterable[SDR], b: SDR | None = None) -> list[Any]:
    if isinstance(a, SDR) and b is None:
        raise TypeError("expected two SDRs or a list of them")
    operands = [a, b] if isinstance(a, SDR) or b is not None else list(a)
    require(len(operands) >= 2, "expected at least two SDRs")
    return operands


def _joined(shapes: list[tuple[int, ...]], axis: int) -> tuple[int, ...] | None:
    """The shape of a concatenation, if there is one."""
    rests = {(shape[:axis], shape[axis + 1 :], axis < len(shape)) for shape in shapes}
    before, after, has_axis = rests.pop()
    if rests or not has_axis:
        return None
    return (*before, sum(shape[axis] for shape in shapes), *after)
