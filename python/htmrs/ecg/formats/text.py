"""CSV and other delimited text, as devices and spreadsheets export it."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.formats import clock
from htmrs.ecg.formats.channels import Channel, choose_leads, is_named_as_ecg, millivolts_in
from htmrs.ecg.formats.table import Table
from htmrs.ecg.recording import Recording

_TIME = re.compile(r"(?i)^t\b|^t_|time|zeit|temps|tiempo|tempo|tijd|elapsed")
_INDEX = re.compile(r"(?i)(#|id|idx|index|row|n[or]?\.?|unnamed: 0|sample ?_?(#|n.*|i.*))")
_STATED_RATE = re.compile(
    r"(?i)(?:sampl\w*[ _]?(?:rate|freq)|abtast|messrate|chantillonnage|muestreo|\bfs\b)"
    r"[^\d\n]{0,30}(\d+(?:[.,]\d+)?) ?(k?)"
)
_STATED_LEAD = re.compile(r"(?im)^\W*(?:lead|ableitung)\W+(?:lead |ableitung )?(\w+)\W*$")
_WORD = re.compile(r"[^\W\d_]+")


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

    times, values = [], []
    for piece in table.read([*timed, *(columns[i] for i in chosen)]):
        if timed:
            piece = piece[np.isfinite(piece[:, 0])]
            times.append(piece[:, 0].copy())
        values.append(piece[:, len(timed) :].clip(-1e30, 1e30).astype(np.float32))
    signal = np.concatenate(values)
    if timed:
        unit = 1 if table.pattern[timed[0]] == "m" else clock.seconds_in(table.headings[timed[0]])
        fs, signal = _on_clock(signal, np.concatenate(times), unit)
    else:
        fs = _stated_rate(table.preamble) if fs is None else fs
        # Empty rows at the end are no gap.
        signal = signal[: len(signal) - np.isnan(signal[::-1]).all(axis=1).argmin()]

    leads = [channels[i] for i in chosen]
    signal *= [millivolts_in(lead.unit) or _likely_unit(signal) for lead in leads]
    # What stands above a column may be anything, such as the patient's name.
    names = [lead.name for lead in leads] if all(map(is_named_as_ecg, leads)) else None
    return Recording(signal, fs, names)


def _clocks_and_counters(table: Table) -> tuple[list[int], list[int]]:
    """The columns of times, finest first, and the columns that only count rows."""
    clocks, counters = {}, []
    for column, (kind, heading) in enumerate(zip(table.pattern, table.headings, strict=True)):
        if kind == "m":
            # Dates and clock times are slow to read, so numbers go first.
            clocks[column] = (table.head[column].nunique() > 1, False, table.head[column].nunique())
        elif kind == "n":
            steps = np.diff(table.first_values(column))
            counts = len(steps) > 1 and np.median(steps) == 1
            unit = clock.seconds_in(heading)
            rises = len(steps) > 1 and (steps >= 0).all() and (steps > 0).mean() > 0.1
            if _INDEX.fullmatch(heading) or (counts and not unit and (steps > 0).all()):
                counters.append(column)
            elif _TIME.search(heading) or (rises and not _channel(heading, "").unit):
                clocks[column] = (True, True, np.count_nonzero(steps))
    return sorted(clocks, key=clocks.__getitem__, reverse=True), counters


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
    # A bare V is volts only in brackets or after a name: `V` and `V1` are leads.
    for word in reversed(list(_WORD.finditer(heading))):
        is_lead = len(word[0]) == 1 and (not word.start() or heading[word.end() :][:1].isdigit())
        if millivolts_in(word[0]) and not is_lead:
            return Channel(heading[: word.start()].rstrip(" _/([").removesuffix(" in"), word[0])
    units = (word for word in _WORD.findall(preamble) if len(word) > 1 and millivolts_in(word))
    return Channel(heading, next(units, ""))


def _on_clock(
    rows: NDArray[np.float32], times: NDArray[np.float64], unit: float | None
) -> tuple[float, NDArray[np.float32]]:
    """The rate, and the rows in order of time with NaN where the times skip some."""
    if len(times) and (times[1:] <= times[:-1]).all():
        rows, times = rows[::-1], times[::-1]
    fs, missing = clock.place(times, unit)
    if missing.any():
        skipping = np.flatnonzero(missing)
        rows = np.insert(rows, np.repeat(skipping + 1, missing[skipping]), np.nan, axis=0)
    return fs, rows


def _stated_rate(preamble: str) -> float:
    stated = _STATED_RATE.search(preamble)
    if not stated:
        raise ValueError("it has no column of times and states no sampling rate: give it with --fs")
    return float(stated[1].replace(",", ".")) * (1000 if stated[2] else 1)


def _likely_unit(signal: NDArray[np.float32]) -> float:
    """Millivolts to a unit that the file does not name. An ECG spans about one millivolt."""
    present = signal[np.isfinite(signal[:, 0]), 0][:1_000_000]
    span = np.ptp(np.quantile(present, [0.005, 0.995])) if len(present) else 1
    return 1e3 if span < 0.03 else 1e-3 if span > 30 else 1
