"""Signals in a table, as devices and spreadsheets export them: its clock, channels and units."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs.io import moments, sampling, start
from htmrs.io.channels import Channel, Samples, millivolts_in
from htmrs.io.table import Table

_TIME = re.compile(r"(?i)^t\b|^t_|time|zeit|temps|tiempo|tempo|tijd|elapsed")
_ELAPSED = re.compile(r"(?i)elapsed|relative")
_INDEX = re.compile(
    r"(?i)(#|id|idx|index|row|n[or]?\.?|unnamed: 0|sample ?_?(#|n.*|i.*)|time\W+samples\W*)"
)
_STATED_RATE = re.compile(
    r"(?i)(?:sampl\w{0,20}[ _]?(?:rate|freq)|abtast|messrate|chantillonnage|muestreo|\bfs\b)"
    r"[^\W\d]{0,20}(?:[^\w\n]|[(\[][^\d\n]{1,20}[)\]]|in|is|of|hz){0,30}?"
    r"(\d+)(?:[.,](\d+))? ?(k(?=hz|s))?"
)
_WORD = re.compile(r"[^\W\d_]+")
_BEFORE_LEAD = re.compile(r"(?i)(?:.*(?:lead|ableitung)[ _])?")
# Unix time in milliseconds lies above this, and no count of rows does.
_LARGEST_COUNT = 1e11
# Below this, a rate such as 1.000 may be written in groups of digits: no ECG is sampled so slowly.
_FASTEST_KILOHERTZ = 50
_FIRST_COUNTED_YEAR = 2005


class SignalTable:
    """A table's columns, sorted into clocks, counters of rows and `channels`.

    `is_signal` tells a channel that is surely a signal by its name. `rates` are the lowest and
    highest that such signals have, where that is known.
    """

    def __init__(
        self,
        path: Path,
        is_signal: Callable[[Channel], bool] = lambda channel: False,
        rates: tuple[float, float] | None = None,
    ) -> None:
        self._table = table = Table(path)
        self._is_signal, self._rates, self.preamble = is_signal, rates, table.layout.preamble
        self._clocks, self._counters = self._clocks_and_counters()
        self._columns = self._signal_columns()
        unit = _stated_unit(table.layout.preamble)
        self.channels = [_channel(table.layout.headings[i], unit) for i in self._columns]

    @property
    def is_sideways(self) -> bool:
        """Whether the whole table has no more rows than channels."""
        return self._table.is_short and len(self._table.head) <= len(self.channels)

    def read(self, chosen: Sequence[int], fs: float | None) -> Samples:
        """Read the whole file. The rate is `fs`, or what its times show, or what it states."""
        table = self._table
        timed = self._time_columns() if fs is None else []
        axes = timed or [i for i in self._counters if _counts_rows(table.first_values(i))][:1]
        times, rows = table.read(axes, [self._columns[i] for i in chosen])
        if axes and not (filled := np.isfinite(times).any(1) | np.isfinite(rows).any(1)).all():
            times, rows = times[filled], rows[filled]
        times = times.sum(axis=1) if axes else np.empty(0)
        if not len(rows):
            raise ValueError("it has no samples")
        if timed:
            fs, rows, missing = self._on_clock(rows, times, timed[0])
        else:
            # Empty rows at the end are no gap.
            rows = rows[: len(rows) - np.isnan(rows[::-1]).all(axis=1).argmin()]
            missing = sampling.skipped(times[: len(rows)])
        fs = self._stated_rate() if fs is None else fs
        samples = _with_gaps([self.channels[i] for i in chosen], rows, missing, fs)
        return replace(samples, start=self._start())

    def _start(self) -> start.Start:
        """By the first row's date and time, or else by one above the table, or else a count."""
        table = self._table
        spelled = [i for i in sorted(self._clocks) if table.pattern[i] == "m"]
        clocks = [i for i in spelled if not _ELAPSED.search(table.layout.headings[i])]
        rows = (" ".join(row) for row in table.head[clocks].to_numpy() if any(row))
        found = start.spelled_in(next(rows, "")) or start.spelled_in(self.preamble, needs_date=True)
        counted = (_counted_start(table.first_values(i)) for i in self._clocks if i not in spelled)
        return found or next(filter(None, counted), None)

    def _clocks_and_counters(self) -> tuple[list[int], list[int]]:
        """The columns of times, finest first, and the columns that only count rows."""
        table, clocks, counters = self._table, {}, []
        # A column that stands alone is the signal, even if it only rises.
        alone = table.pattern.count("n") == 1
        for column, (kind, heading) in enumerate(
            zip(table.pattern, table.layout.headings, strict=True)
        ):
            if kind == "m":
                # Dates and clock times are slow to read, so numbers go first.
                distinct = table.head[column].nunique()
                clocks[column] = (distinct > 1, False, distinct)
            elif kind == "n":
                values, channel = table.first_values(column), _channel(heading)
                steps = np.diff(values)
                never_falls = len(steps) > 1 and (steps >= 0).all()
                rises = never_falls and (steps > 0).mean() > 0.1 and not alone
                named = _TIME.search(heading) and (never_falls or not self._is_signal(channel))
                counts = _counts_rows(values) and not sampling.seconds_in(heading) and not alone
                if _INDEX.fullmatch(heading) or counts:
                    counters.append(column)
                elif named or (rises and not channel.unit):
                    clocks[column] = (True, True, np.count_nonzero(steps))
        return sorted(clocks, key=clocks.__getitem__, reverse=True), counters

    def _signal_columns(self) -> list[int]:
        """The other columns of numbers, and those that start empty but are named as signals."""
        table, taken = self._table, self._clocks + self._counters
        kinds = {column: kind for column, kind in enumerate(table.pattern) if column not in taken}

        def is_late(column: int) -> bool:
            channel = _channel(table.layout.headings[column])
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
        is_time = _TIME.search(heading) or times[0] > _LARGEST_COUNT
        return [*moments.UNITS, *evident] if self._rates and is_time else evident

    def _on_clock(
        self, rows: NDArray[np.float32], times: NDArray[np.float64], column: int
    ) -> tuple[float, NDArray[np.float32], NDArray[np.int64]]:
        """The rate, the rows in order of time, and the samples that are missing after each."""
        # A row without a time belongs to the packet of the row above.
        times = pd.Series(times).ffill().bfill().to_numpy()
        if len(times) and (times[1:] <= times[:-1]).all():
            rows, times = rows[::-1], times[::-1]
        fs, missing = sampling.place(times, self._units(column), self._rates or (0, np.inf))
        return fs, rows, missing

    def _stated_rate(self) -> float | None:
        stated = _STATED_RATE.search(self.preamble)
        if not stated:
            return None
        whole, fraction, kilo = stated.groups("")
        rate = float(f"{whole}.{fraction}")
        grouped = len(fraction) == 3 and rate < _FASTEST_KILOHERTZ
        if grouped and not (kilo or self._rates):
            raise ValueError(f"its rate may be {rate:g} Hz or {whole}{fraction}: give it with --fs")
        return round(rate * 1000, 6) if kilo or grouped else rate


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


