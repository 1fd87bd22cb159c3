"""Signals in a table, as devices and spreadsheets export them: its clock, channels and units."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs.io import moments, preamble, sampling, start, stated_rate
from htmrs.io.channels import Channel, Samples, check_gaps, millivolts_in
from htmrs.io.long_table import LongTable, check_one_person, key_column, names_channels, takes_turns
from htmrs.io.sampling import Gaps
from htmrs.io.table import Block, Table

TIME_HEADING = re.compile(
    r"(?i)^t\b|^t_|^ts$|stamp|epoch|unix|time|zeit|temps|tiempo|tempo|tijd|elapsed"
)
_ELAPSED = re.compile(r"(?i)elapsed|relative")
_INDEX = re.compile(
    r"(?i)(#|id|idx|index|row|n[or]?\.?|unnamed: 0|sample ?_?(#|n.*|i.*)|time\W+samples\W*)"
)
_BEFORE_LEAD = re.compile(r"(?i)(?:.*(?:lead|ableitung)[ _])?")
# Unix time in milliseconds lies above this, and no count of rows does.
_LARGEST_COUNT = 1e11
# And Unix time in seconds above this, so that even a few steps up show a clock.
_UNIX = 1e9
_FIRST_COUNTED_YEAR = 2005


class SignalTable:
    """A table's columns, sorted into clocks, counters of rows and `channels`.

    `is_signal` tells a channel that is surely a signal by its name. `rates` are the lowest and
    highest that such signals have, where that is known. `rank` tells whose a stated rate is.
    """

    def __init__(
        self,
        path: Path,
        is_signal: Callable[[Channel], bool] = lambda channel: False,
        rates: tuple[float, float] | None = None,
        rank: stated_rate.Rank = lambda words: 0,
    ) -> None:
        self._table = table = Table(path)
        self._is_signal, self._rates, self.preamble = is_signal, rates, table.layout.preamble
        self._rank = rank
        key = key_column(table, is_signal)
        self._clocks, self._counters = self._clocks_and_counters(key)
        self._columns = [column for column in self._signal_columns() if column != key]
        self.channels = self._described()
        self._long: LongTable | None = None
        if key is not None and self._columns:
            self._take_as_long(LongTable(table, key))
        self._key_heading = "" if key is None else table.layout.headings[key]

    def _take_as_long(self, long: LongTable) -> None:
        """Make a channel of each name's rows in each column of values."""
        # Otherwise the names are of a device or a state, such as whether the lead is on.
        if not (long.is_even or any(self._is_signal(headed(name)) for name in long.names)):
            return
        columns = dict(zip(self._columns, self.channels, strict=True))
        varied = [i for i in columns if len(set(self._table.head[i])) > 2] or self._columns
        self._long, self._columns = long, varied
        self.channels = [
            headed(name if len(varied) == 1 else f"{name} {columns[i].name}", columns[i].unit)
            for name in long.names
            for i in varied
        ]

    def check_one_person(self) -> None:
        check_one_person(self._table)

    @property
    def may_be_unrelated(self) -> bool:
        """Whether it is a long table whose names, unlike those of leads, may stand for anything."""
        if not self._long or names_channels(self._key_heading):
            return False
        return not all(self._is_signal(headed(name)) for name in self._long.names)

    @property
    def is_sideways(self) -> bool:
        """Whether the whole table has no more rows than channels."""
        return self._table.is_short and len(self._table.head[0]) <= len(self.channels)

    def read(
        self, chosen: Sequence[int], fs: float | None, *, ignore_times: bool | None = None
    ) -> Samples:
        """Read the whole file, at the rate that its times show, that it states, or that `fs` gives.

        An `fs` that the file contradicts is an error, unless told to `ignore_times`. That is None
        where a user has no such option.
        """
        timed, timing, notes = [] if ignore_times else self._time_columns(), None, []
        stated = None if fs and ignore_times else self._stated_rate(needed=not (timed or fs))
        if timed:
            try:
                rows, times, timing = self._on_clock(chosen, timed, stated or fs)
            except ValueError as error:
                if not (fs or (stated and isinstance(error, sampling.NoRateError))):
                    raise
                notes.append("Its times are out of order or show no rate, so they were ignored.")
            else:
                if takes_turns(times, rows[:, 0]):
                    raise ValueError("several signals take turns in its rows: name each row's lead")
        if timing is None:
            rows, gaps = self._counted(chosen)
        else:
            gaps = timing.gaps
        # Some programs put each channel's count of samples above the first.
        if len(rows) > 100 and (rows[0] == len(rows) - 1).all():
            rows, gaps = rows[1:], Gaps(gaps.rows[gaps.rows > 0] - 1, gaps.missing[gaps.rows > 0])
        rate = _settled(fs, stated, timing, ", or add --ignore-times" * (ignore_times is not None))
        if stated and timing and not timing.agrees_with(stated):
            notes.append(
                f"It states {stated:g} Hz, but its times show {timing.fs:g}. {rate:g} Hz was used."
            )
        if rate is None and self._rates and (rate := stated_rate.lone_frequency(self.preamble)):
            notes.append(f"The {rate:g} Hz above the table was taken for the sampling rate.")
        samples = with_gaps([self.channels[i] for i in chosen], rows, gaps, rate)
        first = float(times[0]) * timing.unit if timing else 0.0
        return replace(samples, start=self._start(), notes=tuple(notes), first_time=first)

    def _blocks(self, chosen: Sequence[int], axes: Sequence[int]) -> Iterator[Block]:
        """The rows' places on the `axes`, and their samples."""
        blocks: Iterable[Block]
        if self._long:
            whole = Block.joined(self._table.blocks(axes, self._columns))
            blocks = [self._long.widen(whole, chosen)]
        else:
            blocks = self._table.blocks(axes, [self._columns[i] for i in chosen])
        last: Block | None = None
        for block in blocks:
            if axes and not np.isfinite(block.times).all():
                finite = np.isfinite(block.times).any(1), np.isfinite(block.values).any(1)
                block = block.only(np.logical_or(*finite))
            if last is None and axes and _starts_with_counts(block.times[:, 0], block.values):
                block = block.only(np.arange(len(block.times)) > 0)
            if block.own.start < block.own.stop:
                # After many empty rows, nothing else would show the time since the last block.
                yield (last := block.after(last) if last and not block.own.start else block)
        if last is None:
            raise ValueError("it has no samples")

    def _counted(self, chosen: Sequence[int]) -> tuple[NDArray[np.float32], Gaps]:
        """The rows, and the samples that any column of row numbers skips."""
        table = self._table
        axes = [i for i in self._counters if _counts_rows(table.first_values(i))][:1]
        rows, skips, filled = _Rows(len(chosen)), [], 0
        for block in self._blocks(chosen, axes):
            skips.append(sampling.skipped(block.times.ravel(), block.own, len(rows)))
            rows.add(values := block.values[block.own])
            if len(numbers := np.flatnonzero(~np.isnan(values.ravel()))):
                filled = len(rows) - len(values) + int(numbers[-1]) // len(chosen) + 1
        # Empty rows at the end are no gap.
        length = filled if filled and not table.marks_gaps else len(rows)
        gaps = Gaps.joined(skips)
        inner = gaps.rows < length - 1
        check_gaps(gaps.missing[inner].sum())
        return rows.array[:length], Gaps(gaps.rows[inner], gaps.missing[inner])

    def _described(self) -> list[Channel]:
        """The channels by their headings or, if those name no signal, by lists above the table."""
        layout, unit = self._table.layout, preamble.stated_unit(self.preamble)
        channels = [headed(layout.headings[i], unit) for i in self._columns]
        if any(map(self._is_signal, channels)):
            return channels
        found = list(preamble.lists(self.preamble, layout.separator))
        whole = [items for items in found if len(channels) <= len(items) <= len(layout.pattern)]
        # A list may be for the last columns alone, if one of its length ends a list of them all.
        lengths = {len(part) for part in found for items in whole if items[-len(part) :] == part}
        fitting = [items for items in found if len(items) in lengths]
        names = next((x for x in fitting if any(self._is_signal(headed(n)) for n in x)), [])
        units = next(
            (x for x in fitting if len(x) == len(names) and all(map(millivolts_in, x))), []
        )
        # Times and counters come first, so a list's last item goes with the last channel.
        is_full = len(names) == len(layout.pattern)
        for place, column in enumerate(self._columns):
            if (item := column if is_full else place + len(names) - len(channels)) >= 0 and names:
                channels[place] = headed(
                    names[item], units[item] if units else channels[place].unit
                )
        return channels

    def _start(self) -> start.Start:
        """By the first row's date and time, or else by one above the table, or else a count."""
        table = self._table
        spelled = [i for i in sorted(self._clocks) if table.pattern[i] == "m"]
        clocks = [i for i in spelled if not _ELAPSED.search(table.layout.headings[i])]
        rows = (
            " ".join(row) for row in zip(*(table.head[i] for i in clocks), strict=True) if any(row)
        )
        found = start.spelled_in(next(rows, "")) or start.spelled_in(self.preamble, needs_date=True)
        counted = (_counted_start(table.first_values(i)) for i in self._clocks if i not in spelled)
        return found or next(filter(None, counted), None)

    def _clocks_and_counters(self, key: int | None) -> tuple[list[int], list[int]]:
        """The columns of times, finest first, and the columns that only count rows."""
        table, clocks, counters = self._table, {}, []
        # A column that stands alone is the signal, even if it only rises.
        alone = table.pattern.count("n") == 1
        for column, (kind, heading) in enumerate(
            zip(table.pattern, table.layout.headings, strict=True)
        ):
            if kind == "m":
                # Dates and clock times are slow to read, so numbers go first.
                distinct = len(set(table.head[column]))
                clocks[column] = (distinct > 1, False, distinct)
            elif kind == "n" and column != key:
                values, channel = table.first_values(column), headed(heading)
                steps = np.diff(values)
                never_falls = len(steps) > 1 and (steps >= 0).all()
                rises = never_falls and (steps > 0).mean() > 0.1 * (values[0] < _UNIX) and not alone
                named = TIME_HEADING.search(heading) and (
                    never_falls or not self._is_signal(channel)
                )
                counts = _counts_rows(values) and not sampling.seconds_in(heading) and not alone
                if _INDEX.fullmatch(heading) or counts:
                    counters.append(column)
                elif named or (rises and not channel.unit):
                    clocks[column] = (True, True, int(np.count_nonzero(steps)))
        return sorted(clocks, key=clocks.__getitem__, reverse=True), counters

    def _signal_columns(self) -> list[int]:
        """The other columns of numbers, and those that start empty but are named as signals."""
        table, taken = self._table, self._clocks + self._counters
        kinds = {column: kind for column, kind in enumerate(table.pattern) if column not in taken}

        def is_late(column: int) -> bool:
            channel = headed(table.layout.headings[column])
            return "n" not in kinds.values() or self._is_signal(channel)

        return [i for i, kind in kinds.items() if kind == "n" or (kind == "-" and is_late(i))]

    def _time_columns(self) -> list[int]:
        """The finest clock whose unit can be told and, if it has no dates, any column of them."""
        finest = [column for column in self._clocks if self._units(column)][:1]
        if finest and self._table.has_only_times(finest[0]):
            return finest + [i for i in self._clocks if self._table.has_only_dates(i)][:1]
        return finest

    def _units(self, column: int) -> Sequence[float]:
        """The seconds that one unit of a clock may stand for."""
        table, heading = self._table, self._table.layout.headings[column]
        if stated := 1 if table.pattern[column] == "m" else sampling.seconds_in(heading):
            return [stated]
        times = table.first_values(column)
        evident = [unit] if (unit := sampling.evident_unit(times)) else []
        # Units of time lie a thousandfold apart and the rates do not, so only one can fit. But
        # whole numbers with no such heading may count anything.
        is_time = TIME_HEADING.search(heading) or times[0] > _LARGEST_COUNT
        return [*moments.UNITS, *evident] if self._rates and is_time else evident

    def _on_clock(
        self, chosen: Sequence[int], timed: Sequence[int], known: float | None
    ) -> tuple[NDArray[np.float32], NDArray[np.float64], sampling.Timing]:
        """The rows in order of time, the times of the first, and what all the times show."""
        # All the times at once would take several times the memory of the signal.
        with suppress(sampling.UnevenError):
            return self._timed(self._blocks(chosen, timed), timed[0], known)
        return self._timed([Block.joined(self._blocks(chosen, timed))], timed[0], known)

    def _timed(
        self, blocks: Iterable[Block], clock: int, known: float | None
    ) -> tuple[NDArray[np.float32], NDArray[np.float64], sampling.Timing]:
        timer, rows = sampling.Timer(self._units(clock), self._rates or (0, np.inf), known), None
        for block in blocks:
            times, values = reduce(np.add, block.times.T), block.values
            if rows is None:
                rows, stamped_last = _Rows(values.shape[1]), bool(np.isnan(times[0]))
            # A row without a time belongs to a packet, which its first or its last row stamps.
            times = _filled(times[::-1])[::-1] if stamped_last else _filled(times)
            if times[-1] < times[0] and (times[1:] <= times[:-1]).all():
                if len(rows) or block.own != slice(0, len(times)):
                    raise sampling.UnevenError
                times, values = times[::-1], values[::-1]
            if not len(rows):
                first_times = times
            timer.add(times, block.own)
            rows.add(values[block.own])
        assert rows is not None
        return rows.array, first_times, timer.timing

    def _stated_rate(self, *, needed: bool) -> float | None:
        """One that can be read two ways is an error only if it is `needed`."""
        names = [channel.name.casefold() for channel in self.channels]

        def rank(words: str) -> int:
            # All the columns share their rows, and so the rate of any one of them.
            is_here = any(len(name) > 2 and name[:3] in words.casefold() for name in names)
            return max(self._rank(words), is_here - 1)

        with suppress(*() if needed else (ValueError,)):
            found = stated_rate.statements(self.preamble, is_fast=self._rates is not None)
            return stated_rate.chosen(found, rank, self._rates)
        return None


