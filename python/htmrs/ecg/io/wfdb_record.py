"""WFDB records, as PhysioNet publishes them."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs.ecg.io.leads import choose_leads, lead_names
from htmrs.ecg.io.millivolts import as_recording
from htmrs.ecg.recording import Recording
from htmrs.io.channels import Channel, Samples, check_gaps, millivolts_in
from htmrs.io.errors import plain_errors
from htmrs.io.kinds import in_any_case
from htmrs.io.start import known

_ENDLESS_NUMBER = re.compile(rb"(?m)^[^#\n]*?\d{64}")
_FLAC, _MOST_COMPRESSION = ("508", "516", "524"), 10_000


class _Segment(NamedTuple):
    start: int
    stop: int
    signals: Sequence[wfdb.SignalHeader]


def read(header_path: Path, wanted: Sequence[str]) -> Recording:
    """Open the record. Only its last frame is read now, to find out whether it is whole."""
    if header_path.suffix in (".hea", ".wfdb"):
        with suppress(FileNotFoundError):
            return _open(header_path, wanted, header_path.with_name)
    # Names that came from a disk without letter case may differ from those that wfdb asks for, so
    # it gets a folder of links.
    links = Path(tempfile.mkdtemp(prefix="htmrs-"))

    def link(name: str, file: str | None = None) -> Path:
        target = in_any_case(header_path.with_name(file or name))
        target.stat()
        if not (links / name).exists():
            (links / name).symlink_to(target)
        return links / name

    with ExitStack() as on_failure:
        on_failure.callback(shutil.rmtree, links)
        name = header_path.with_suffix(header_path.suffix.lower()).name
        recording = _open(link(name, header_path.name), wanted, link)
        weakref.finalize(recording, on_failure.pop_all().close)
    return recording


def _open(header_path: Path, wanted: Sequence[str], beside: Callable[[str], Path]) -> Recording:
    """`beside` gives the path of a file that a header names."""
    with plain_errors("its header"):
        header = read_header(header_path)
        segments = list(_segments(header_path, header, beside))
        signals = segments[0].signals
        if isinstance(header, wfdb.SingleSegmentHeader) and len(signals) != header.n_signals:
            raise ValueError(f"it describes {len(signals)} of its {header.n_signals} signals")
    channels = [_channel(signal, header.fs) for signal in signals]
    chosen = choose_leads(channels, wanted)
    for segment in segments if header_path.suffix == ".hea" else ():
        _check_files(segment, beside)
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
        with plain_errors(f"the signal of {header_path.stem}"), np.errstate(all="ignore"):
            record = wfdb.read_record(
                header_path,
                layout="expanded",
                start=start,
                stop=stop,
                channels=chosen,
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

    if header.n_frames == 0:
        raise ValueError("its header gives a length of 0 samples")
    if header.n_frames is None:
        held = frames(0, None)
        samples = Samples(
            leads, len(held), leads[0].fs, lambda start, stop: held[start:stop].copy()
        )
    else:
        stored = sum(
            segment.stop - segment.start
            for segment in segments
            if any(map(_is_stored, segment.signals))
        )
        check_gaps((header.n_frames - stored) * per_frame)
        frames(header.n_frames - 1, header.n_frames)
        samples = Samples(leads, header.n_frames * per_frame, leads[0].fs, fetch)
    start = known(header.base_date, header.base_time)
    return as_recording(replace(samples, start=start), lead_names(leads))


def read_header(path: Path) -> wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader:
    """The header in a file whose suffix has any letter case."""
    if path.suffix != path.suffix.lower():
        with tempfile.TemporaryDirectory() as folder:
            (link := Path(folder, path.stem + path.suffix.lower())).symlink_to(path.absolute())
            return read_header(link)
    # wfdb's patterns would take minutes over such a number.
    if path.suffix == ".hea" and _ENDLESS_NUMBER.search(path.read_bytes()):
        raise ValueError("it has a number of 64 digits or more")
    return wfdb.read_header(path)


def _is_stored(signal: wfdb.SignalHeader) -> bool:
    return bool(signal.file_name != "~" and signal.format != "0")


def _check_files(segment: _Segment, beside: Callable[[str], Path]) -> None:
    """Refuse a header that claims more than its files can hold, before wfdb makes room for it."""
    for signal in filter(_is_stored, segment.signals):
        frames = max(segment.stop - segment.start, signal.skew or 0)
        samples_a_byte = _MOST_COMPRESSION if signal.format in _FLAC else 1
        # The file of a signal that is not asked for may be absent.
        with suppress(FileNotFoundError):
            room = beside(signal.file_name).stat().st_size * samples_a_byte
            if (claimed := frames * signal.samples_per_frame) > room:
                raise ValueError(f"{signal.file_name} is cut short: expected {claimed} samples")


def _channel(signal: wfdb.SignalHeader, frame_rate: float) -> Channel:
    return Channel(signal.name or "", signal.units or "", frame_rate * signal.samples_per_frame)


def _segments(
    path: Path,
    header: wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader,
    beside: Callable[[str], Path],
) -> Iterator[_Segment]:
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
            inner = read_header(beside(f"{segment.name}.hea"))
        if isinstance(inner, wfdb.MultiSegmentHeader):
            raise ValueError(f"the segment {segment.name} has segments of its own")
        yield _Segment(start, stop, inner.signals)
