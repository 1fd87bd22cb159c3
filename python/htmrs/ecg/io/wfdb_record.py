"""WFDB records, as PhysioNet publishes them."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs.ecg.io.wfdb_header import Header, mended, read_header, start_of
from htmrs.io.channels import Channel, Samples, Source, check_gaps, millivolts_in
from htmrs.io.errors import plain_errors
from htmrs.io.kinds import in_any_case
from htmrs.io.start import Start, known

_FLAC, _MOST_COMPRESSION = ("508", "516", "524"), 10_000
# Up to this many samples, one read of it all is quicker than several of its parts.
_READ_WHOLE = 1 << 17


class _Segment(NamedTuple):
    start: int
    stop: int
    signals: Sequence[wfdb.SignalHeader]


class _Files:
    """A record's files where wfdb can read them: in place, or else in a folder of stand-ins.

    wfdb takes neither a header that breaks the standard, nor names in another letter case.
    """

    def __init__(self, header: Path, names: Sequence[str]) -> None:
        self.header = header
        found = {name: in_any_case(header.with_name(name)) for name in names}
        found = {f"{header.stem}{header.suffix.lower()}": header, **found}
        texts = {name: mended(file) for name, file in found.items()}
        if all(file.name == name and texts[name] is None for name, file in found.items()):
            return
        folder = Path(tempfile.mkdtemp(prefix="htmrs-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.header = folder / next(iter(found))
        for name, file in found.items():
            if (text := texts[name]) is not None:
                (folder / name).write_bytes(text)
            elif file.exists():
                _stand_in(file, folder / name)


def _stand_in(file: Path, place: Path) -> None:
    # Windows allows symbolic links only to some users, and hard links only within a disk.
    for link in (place.symlink_to, place.hardlink_to):
        with suppress(OSError):
            link(file)
            return
    shutil.copyfile(file, place)


def open_source(path: Path) -> Source:
    """Open the record whose header is at `path`."""
    # A disk that ignores letter case takes the suffix as wfdb spells it.
    if (spelled := path.with_suffix(path.suffix.lower())).exists() and spelled.samefile(path):
        path = spelled
    with plain_errors("its header"):
        header = read_header(path)
        segments = list(_segments(path, header))
        signals = segments[0].signals
        if isinstance(header, wfdb.SingleSegmentHeader) and len(signals) != header.n_signals:
            raise ValueError(f"it describes {len(signals)} of its {header.n_signals} signals")
    names: list[str] = []
    if path.suffix.lower() == ".hea":
        for segment in segments:
            _check_files(segment, path)
            names += [signal.file_name for signal in filter(_is_stored, segment.signals)]
        names += [
            f"{part.name}.hea" for part in getattr(header, "segments", ()) if part.name != "~"
        ]
    began = known(header.base_date, header.base_time)
    if path.suffix.lower() == ".hea" and not header.base_date:
        began = start_of(path) or began
    channels = [_channel(signal, header.fs) for signal in signals]
    return Source(channels, partial(_read, _Files(path, names), header, segments, began))


def _read(
    files: _Files, header: Header, segments: list[_Segment], began: Start, chosen: Sequence[int]
) -> Samples:
    """Of a long record only the last frame is read now, to find out whether it is whole."""
    signals = segments[0].signals
    channels = [_channel(signal, header.fs) for signal in signals]
    leads = [channels[i] for i in chosen]
    per_frame = signals[chosen[0]].samples_per_frame
    # A segment has some of the signals, in an order and in units of its own.
    rescaled = [
        (segment, column, (millivolts_in(channel.unit) or 1) / (millivolts_in(lead.unit) or 1))
        for segment in segments[1:]
        for channel in (_channel(signal, header.fs) for signal in segment.signals)
        for column, lead in enumerate(leads)
        if channel.name == lead.name and channel not in channels
    ]

    def frames(start: int, stop: int | None) -> NDArray[np.float32]:
        with plain_errors(f"the signal of {files.header.stem}"), np.errstate(all="ignore"):
            record = wfdb.read_record(
                files.header,
                layout="expanded",
                start=start,
                stop=stop,
                channels=list(chosen),
                resolution=32,
            )
        values = np.stack(record.signals.values, axis=1, dtype=np.float32)
        for segment, index, factor in rescaled:
            first, last = (max(at - start, 0) * per_frame for at in (segment.start, segment.stop))
            values[first:last, index] *= factor
        return values

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        first, skipped = divmod(start, per_frame)
        return frames(first, -(-stop // per_frame))[skipped : skipped + stop - start]

    if not header.n_frames or header.n_frames * per_frame * len(leads) <= _READ_WHOLE:
        whole = frames(0, None)
        if not len(whole):
            raise ValueError("it has no samples")
        return Samples(leads, len(whole), leads[0].fs, lambda a, b: whole[a:b].copy(), began)
    stored = sum(
        segment.stop - segment.start
        for segment in segments
        if any(map(_is_stored, segment.signals))
    )
    check_gaps((header.n_frames - stored) * per_frame)
    frames(header.n_frames - 1, header.n_frames)
    return Samples(leads, header.n_frames * per_frame, leads[0].fs, fetch, began)


def _is_stored(signal: wfdb.SignalHeader) -> bool:
    return bool(signal.file_name != "~" and signal.format != "0")


def _check_files(segment: _Segment, header: Path) -> None:
    """Refuse a header that claims more than its files can hold, before wfdb makes room for it."""
    for signal in filter(_is_stored, segment.signals):
        frames = max(segment.stop - segment.start, signal.skew or 0)
        samples_a_byte = _MOST_COMPRESSION if signal.format in _FLAC else 1
        # The file of a signal that is not asked for may be absent.
        with suppress(FileNotFoundError):
            room = in_any_case(header.with_name(signal.file_name)).stat().st_size * samples_a_byte
            if (claimed := frames * signal.samples_per_frame) > room:
                raise ValueError(f"{signal.file_name} is cut short: expected {claimed} samples")


def _channel(signal: wfdb.SignalHeader, frame_rate: float) -> Channel:
    return Channel(signal.name or "", signal.units or "", frame_rate * signal.samples_per_frame)


def _segments(path: Path, header: Header) -> Iterator[_Segment]:
    """The segments that are not gaps, placed in frames. The first describes all the signals."""
    if not isinstance(header, wfdb.MultiSegmentHeader):
        yield _Segment(0, header.n_frames or 0, header.signals)
        return
    stop = 0
    for segment in header.segments:
        start, stop = stop, stop + segment.n_frames
        if segment.name == "~":
            continue
        if path.suffix == ".wfdb":
            inner = wfdb.read_header(path, segment=segment.name)
        else:
            inner = read_header(in_any_case(path.with_name(f"{segment.name}.hea")))
        if isinstance(inner, wfdb.MultiSegmentHeader):
            raise ValueError(f"the segment {segment.name} has segments of its own")
        yield _Segment(start, stop, inner.signals)