class _Rows:
    """Rows of samples that grow in place. Joining them at the end would take twice the memory."""

    def __init__(self, width: int) -> None:
        self._width, self._content = width, bytearray()

    def __len__(self) -> int:
        return len(self._content) // (4 * self._width)

    def add(self, rows: NDArray[np.float32]) -> None:
        self._content += np.ascontiguousarray(rows).data

    @property
    def array(self) -> NDArray[np.float32]:
        return np.frombuffer(self._content, np.float32).reshape(-1, self._width)


def _starts_with_counts(times: NDArray[np.float64], rows: NDArray[np.float32]) -> bool:
    """Whether the first row has no time, but the same count of samples for each channel."""
    if len(rows) <= 100 or not (rows[0] == max(rows[0, 0], 100)).all():
        return False
    is_untimed = np.isnan(times[0]) or times[1] < times[0] == rows[0, 0]
    return bool(is_untimed and not np.isnan(times[1:100]).any())


def _filled(times: NDArray[np.float64]) -> NDArray[np.float64]:
    """With the time before in place of each NaN, or else the first."""
    if not (empty := np.isnan(times)).any():
        return times
    return times[np.maximum.accumulate(np.where(empty, empty.argmin(), np.arange(len(times))))]


def _settled(
    given: float | None, stated: float | None, timing: sampling.Timing | None, advice: str
) -> float | None:
    """The rate. A sample's own time counts for more than a stated rate, and a packet's for less."""
    if timing and (timing.is_regular or not stated):
        found, source, agrees = timing.fs, "times show", given and timing.agrees_with(given)
    elif stated:
        found, source, agrees = stated, "header gives", given and abs(given / stated - 1) < 0.02
    else:
        return given
    if given and not agrees:
        raise ValueError(
            f"its {source} a rate of {found:g} Hz, not {given:g}: leave out --fs{advice}"
        )
    return given or found


