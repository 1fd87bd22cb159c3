"""The commonest kind of WFDB record: a standard header, and one whole file in format 16 or 212.

The wfdb library reads all the others. Importing it takes longer than reading a day of these.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, time
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs.io.channels import Channel, Samples, Source
from htmrs.io.packed import PackedFile
from htmrs.io.start import Start, known

_RECORD = re.compile(
    r"[-\w]+ (?P<count>\d{1,4}) (?P<fs>[1-9]\d{0,8}(?:\.\d{1,20})?) (?P<frames>[1-9]\d{0,14})"
    r"(?: (?P<clock>\d\d?:\d\d?:\d\d?)(?:\.(?P<fraction>\d{1,6}))?"
    r"(?: (?P<day>\d\d?/\d\d?/\d{4}))?)?",
    re.ASCII,
)
_SIGNAL = re.compile(
    r"(?P<file>[-\w]+\.\w+) (?P<format>16|212)(?:x(?P<run>[1-9]\d{0,3}))?(?:\+(?P<offset>\d{1,9}))?"
    r" (?P<gain>-?\d{1,12}(?:\.\d{0,20})?)(?:\((?P<baseline>-?\d{1,9})\))?(?:/(?P<unit>[!-~]+))?"
    r" \d{1,2} (?P<zero>-?\d{1,9})(?: -?\d{1,10}){3} (?P<name>[!-~][ -~]*)",
    re.ASCII,
)
_BITS = {"16": 16, "212": 12}
# By the specification, for a gain of 0.
_USUAL_GAIN = 200.0
# What is written has steps of a microvolt, up to 32 mV. The lowest integer marks a gap.
_WRITTEN_GAIN, _HIGHEST = 1000, 2**15 - 1


def signal_file(path: Path) -> Path | None:
    """The file that the header at `path` names; None unless the header is of this kind."""
    return path.with_name(header[1][0]["file"]) if (header := _header(path)) else None


def open_source(path: Path) -> Source | None:
    """The record whose header is at `path`; None unless it is of this kind."""
    if not (header := _header(path)):
        return None
    record, signals = header
    name, storage, offset = signals[0].group("file", "format", "offset")
    file, bits, frames = path.with_name(name), _BITS[storage], int(record["frames"])
    runs = [int(signal["run"] or 1) for signal in signals]
    channels = [
        Channel(signal["name"], signal["unit"] or "mV", float(record["fs"]) * run)
        for signal, run in zip(signals, runs, strict=True)
    ]

    def read(began: Start, chosen: Sequence[int]) -> Samples:
        kept, run = [channels[i] for i in chosen], runs[chosen[0]]
        places = [(sum(runs[:i]), *_calibration(signals[i])) for i in chosen]
        packed = PackedFile(file, int(offset or 0), bits, sum(runs), run, places, is_edf=False)
        return Samples(kept, frames * run, kept[0].fs, packed.fetch, began)

    with suppress(OSError, ValueError):
        if 8 * (file.stat().st_size - int(offset or 0)) >= frames * sum(runs) * bits:
            return Source(channels, partial(read, _start(record)))
    return None


def encoded(
    name: str, signal: NDArray[np.float32], fs: int, leads: Sequence[str], comments: Sequence[str]
) -> tuple[bytes, bytes]:
    """The header and the signal file, in format 16, for millivolts shaped (samples, leads)."""
    steps = np.rint(signal.astype(np.float64) * _WRITTEN_GAIN).clip(-_HIGHEST, _HIGHEST)
    samples = np.nan_to_num(steps, nan=-_HIGHEST - 1).astype("<i2")
    checksums = samples.sum(axis=0, dtype=np.int16)
    lines = [
        f"{name} {len(leads)} {fs} {len(samples)}",
        *(
            f"{name}.dat 16 {_WRITTEN_GAIN}(0)/mV 16 0 {first} {checksum} 0 {lead}"
            for first, checksum, lead in zip(samples[0], checksums, leads, strict=True)
        ),
        *(f"#{comment}" for comment in comments),
    ]
    return "".join(f"{line}\n" for line in lines).encode(), samples.tobytes()


def _header(path: Path) -> tuple[re.Match[str], list[re.Match[str]]] | None:
    """The record's line and those of its signals."""
    stripped = (line.strip() for line in path.read_bytes().splitlines())
    lines = [line.decode("latin-1") for line in stripped if line and not line.startswith(b"#")]
    if not lines or not (record := _RECORD.fullmatch(lines[0])):
        return None
    signals = list(filter(None, map(_SIGNAL.fullmatch, lines[1:])))
    stores = {signal.group("file", "format", "offset") for signal in signals}
    is_plain = len(stores) == 1 and len(signals) == len(lines) - 1 == int(record["count"])
    return (record, signals) if is_plain else None


def _calibration(signal: re.Match[str]) -> tuple[int, float]:
    return -int(signal["baseline"] or signal["zero"]), float(signal["gain"]) or _USUAL_GAIN


def _start(record: re.Match[str]) -> Start:
    day = clock = None
    if record["clock"]:
        hour, minute, second = map(int, record["clock"].split(":"))
        clock = time(hour, minute, second, int((record["fraction"] or "").ljust(6, "0")))
    if record["day"]:
        day = date(*map(int, reversed(record["day"].split("/"))))
    return known(day, clock)
