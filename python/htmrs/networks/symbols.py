"""Between any hashable symbols and the 64-bit numbers that Rust works with."""

import math
from collections import ChainMap
from collections.abc import Hashable, Iterable, Mapping, MutableMapping, Set
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import checks

# A whole number in this range is its own code. The codes below it are dealt out to other symbols.
_LITERAL_CODES = range(-(2**62), 2**63)
_FIRST_DEALT = -(2**63)


class Symbols:
    """A table of codes. Symbols that are equal, such as 1, 1.0 and True, share one."""

    def __init__(self) -> None:
        self._codes: MutableMapping[Hashable, int] = {}
        self._symbols: MutableMapping[int, Hashable] = {}
        self._next = _FIRST_DEALT

    def __len__(self) -> int:
        return len(self._codes)

    def scratch(self) -> Self:
        """A table that knows what this one does, and keeps new symbols to itself."""
        table = type(self)()
        table._codes, table._symbols = ChainMap({}, self._codes), ChainMap({}, self._symbols)
        table._next = self._next
        return table

    def code(self, symbol: Any) -> int:
        if type(symbol) is int and symbol in _LITERAL_CODES:
            return symbol
        if (known := self._codes.get(symbol)) is not None:
            return known
        if isinstance(symbol, np.number | np.bool_ | np.character):
            return self.code(symbol.item())
        if isinstance(symbol, float) and math.isnan(symbol):
            raise ValueError("NaN cannot be a symbol, since it does not equal itself")
        if _is_whole(symbol) and int(symbol) in _LITERAL_CODES:
            code = int(symbol)
        else:
            code, self._next = self._next, self._next + 1
        self._codes[symbol], self._symbols[code] = code, symbol
        return code

    def encode(self, sequence: Iterable[Any]) -> NDArray[np.int64]:
        """A code for each symbol. An array of integers passes through as it is."""
        if isinstance(sequence, Set | Mapping) or not isinstance(sequence, Iterable):
            raise TypeError(f"expected a sequence of symbols, got {type(sequence).__name__}")
        if hasattr(sequence, "__array__"):
            array = np.asarray(sequence)
            if array.ndim != 1:
                raise ValueError(f"expected symbols along one axis, got the shape {array.shape}")
            if _are_literal_codes(array):
                return checks.packed(array, np.int64)
            sequence = array if array.dtype.kind in "mM" else array.tolist()
        symbols = list(sequence)
        try:
            distinct = dict.fromkeys(symbols)
        except TypeError as error:
            raise TypeError(f"symbols must be hashable, as tuples are ({error})") from None
        codes = {symbol: self.code(symbol) for symbol in distinct}
        return np.fromiter(map(codes.__getitem__, symbols), np.int64, len(symbols))

    def decode(self, code: int) -> Any:
        return self._symbols.get(code, code)

    def keep(self, codes: Iterable[int]) -> None:
        """Drop every symbol but those with these codes."""
        self._symbols = {code: self._symbols[code] for code in codes if code in self._symbols}
        self._codes = {symbol: code for code, symbol in self._symbols.items()}

    def stored(self, codes: Iterable[int]) -> list[list[Any]]:
        """The entries for these codes, as JSON can hold them."""
        return [[code, _to_json(self._symbols[code])] for code in codes if code in self._symbols]

    @classmethod
    def restored(cls, entries: list[list[Any]], codes: Iterable[int]) -> Self:
        """The table that `stored` gave for `codes`."""
        table = cls()
        table._symbols = {code: _from_json(symbol) for code, symbol in entries}
        dealt = {code for code in codes if code not in _LITERAL_CODES}
        table.keep(codes)
        if len(table) != len(entries) or not dealt <= table._symbols.keys():
            raise ValueError("its table of symbols does not match its states")
        table._next = max(dealt, default=_FIRST_DEALT - 1) + 1
        return table


def _is_whole(symbol: object) -> bool:
    return isinstance(symbol, Real) and float(symbol % 1) == 0


def _are_literal_codes(array: NDArray[Any]) -> bool:
    if array.dtype.kind not in "iu":
        return False
    if array.dtype.itemsize < 8 or not array.size:
        return True
    return int(array.min() if array.dtype.kind == "i" else array.max()) in _LITERAL_CODES


def _to_json(symbol: object) -> object:
    match symbol:
        case np.number() | np.bool_() | np.character():
            return _to_json(symbol.item())
        case None | int() | float() | str():
            return symbol
        case tuple():
            return [_to_json(part) for part in symbol]
        case frozenset():
            return {"frozenset": sorted(map(_to_json, symbol), key=repr)}
        case bytes():
            return {"bytes": symbol.hex()}
    raise TypeError(
        f"cannot save the symbol {symbol!r}: a file holds only numbers, text, bytes, None, and "
        "tuples and frozensets of these. A pickle holds any symbol."
    )


def _from_json(stored: Any) -> Hashable:
    match stored:
        case list():
            return tuple(map(_from_json, stored))
        case {"frozenset": parts}:
            return frozenset(map(_from_json, parts))
        case {"bytes": digits}:
            return bytes.fromhex(digits)
    symbol: Hashable = stored
    return symbol