def _counted_start(times: NDArray[np.float64]) -> start.Start:
    """The first of some Unix times or a spreadsheet's days."""
    epoch, unit = (len(times) and moments.epoch_and_unit(times[:1])) or ("", 0)
    if not epoch or (unit == moments.DAY and sampling.evident_unit(times) != unit):
        return None
    first = datetime.fromisoformat(epoch) + timedelta(seconds=round(times[0] * unit, 3))
    # Devices count from epochs of their own too, and few wrote Unix time before this.
    if first.year < _FIRST_COUNTED_YEAR:
        return None
    return start.known(first.date(), first.time().replace(tzinfo=None if unit > 1 else UTC))


def _counts_rows(values: NDArray[np.float64]) -> bool:
    """Whether `values` go up by one, but where they skip some rows or start again."""
    steps = np.diff(values)
    if len(steps) < 2 or values[0] > _LARGEST_COUNT:
        return False
    # Whole milliseconds at just over 1,000 Hz also go up by one, but now and then repeat.
    return bool((steps == 1).mean() > 0.9 and steps.all())


def headed(heading: str, unit: str = "") -> Channel:
    """A heading such as `II (mV)` or `ecg_uV` as a name and a unit."""
    # `Ecg M V` is not in volts.
    heading = re.sub(r"(?i)\b([muµμ])[ _](v)\b", r"\1\2", heading)
    # A bare V is volts only in brackets or after a name: `V`, `Lead V` and `V1` are leads.
    for word in reversed(list(preamble.WORD.finditer(heading))):
        if not millivolts_in(word[0]):
            continue
        before, after = heading[: word.start()], heading[word.end() :]
        is_lead = len(word[0]) == 1 and (_BEFORE_LEAD.fullmatch(before) or after[:1].isdigit())
        if not is_lead:
            return Channel(before.rstrip(" _/([").removesuffix(" in"), word[0])
    return Channel(heading, unit)


def with_gaps(
    channels: list[Channel], rows: NDArray[np.float32], gaps: Gaps, fs: float | None
) -> Samples:
    """Gaps are filled only when they are fetched."""
    missing = np.rint(gaps.missing).clip(min=0).astype(np.int64)
    if not missing.any():
        return Samples(channels, len(rows), fs, lambda start, stop: rows[start:stop].copy())
    # Between two gaps is a run of rows, which the gaps before it shift.
    shifts, edges = np.append(0, missing.cumsum()), np.r_[0, gaps.rows + 1, len(rows)]
    begins, ends = edges[:-1] + shifts, edges[1:] + shifts

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        values = np.full((stop - start, len(channels)), np.nan, np.float32)
        runs = slice(ends.searchsorted(start, "right"), begins.searchsorted(stop))
        lows, highs = begins[runs].clip(min=start), ends[runs].clip(max=stop)
        if len(lows):
            first, last = lows[0] - shifts[runs][0], highs[-1] - shifts[runs][-1]
            places = np.arange(first, last) + shifts[runs].repeat(highs - lows)
            values[places - start] = rows[first:last]
        return values

    return Samples(channels, int(ends[-1]), fs, fetch)
