"""WFDB records, as PhysioNet publishes them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs.ecg.formats.channels import Channel, choose_leads, lead_names
from htmrs.ecg.formats.errors import plain_errors
from htmrs.ecg.recording import Recording


def read(header_path: Path, wanted: Sequence[str]) -> Recording:
    """Open the record. Only its last frame is read now, to find out whether it is whole."""
    with plain_errors("its header"):
        header = wfdb.read_header(header_path)
        signals = _signals(header_path, header)
    channels = [
        Channel(signal.name or "", signal.units or "", header.fs * signal.samples_per_frame)
        for signal in signals
    ]
    chosen = choose_leads(channels, wanted)
    leads = [channels[i] for i in chosen]
    per_frame = signals[chosen[0]].samples_per_frame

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


def _signals(
    path: Path, header: wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader
) -> Sequence[wfdb.SignalHeader]:
    """A record in segments describes its signals in the first segment that is not a gap."""
    if isinstance(header, wfdb.MultiSegmentHeader):
        name = [segment.name for segment in header.segments if segment.name != "~"][0]  # noqa: RUF015
        if path.suffix == ".wfdb":
            header = wfdb.read_header(path, segment=name)
        else:
            header = wfdb.read_header(path.with_name(f"{name}.hea"))
    return list(header.signals)