def _channel(heading: str, unit: str = "") -> Channel:
    """A heading such as `II (mV)` or `ecg_uV` as a name and a unit."""
    # `Ecg M V` is not in volts.
    heading = re.sub(r"(?i)\b([muµμ])[ _](v)\b", r"\1\2", heading)
    # A bare V is volts only in brackets or after a name: `V`, `Lead V` and `V1` are leads.
    for word in reversed(list(_WORD.finditer(heading))):
        before, after = heading[: word.start()], heading[word.end() :]
        is_lead = len(word[0]) == 1 and (_BEFORE_LEAD.fullmatch(before) or after[:1].isdigit())
        if millivolts_in(word[0]) and not is_lead:
            return Channel(before.rstrip(" _/([").removesuffix(" in"), word[0])
    return Channel(heading, unit)


def _stated_unit(preamble: str) -> str:
    # After a number, as in `10 mm/mV`, a unit is that of a setting.
    words = _WORD.findall(re.sub(r"\d[\d.]* ?[^\s,;|]*", " ", preamble))
    return next((word for word in words if len(word) > 1 and millivolts_in(word)), "")


def _with_gaps(
    channels: list[Channel], rows: NDArray[np.float32], missing: NDArray[np.int64], fs: float | None
) -> Samples:
    """`missing` counts the samples after each row. Gaps are filled only when they are fetched."""
    if not missing.any():
        return Samples(channels, len(rows), fs, lambda start, stop: rows[start:stop].copy())
    places = np.arange(len(rows)) + np.cumsum(missing) - missing

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        values = np.full((stop - start, len(channels)), np.nan, np.float32)
        within = slice(*np.searchsorted(places, [start, stop]))
        values[places[within] - start] = rows[within]
        return values

    return Samples(channels, int(places[-1]) + 1, fs, fetch)
