"""EDF and BDF files, with or without the "+", continuous or not."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import edfio
import numpy as np
from numpy.typing import NDArray

from htmrs.io.channels import Channel, Samples, Source, check_gaps
from htmrs.io.errors import plain_errors
from htmrs.io.packed import PackedFile
from htmrs.io.start import Start, known

# Places in the header, by the EDF specification.
# Each signal adds 256 bytes to the fixed 256, field by field.
_KIND, _RECORD_COUNT, _SIGNAL_COUNT = slice(192, 197), slice(236, 244), slice(252, 256)
_HEADER_BYTES, _RECORD_SECONDS = slice(184, 192), slice(244, 252)
_BLOCK, _LABEL, _BEFORE_SIZES = 256, 16, 216
_BEFORE_RANGES, _AFTER_RANGES = 104, 136
# Limits on rates in Hz and on values, far above those of any signal.
_FASTEST, _LARGEST = 1e9, 1e30


class _File:
    """edfio reads its header. Given the whole file, it would keep all the samples that it reads."""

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

    def first_record(self) -> edfio.Edf | edfio.Bdf:
        content = bytearray(self.header)
        content[_HEADER_BYTES] = b"%-8d" % len(self.header)
        content[_RECORD_COUNT] = b"%-8d" % 1
        with self.path.open("rb") as file:
            file.seek(len(self.header))
            content += file.read(self.record_bytes)
        reader = edfio.read_bdf if self._is_bdf else edfio.read_edf
        return reader(content, header_encoding="latin-1")

    def packed(self, chosen: Sequence[int], scales: Sequence[tuple[float, float]]) -> PackedFile:
        """The `chosen` of the signals that are no annotations, with the offset and gain of each."""
        width, annotations = (3, b"BDF Annotations") if self._is_bdf else (2, b"EDF Annotations")
        signals = np.flatnonzero(np.strings.rstrip(self._labels) != annotations)[list(chosen)]
        places = (self._sizes.cumsum() - self._sizes)[signals] // width
        channels = [(place, *scale) for place, scale in zip(places.tolist(), scales, strict=True)]
        length, run = self.record_bytes // width, int(self._sizes[signals[0]]) // width
        return PackedFile(
            self.path, len(self.header), 8 * width, length, run, channels, is_edf=True
        )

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
        head = file.first_record()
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
    with plain_errors("its header"):
        ranges = [(*signals[i].physical_range, *signals[i].digital_range) for i in chosen]
    if not (np.abs(ranges) < _LARGEST).all():
        raise ValueError("its header gives a channel a range that no signal has")
    scales = []
    for column, (low, high, lowest, highest) in enumerate(ranges):
        if gain := lowest != highest and (high - low) / (highest - lowest):
            scales.append((high / gain - highest, gain))
        else:
            # The converter's steps are in no unit.
            scales.append((0, 1))
            kept[column] = Channel(kept[column].name, "", fs)
            notes += (f"Channel {chosen[column] + 1} has no scale: its minimum is its maximum.",)
    packed = file.packed(chosen, scales)
    if onsets is None:
        return Samples(kept, file.records * size, fs, packed.fetch, began, notes)
    check_gaps(float(np.abs(onsets).max()) * fs - file.records * size)
    starts = np.rint(onsets * fs).astype(int)
    if (np.diff(starts) < size - 1).any():
        raise ValueError("its data records overlap in time")

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        first, last = np.searchsorted(starts, [start - size + 1, stop]).tolist()
        # Room for the parts of the first and last record that lie outside the range.
        values = np.full((stop - start + 2 * size, len(chosen)), np.nan, np.float32)
        breaks = first + 1 + np.flatnonzero(np.diff(starts[first:last]) != size)
        for begin, end in pairwise([first, *breaks.tolist(), last] if first < last else []):
            at = starts[begin] + size - start
            values[at : at + (end - begin) * size] = packed.fetch(begin * size, end * size)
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
