"""Long tables: one column holds every channel's samples, and another says whose each row is."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from htmrs.io.cells import MISSING, factorized
from htmrs.io.channels import Channel
from htmrs.io.table import Block, Table

_KEY = re.compile(
    r"(?i)(?:lead|ch(?:an(?:nel)?)?|signal|sensor|variable|electrode|ableitung|kanal)"
    r"(?:[ _]?(?:name|id|no|number|index|label|type))?"
)
_PERSON = re.compile(
    r"(?i)(?:patient|subject|participant|person|proband)(?:[ _]?(?:name|id|n[or]\.?|number|code))?"
)
# As many as a body surface map has.
_MOST_CHANNELS = 256


def key_column(table: Table, is_signal: Callable[[Channel], bool]) -> int | None:
    """The column that names each row's channel, by its heading or its cells."""
    for column, kind in enumerate(table.pattern):
        if kind not in "tn" or table.pattern.count("n") < 1 + (kind == "n"):
            continue
        is_headed = names_channels(table.layout.headings[column])
        if kind == "n" and not is_headed:
            continue
        codes, names = factorized(table.head[column])
        in_turn = _share(codes[len(names) :] == codes[: -len(names) or None]) > 0.9
        if kind == "n":
            # Numbered channels take turns or come in blocks, which the samples of a lead do not.
            is_orderly = in_turn or _share(np.diff(codes) == 0) > 0.95
            is_key = is_orderly and all(name.isdecimal() for name in names)
        else:
            named = [is_signal(Channel(name, "")) for name in names]
            is_key = is_headed or all(named) or (in_turn and len(names) > 1)
        if is_key and len(names) <= _MOST_CHANNELS:
            return column
    return None


def names_channels(heading: str) -> bool:
    return _KEY.fullmatch(heading) is not None


def check_one_person(table: Table) -> None:
    """The rows of several people are neither leads of one recording nor stretches of it."""
    for column, heading in enumerate(table.layout.headings):
        if _PERSON.fullmatch(heading):
            codes, names = table.categories(column)
            used = (names[code] for code in np.unique(codes[codes >= 0]))
            if (count := sum(name.casefold() not in MISSING for name in used)) > 1:
                raise ValueError(
                    f"its column {heading} names {count} people: save each one's rows as a file"
                )


def _share(truths: NDArray[np.bool_]) -> float:
    return np.count_nonzero(truths) / max(len(truths), 1)


class LongTable:
    """The `names` of a long table's channels in their order of appearance."""

    def __init__(self, table: Table, key: int) -> None:
        self._codes, self.names = table.categories(key)
        if len(self.names) > _MOST_CHANNELS:
            raise ValueError(f"its column {key + 1} names over {_MOST_CHANNELS} channels")

    @property
    def is_even(self) -> bool:
        """Whether there are several channels, and they take turns or have as many rows each."""
        codes = self._codes[self._codes >= 0]
        lengths, changes = np.bincount(codes), _share(np.diff(codes) != 0)
        return len(lengths) > 1 and bool(changes > 0.2 or np.ptp(lengths) <= 1)

    def widen(self, whole: Block, chosen: Sequence[int]) -> Block:
        """The `whole` table anew, with a column of values for each channel.

        The channels are numbered name by name, and within a name column by column.
        """
        times, values, width = whole.times, whole.values, whole.values.shape[1]
        channels = [np.flatnonzero(self._codes == channel // width) for channel in chosen]
        longest = max(channels, key=len)
        wide = np.full((len(longest), len(channels)), np.nan, np.float32)
        for column, rows in enumerate(channels):
            places = np.arange(len(rows))
            # The file may end within a turn. If more rows are missing, only times can place them.
            if len(rows) < len(longest) - 1:
                clock, order = np.unique(times[longest].sum(axis=1), return_index=True)
                if len(clock) < len(longest):
                    raise ValueError("its channels differ in length: name one with --lead")
                stamps = times[rows].sum(axis=1)
                nearest = clock[:-1].searchsorted(stamps)
                places = np.where(clock[nearest] == stamps, order[nearest], -1)
            wide[places[places >= 0], column] = values[rows[places >= 0], chosen[column] % width]
        return Block(times[longest], wide, slice(0, len(wide)))


def takes_turns(times: NDArray[np.float64], values: NDArray[np.float32]) -> bool:
    """Whether each time has the same few rows, and they come from different signals."""
    times, values = times[:10_000], values[:10_000]
    runs = np.diff(np.flatnonzero(np.diff(times)))
    if len(runs) < 100 or not 1 < (turn := int(runs[0])) <= 16 or (runs != turn).any():
        return False
    apart, adjacent = np.abs(values[turn:] - values[:-turn]), np.abs(np.diff(values))
    return bool(np.nansum(apart) < np.nansum(adjacent) / 2)
