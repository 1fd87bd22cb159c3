"""htm.core's `Random`, over the standard library's generator."""

import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.compat.errors import MAX32, ArrayError, require, seeded, unsigned
from htmrs.compat.saving import FORMATS, Saveable, Scoped
from htmrs.cortical.model import Arrays


def _vector(array: NDArray[Any], dtype: type[np.generic]) -> NDArray[Any]:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected a numpy array, got {type(array).__name__}")
    if array.ndim != 1 or array.dtype != dtype:
        got = f"{array.dtype} of shape {array.shape}"
        raise ArrayError(f"expected a one-dimensional array of {dtype.__name__}, got {got}")
    return array


def _format(number: int) -> str:
    require(unsigned(number) < len(FORMATS), f"fmt goes from 0 to {len(FORMATS) - 1}, got {number}")
    return FORMATS[number]


class Random(Saveable, Scoped):
    """A random number generator. Seed 0 gives different numbers every time."""

    __slots__ = ("_generator", "_seed")
    MAX32 = MAX32

    def __init__(self, seed: int = 0) -> None:
        self._seed = seeded(unsigned(seed, 2**64 - 1))
        self._generator = random.Random(self._seed)

    def _draw_seed(self) -> int:
        return self._generator.getrandbits(64)

    def _bulk(self) -> np.random.Generator:
        return np.random.default_rng(self._draw_seed())

    def getSeed(self) -> int:
        return self._seed

    def min(self) -> int:
        return 0

    def max(self) -> int:
        return MAX32

    def getUInt32(self, max: int = MAX32) -> int:
        require(unsigned(max) > 0, "max must be above 0")
        return self._generator.randrange(max)

    def getReal64(self) -> float:
        return self._generator.random()

    def sample(self, population: NDArray[np.uint32], n: int) -> NDArray[np.uint32]:
        size = _vector(population, np.uint32).size
        require(unsigned(n) <= size, f"cannot choose {n} of {size}")
        return self._bulk().choice(population, n, replace=False)

    def shuffle(self, array: NDArray[np.uint32]) -> NDArray[np.uint32]:
        _vector(array, np.uint32)
        self._bulk().shuffle(array)
        return array

    def initializeUInt32Array(self, array: NDArray[np.uint32], max: int = MAX32) -> None:
        size = _vector(array, np.uint32).size
        require(unsigned(max) > 0, "max must be above 0")
        array[:] = self._bulk().integers(max, size=size)

    def initializeReal64Array(self, array: NDArray[np.float64]) -> None:
        size = _vector(array, np.float64).size
        array[:] = self._bulk().random(size)

    def saveToFile(self, name: StrPath, fmt: int = 0) -> None:  # type: ignore[override]
        super().saveToFile(name, _format(fmt))

    def loadFromFile(self, name: StrPath, fmt: int = 0) -> None:  # type: ignore[override]
        super().loadFromFile(name, _format(fmt))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Random):
            return NotImplemented
        return self._generator.getstate() == other._generator.getstate()

    def __str__(self) -> str:
        return f"Random(seed={self._seed})"

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        version, words, _ = self._generator.getstate()
        return {"seed": self._seed, "version": version}, {"words": np.array(words, np.uint32)}

    def _load(self, values: dict[str, Any], arrays: Arrays) -> None:
        generator = random.Random()
        generator.setstate((values["version"], tuple(arrays["words"].tolist()), None))
        self._seed, self._generator = seeded(values["seed"]), generator
