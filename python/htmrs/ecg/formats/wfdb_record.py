"""WFDB records, as PhysioNet publishes them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs.ecg.formats.channels import Channel, choose_leads, lead_names
from htmrs.ecg.formats.errors import plain_errors
from htmrs.ecg.recording import Recording


class _Segment(NamedTuple):
    start: int
    stop: int
    signals: Sequence[wfdb.SignalHeader]


def read(header_path: Path, wanted: Sequence[str]) -> Recording:
    """Open the record. Only its last frame is read now, to find out whether it is whole."""
    with plain_errors("its header"):
        header = wfdb.read_header(header_path)
        segments = list(_segments(header_path, header))
        signals = segments[0].signals
    channels = [_channel(signal, header.fs) for signal in signals]
    chosen = choose_leads(channels, wanted)
    leads = [channels[i] for i in chosen]
    per_frame = signals[chosen[0]].samples_per_frame
    # A segment has some of the signals, in an order and in units of its own.
    rescaled = [
        (segment, column, own.millivolts / lead.millivolts)
        for segment in segments[1:]
        for own in (_channel(signal, header.fs) for signal in segment.signals)
        for column, lead in enumerate(leads)
        if own.name == lead.name and own not in channels
    ]

    def frames(start: int, stop: int | None) -> NDArray[np.float32]:
        with plain_errors(f"the signal of {header_path.stem}"):
            record = wfdb.read_record(
                header_path,
                layout="expanded",
                start=start,
                stop=stop,
                channels=chosen,
                resolution=32,
            )
        millivolts = np.empty((len(record.signals.values[0]), len(leads)), np.float32)
        for column, values, lead in zip(millivolts.T, record.signals.values, leads, strict=True):
            np.multiply(values, lead.millivolts, out=column)
        for segment, index, factor in rescaled:
            first, last = (max(at - start, 0) * per_frame for at in (segment.start, segment.stop))
            millivolts[first:last, index] *= factor
        return millivolts

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        first, skipped = divmod(start, per_frame)
        return frames(first, -(-stop // per_frame))[skipped : skipped + stop - start]

    if header.n_frames == 0:
        raise ValueError("its header gives a length of 0 samples")
    if header.n_frames is None:
        return Recording(frames(0, None), leads[0].fs, lead_names(leads))
    frames(header.n_frames - 1, header.n_frames)
    shape = (header.n_frames * per_frame, len(leads))
    return Recording.on_demand(fetch, shape, leads[0].fs, lead_names(leads))


def _channel(signal: wfdb.SignalHeader, frame_rate: float) -> Channel:
    return Channel(signal.name or "", signal.units or "", frame_rate * signal.samples_per_frame)


def _segments(
    path: Path, header: wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader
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
            own = wfdb.read_header(path, segment=segment.name)
        else:
            own = wfdb.read_header(path.with_name(f"{segment.name}.hea"))
        yield _Segment(start, stop, own.signals)
