"""CSV and other delimited text, as devices and spreadsheets export it."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs.ecg.formats import clock
from htmrs.ecg.formats.channels import (
    Channel,
    choose_leads,
    is_named_as_ecg,
    millivolts_in,
    names_only_a_lead,
)
from htmrs.ecg.formats.table import Table
from htmrs.ecg.recording import MIN_RATE, Recording

_TIME = re.compile(r"(?i)^t\b|^t_|time|zeit|temps|tiempo|tempo|tijd|elapsed")
_INDEX = re.compile(
    r"(?i)(#|id|idx|index|row|n[or]?\.?|unnamed: 0|sample ?_?(#|n.*|i.*)|time\W+samples\W*)"
)
_STATED_RATE = re.compile(
    r"(?i)(?:sampl\w*[ _]?(?:rate|freq)|abtast|messrate|chantillonnage|muestreo|\bfs\b)"
    r"[^\W\d]*(?:[^\w\n]|[(\[][^\d\n]{1,20}[)\]]|in|is|of|hz){0,30}?"
    r"(\d+)(?:[.,](\d+))? ?(k(?=hz|s))?"
)
_STATED_LEAD = re.compile(r"(?im)^\W*(?:lead|ableitung)\W+(?:lead |ableitung )?(\w+)\W*$")
_WORD = re.compile(r"[^\W\d_]+")
_BEFORE_LEAD = re.compile(r"(?i)(?:.*(?:lead|ableitung)[ _])?")
# Unix time in milliseconds lies above this, and no count of rows does.
_LARGEST_COUNT = 1e11


def read(path: Path, wanted: Sequence[str], fs: float | None) -> Recording:
    """Read the whole file. The rate is `fs`, or what its times show, or what it states."""
    table = Table(path)
    clocks, counters = _clocks_and_counters(table)
    columns = _signal_columns(table, clocks + counters)
    channels = [_channel(table.headings[i], table.preamble) for i in columns]
    if len(channels) == 1 and (stated := _STATED_LEAD.search(table.preamble)):
        channels = [Channel(channels[0].name or stated[1], channels[0].unit)]
    chosen = choose_leads(channels, wanted)
    timed = clocks[:1] if fs is None else []
    axis = timed or [i for i in counters if _counts_rows(table.first_values(i))][:1]

    places, values = [], []
    for piece in table.read([*axis, *(columns[i] for i in chosen)]):
        if axis:
            piece = piece[np.isfinite(piece).any(axis=1)]
            places.append(piece[:, 0].copy())
        values.append(piece[:, len(axis) :].clip(-1e30, 1e30).astype(np.float32))
    signal = np.concatenate(values)
    if timed:
        unit = 1 if table.pattern[timed[0]] == "m" else clock.seconds_in(table.headings[timed[0]])
        fs, signal = _on_clock(signal, np.concatenate(places), unit)
    else:
        fs = _stated_rate(table.preamble) if fs is None else fs
        if axis:
            signal = _with_gaps(signal, clock.skipped(np.concatenate(places)))
        # Empty rows at the end are no gap.
        signal = signal[: len(signal) - np.isnan(signal[::-1]).all(axis=1).argmin()]

    leads = [channels[i] for i in chosen]
    unnamed = _likely_unit(signal, [i for i, lead in enumerate(leads) if not lead.unit])
    signal *= [millivolts_in(lead.unit) or unnamed for lead in leads]
    # What stands above a column may be anything, such as the patient's name.
    names = [lead.name for lead in leads] if all(map(names_only_a_lead, leads)) else None
    return Recording(signal, fs, names)


def _clocks_and_counters(table: Table) -> tuple[list[int], list[int]]:
    """The columns of times, finest first, and the columns that only count rows."""
    clocks, counters = {}, []
    for column, (kind, heading) in enumerate(zip(table.pattern, table.headings, strict=True)):
        if kind == "m":
            # Dates and clock times are slow to read, so numbers go first.
            clocks[column] = (table.head[column].nunique() > 1, False, table.head[column].nunique())
        elif kind == "n":
            values, channel = table.first_values(column), _channel(heading, "")
            steps = np.diff(values)
            never_falls = len(steps) > 1 and (steps >= 0).all()
            rises = never_falls and (steps > 0).mean() > 0.1
            named = _TIME.search(heading) and (never_falls or not is_named_as_ecg(channel))
            counts = _counts_rows(values) and not clock.seconds_in(heading)
            if _INDEX.fullmatch(heading) or counts:
                counters.append(column)
            elif named or (rises and not channel.unit):
                clocks[column] = (True, True, np.count_nonzero(steps))
    return sorted(clocks, key=clocks.__getitem__, reverse=True), counters


def _counts_rows(values: NDArray[np.float64]) -> bool:
    """Whether `values` go up by one, but where they skip some rows or start again."""
    steps = np.diff(values)
    if len(steps) < 2 or values[0] > _LARGEST_COUNT:
        return False
    # Whole milliseconds at just over 1,000 Hz also go up by one, but now and then repeat.
    return bool((steps == 1).mean() > 0.9 and steps.all())


def _signal_columns(table: Table, taken: list[int]) -> list[int]:
    """The other columns of numbers, and those that start empty but look like leads."""
    kinds = {column: kind for column, kind in enumerate(table.pattern) if column not in taken}

    def is_lead(column: int) -> bool:
        return "n" not in kinds.values() or is_named_as_ecg(_channel(table.headings[column], ""))

    return [i for i, kind in kinds.items() if kind == "n" or (kind == "-" and is_lead(i))]


def _channel(heading: str, preamble: str) -> Channel:
    """A heading such as `II (mV)` or `ecg_uV` as a name and a unit."""
    # `Ecg M V` is not in volts.
    heading = re.sub(r"(?i)\b([muµμ])[ _](v)\b", r"\1\2", heading)
    # A bare V is volts only in brackets or after a name: `V`, `Lead V` and `V1` are leads.
    for word in reversed(list(_WORD.finditer(heading))):
        before, after = heading[: word.start()], heading[word.end() :]
        is_lead = len(word[0]) == 1 and (_BEFORE_LEAD.fullmatch(before) or after[:1].isdigit())
        if millivolts_in(word[0]) and not is_lead:
            return Channel(before.rstrip(" _/([").removesuffix(" in"), word[0])
    # After a number, as in `10 mm/mV`, a unit is that of a setting.
    words = _WORD.findall(re.sub(r"\d[\d.]* ?[^\s,;|]*", " ", preamble))
    units = (word for word in words if len(word) > 1 and millivolts_in(word))
    return Channel(heading, next(units, ""))


def _on_clock(
    rows: NDArray[np.float32], times: NDArray[np.float64], unit: float | None
) -> tuple[float, NDArray[np.float32]]:
    """The rate, and the rows in order of time with NaN where the times skip some."""
    # A row without a time belongs to the packet of the row above.
    times = pd.Series(times).ffill().bfill().to_numpy()
    if len(times) and (times[1:] <= times[:-1]).all():
        rows, times = rows[::-1], times[::-1]
    fs, missing = clock.place(times, unit)
    return fs, _with_gaps(rows, missing)


def _with_gaps(rows: NDArray[np.float32], missing: NDArray[np.int64]) -> NDArray[np.float32]:
    if not missing.any():
        return rows
    skipping = np.flatnonzero(missing)
    return np.insert(rows, np.repeat(skipping + 1, missing[skipping]), np.nan, axis=0)


def _stated_rate(preamble: str) -> float:
    stated = _STATED_RATE.search(preamble)
    if not stated:
        raise ValueError("it has no column of times and states no sampling rate: give it with --fs")
    whole, fraction, kilo = stated.groups("")
    rate = float(f"{whole}.{fraction}")
    grouped = len(fraction) == 3 and rate < MIN_RATE
    return round(rate * 1000, 6) if kilo or grouped else rate


def _likely_unit(signal: NDArray[np.float32], leads: list[int]) -> float:
    """Millivolts to a unit that the file does not name. An ECG spans about one millivolt."""
    for lead in leads:
        # Flat stretches and dead leads say nothing of the unit.
        moving = signal[1:, lead][np.abs(np.diff(signal[:, lead])) > 0][:1_000_000]
        if len(moving):
            span = np.ptp(np.quantile(moving, [0.005, 0.995]))
            return 1e3 if span < 0.03 else 1e-3 if span > 30 else 1
    return 1
