"""A variable-order memory for sequences of symbols."""

import json
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs import _core
from htmrs._utils import checks, storage
from htmrs._utils.files import StrPath
from htmrs.networks.symbols import Symbols

Cue = Iterable[Hashable | dict[Any, float]]
"""Symbols. In place of one, `{symbol: likelihood}` is soft evidence and `{}` an unknown element."""


@dataclass(frozen=True)
class Recollection:
    """The sequence that a cue brought to mind.

    Attributes:
        symbols: What led up to the cue, the cue as it should have been, and what follows.
        durations: How long each element lasts at `tempo`, or NaN if that was never learned.
        cue: Where the cue lies among `symbols`.
        tempo: How many times faster than learned the durations are.
        confidence: The share of the belief that this reading of the cue has.
    """

    symbols: list[Any]
    durations: list[float]
    cue: slice
    tempo: float
    confidence: float

    @property
    def rest(self) -> list[Any]:
        """What follows the cue."""
        return self.symbols[self.cue.stop :]


class SequenceMemory:
    """Learns sequences of hashable symbols, with as much context as each prediction needs.

    Args:
        max_states: The most states that it ever holds. When it is full, it forgets the third that
            have been of least use.
        horizon: A state halves its counts when they sum to more than this. A smaller one follows
            a changing source sooner, and a steady one less exactly.

    Examples:
        >>> from htmrs import SequenceMemory
        >>> memory = SequenceMemory()
        >>> for word in ["abcd", "xbcy"] * 10:
        ...     memory = memory.learn(word)
        >>> next(iter(memory.predict("xbc")))
        'y'
        >>> memory.recall("ab").rest
        ['c', 'd']
    """

    def __init__(self, max_states: int = 250_000, *, horizon: int = 250_000) -> None:
        config = {
            "max_states": checks.whole(max_states, "max_states", 8, 2**26),
            "horizon": checks.whole(horizon, "horizon", 2, 2**22),
        }
        self._adopt(_core.SequenceMemory(json.dumps(config)), Symbols())

    def learn(self, sequence: Iterable[Hashable], durations: ArrayLike | None = None) -> Self:
        """Learn one whole sequence of n symbols. Returns the memory.

        `durations` (n,) say how long its elements last, in any unit of time.
        """
        self._memory.learn(self._symbols.encode(sequence), _numbers(durations, "durations"))
        self._drop_forgotten_symbols()
        return self

    def step(self, symbol: Hashable, time: float | None = None, *, learn: bool = True) -> float:
        """Take the next symbol of an endless stream, and return the surprise at it, in bits.

        `time` is the moment at which it begins, which also ends the element before it.
        """
        surprise = self._memory.step(self._symbols.code(symbol), time, bool(learn))
        self._drop_forgotten_symbols()
        return surprise

    def run(
        self, symbols: Iterable[Hashable], times: ArrayLike | None = None, *, learn: bool = True
    ) -> NDArray[np.float64]:
        """`step` for each of n symbols, which begin at `times` (n,). Returns (n,) bits."""
        codes = self._symbols.encode(symbols)
        surprises = self._memory.run(codes, _numbers(times, "times"), bool(learn))
        self._drop_forgotten_symbols()
        return surprises

    def hear(self, symbols: Iterable[Hashable]) -> Self:
        """Learn from the stream as `run` does, but faster, as it gives no surprises."""
        self._memory.hear(self._symbols.encode(symbols))
        self._drop_forgotten_symbols()
        return self

    def reset(self) -> None:
        """Begin a new stream. What was learned stays."""
        self._memory.reset()

    def surprise(self, sequence: Iterable[Hashable]) -> NDArray[np.float64]:
        """The surprise at each of the n symbols of a sequence: (n,) bits. Nothing is learned."""
        return self._memory.surprise(self._symbols.scratch().encode(sequence))

    def predict(
        self, cue: Cue | None = None, steps: int = 1, *, durations: ArrayLike | None = None
    ) -> dict[Any, float]:
        """The probability of each known symbol, `steps` after the cue, the likeliest first.

        The cue may begin in the middle of a sequence, and have symbols wrong, missing or extra.
        Without a cue, the stream so far is the context. `durations` let its rhythm count too.
        """
        observed = _observed(self._symbols.scratch(), cue, durations)
        expected = self._memory.predict(observed, checks.whole(steps, "steps"))
        return {self._symbols.decode(code): probability for code, probability in expected}

    def time_to_next(
        self, cue: Cue | None = None, durations: ArrayLike | None = None
    ) -> float | None:
        """The time from the start of the last element of the cue, or of the stream, to the next.

        `durations` of the elements before it set the tempo. None if no duration has been learned.
        """
        return self._memory.time_to_next(_observed(self._symbols.scratch(), cue, durations))

    def recall(
        self,
        cue: Cue = (),
        durations: ArrayLike | None = None,
        *,
        tempo: float | None = None,
        limit: int = 1000,
    ) -> Recollection:
        """Recognise the sequence of which `cue` is a part, repair the cue, and complete it.

        The sequence is replayed at `tempo` or else at that of `durations`. It reaches at most
        `limit` symbols to either side of the cue, since a loop has no end.
        """
        table = self._symbols.scratch()
        codes, learned, (start, stop), found, confidence = self._memory.recall(
            _observed(table, cue, durations), checks.whole(limit, "limit", least=0)
        )
        tempo = found if tempo is None else checks.number(tempo, "tempo", least=1e-9)
        symbols, replayed = [*map(table.decode, codes)], [time / tempo for time in learned]
        return Recollection(symbols, replayed, slice(start, stop), tempo, confidence)

    @property
    def n_states(self) -> int:
        """How many states it holds now."""
        return self._memory.states()

    @property
    def max_states(self) -> int:
        """The most states that it ever holds."""
        return self._config["max_states"]

    @property
    def horizon(self) -> int:
        """The sum of counts above which a state halves them."""
        return self._config["horizon"]

    @property
    def symbols(self) -> list[Any]:
        """The symbols that it knows, in the order in which it met them."""
        return [*map(self._symbols.decode, reversed(self._memory.symbols()))]

    def save(self, path: StrPath) -> None:
        """Write a file, atomically, from which `htmrs.load` resumes bit for bit."""
        storage.save(path, "SequenceMemory", self._state())

    def _state(self) -> storage.State:
        values, arrays = self._memory.store()
        table = self._symbols.stored(self._memory.symbols())
        return storage.State({"memory": json.loads(values), "symbols": table}, arrays)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Like `htmrs.load`, for a file that must hold a sequence memory."""
        return storage.load_as(path, {"SequenceMemory": cls._from_state})

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        memory = _core.SequenceMemory.restore((json.dumps(state.settings["memory"]), state.arrays))
        loaded = cls.__new__(cls)
        loaded._adopt(memory, Symbols.restored(state.settings["symbols"], memory.symbols()))
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        symbols = self._symbols.scratch()
        symbols.keep(self._memory.symbols())
        return vars(self) | {"_memory": self._memory.store(), "_symbols": symbols}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _memory=_core.SequenceMemory.restore(state["_memory"]))

    def __repr__(self) -> str:
        return f"<SequenceMemory with {self.n_states} of at most {self.max_states} states>"

    def _adopt(self, memory: _core.SequenceMemory, symbols: Symbols) -> None:
        self._memory, self._symbols = memory, symbols
        self._config: dict[str, int] = json.loads(memory.config())

    def _drop_forgotten_symbols(self) -> None:
        if len(self._symbols) > 2 * self._config["max_states"]:
            self._symbols.keep(self._memory.symbols())


def _numbers(values: ArrayLike | None, name: str) -> NDArray[np.float64]:
    if values is None or np.size(values) == 0:
        return np.empty(0)
    return checks.packed(checks.array(values, name, ("elements",)), np.float64)


def _observed(table: Symbols, cue: Cue | None, durations: ArrayLike | None) -> Any:
    """A cue as Rust takes it: codes, soft evidence by position, and durations."""
    times = _numbers(durations, "durations")
    if cue is None:
        if times.size:
            raise ValueError("durations need a cue; a stream takes its times in step")
        return None
    if isinstance(cue, np.ndarray) and cue.ndim == 2 and cue.dtype.kind == "f":
        cue = [dict(enumerate(row)) for row in cue.tolist()]
    if not isinstance(cue, list | tuple | deque | Iterator):
        return table.encode(cue), [], times
    elements = list(cue)
    soft = [
        (position, [(table.code(symbol), likelihood) for symbol, likelihood in element.items()])
        for position, element in enumerate(elements)
        if isinstance(element, dict)
    ]
    for position, _ in soft:
        elements[position] = 0
    return table.encode(elements), soft, times
