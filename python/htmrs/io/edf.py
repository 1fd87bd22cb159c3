"""EDF and BDF files, with or without the "+", continuous or not."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import edfio
import numpy as np
from numpy.typing import NDArray

from htmrs.io.channels import Channel, Samples, Source, check_gaps
from htmrs.io.errors import plain_errors
from htmrs.io.start import Start, known

# Places in the header, by the EDF specification.
# Each signal adds 256 bytes to the fixed 256, field by field.
_KIND, _RECORD_COUNT, _SIGNAL_COUNT = slice(192, 197), slice(236, 244), slice(252, 256)
_HEADER_BYTES, _RECORD_SECONDS = slice(184, 192), slice(244, 252)
_BLOCK, _LABEL, _BEFORE_SIZES = 256, 16, 216
_BEFORE_RANGES, _AFTER_RANGES = 104, 136
# Limits: on memory, and on rates in Hz and values, far above those of any signal.
_BYTES_AT_ONCE = 8 << 20
_FASTEST, _LARGEST = 1e9, 1e30


class _File:
    """Hands edfio a few data records at a time. Given a whole file, it keeps all that it reads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            # Some recorders pad the fields with zero bytes, where the standard has spaces.
            fixed = file.read(_BLOCK).replace(b"\0", b" ")
            if (count := int(fixed[_SIGNAL_COUNT])) < 1:
                raise ValueError(f"its header gives {count} signals")
            self.header = bytearray(fixed + file.read(_BLOCK * count).replace(b"\0", b" "))
        # And some write numbers with the decimal comma of their country.
        ranges = slice(_BLOCK + _BEFORE_RANGES * count, _BLOCK + _AFTER_RANGES * count)
        for field in (_RECORD_SECONDS, ranges):
            self.header[field] = self.header[field].replace(b",", b".")
        self._is_bdf = fixed.startswith(b"\xff")
        sizes = np.frombuffer(self.header, "S8", count, _BLOCK + _BEFORE_SIZES * count).astype(int)
        if sizes.min() < 0:
            raise ValueError(f"its header gives {sizes.min()} samples in a data record")
        self._sizes = sizes * (3 if self._is_bdf else 2)
        self._labels = np.frombuffer(self.header, f"S{_LABEL}", count, _BLOCK)
        self.record_bytes = int(self._sizes.sum())
        present = (path.stat().st_size - len(self.header)) // self.record_bytes
        # A recorder that was never stopped leaves -1, or the 0 with which it began.
        stated = int(fixed[_RECORD_COUNT])
        self.records = present if stated in (-1, 0) else min(stated, present)
        self.notes: tuple[str, ...] = ()
        if present < stated:
            if present < 1:
                raise ValueError(f"0 of its {stated} data records are there")
            self.notes = (f"The file is cut short: {present} of {stated} data records are there.",)

    def records_from(self, first: int, count: int) -> edfio.Edf | edfio.Bdf:
        content = bytearray(self.header)
        content[_HEADER_BYTES] = b"%-8d" % len(self.header)
        content[_RECORD_COUNT] = b"%-8d" % count
        with self.path.open("rb") as file:
            file.seek(len(self.header) + first * self.record_bytes)
            content += file.read(count * self.record_bytes)
        reader = edfio.read_bdf if self._is_bdf else edfio.read_edf
        return reader(content, header_encoding="latin-1")

    def onsets(self) -> NDArray[np.float64] | None:
        """When each data record starts, in seconds; None if each follows the last at once."""
        if not self.header[_KIND].endswith(b"+D"):
            return None
        clock = np.flatnonzero(np.strings.find(self._labels, b"DF Annotations") == 1)[0]
        start = len(self.header) + int(self._sizes[:clock].sum())
        onsets = np.empty(self.records)
        with self.path.open("rb") as file:
            for record in range(self.records):
                file.seek(start + record * self.record_bytes)
                onsets[record] = float(re.split(b"[\x14\x15]", file.read(self._sizes[clock]))[0])
        return onsets - float(onsets[0])


def open_source(path: Path) -> Source:
    """Open the file. The time between the records of a discontinuous one becomes gaps."""
    with plain_errors("it"):
        file = _File(path)
    if file.records < 1:
        raise ValueError("its header gives a length of 0 samples")
    with plain_errors("it"):
        head = file.records_from(0, 1)
        channels = [
            Channel(_text(s.label), _text(s.physical_dimension), s.sampling_frequency)
            for s in head.signals
        ]
        return Source(channels, partial(_read, file, head, channels, file.onsets(), _start(head)))


def _read(
    file: _File,
    head: edfio.Edf | edfio.Bdf,
    channels: Sequence[Channel],
    onsets: NDArray[np.float64] | None,
    began: Start,
    chosen: Sequence[int],
) -> Samples:
    signals, notes, kept = head.signals, file.notes, [channels[i] for i in chosen]
    fs, size = channels[chosen[0]].fs, signals[chosen[0]].samples_per_data_record
    if not 0 < fs < _FASTEST:
        raise ValueError(f"its header gives a rate of {fs:g} Hz")
    # Without a range that it can read, edfio would give the converter's steps as physical values.
    with plain_errors("its header"):
        ranges = [(*signals[i].physical_range, *signals[i].digital_range) for i in chosen]
    if not (np.abs(ranges) < _LARGEST).all():
        raise ValueError("its header gives a channel a range that no signal has")
    for column, (low, high, lowest, highest) in enumerate(ranges):
        # edfio then gives the converter's steps, which are in no unit.
        if low == high or lowest == highest:
            kept[column] = Channel(kept[column].name, "", fs)
            notes += (f"Channel {chosen[column] + 1} has no scale: its minimum is its maximum.",)
    if onsets is not None:
        check_gaps(float(np.abs(onsets).max()) * fs - file.records * size)
    starts = np.arange(file.records) * size if onsets is None else np.rint(onsets * fs).astype(int)
    if (np.diff(starts) < size - 1).any():
        raise ValueError("its data records overlap in time")
    at_once = max(1, _BYTES_AT_ONCE // file.record_bytes)

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        first, last = np.searchsorted(starts, [start - size + 1, stop]).tolist()
        # Room for the parts of the first and last record that lie outside the range.
        values = np.full((stop - start + 2 * size, len(chosen)), np.nan, np.float32)
        for record in range(first, last, at_once):
            count = min(at_once, last - record)
            rows = (starts[record : record + count, None] + np.arange(size) + size - start).ravel()
            with plain_errors(str(file.path)):
                stored = file.records_from(record, count).signals
                for column, index in enumerate(chosen):
                    values[rows, column] = stored[index].data
        return values[size:-size]

    return Samples(kept, int(starts[-1]) + size, fs, fetch, began, notes)


def _text(field: str) -> str:
    """The standard asks for ASCII. Where a file has more, it is UTF-8 or else Latin-1."""
    with suppress(UnicodeError):
        return field.encode("latin-1").decode()
    return field


def _start(head: edfio.Edf | edfio.Bdf) -> Start:
    day = clock = None
    # Either may be anonymised or misspelled.
    with suppress(ValueError, LookupError, OverflowError):
        clock = head.starttime
        day = head.startdate
    return known(day, clock)
