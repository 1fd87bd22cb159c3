"""The formats of hospitals' recorders, through ECGDataKit, which the extra `devices` installs."""

import warnings
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs.io.channels import Channel, Source, held
from htmrs.io.start import known

# A limit above real use: the library holds a file as 8-byte numbers, and a day's Holter has 300 MB.
MAX_FILE_BYTES = 1 << 30


def open_source(path: Path) -> Source:
    """The file's rhythm strips and their start. Nothing else is kept, nor quoted in errors."""
    try:
        import ecgdatakit
        import pydicom  # noqa: F401
    except ImportError:
        raise ValueError(
            'it looks like a hospital recorder\'s file, which needs: pip install "htmrs[devices]"'
        ) from None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError("it is over 1 GiB: save it as EDF or WFDB")
    if (kind := ecgdatakit.FileParser.detect_format(path)) is None:
        raise ValueError("it is in no format that htmrs reads")
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            record = ecgdatakit.FileParser.parse(path, units="mV")
    except ecgdatakit.ECGDataKitError:
        raise ValueError(f"it is {kind['name']}, but is damaged or holds no ECG") from None
    failed = any(issubclass(warning.category, ecgdatakit.ChecksumWarning) for warning in caught)
    # The library assumes a scale where some formats state none.
    is_scaled = not record.raw_metadata.get("scale_warning")
    channels = [
        Channel(lead.label, lead.units * is_scaled, lead.sampling_rate) for lead in record.leads
    ]
    began = record.recording.date
    return held(
        channels,
        [_without_calibration(lead.samples, lead.sampling_rate) for lead in record.leads],
        start=known(began.date(), began.timetz()) if isinstance(began, datetime) else None,
        notes=("The file fails its checksum, so some samples may be wrong.",) * failed,
    )


def _without_calibration(millivolts: NDArray[np.float64], fs: float) -> NDArray[np.float64]:
    """Some recorders end a strip with a square pulse, which would be taken for a beat."""
    last = millivolts[-round(fs) :]
    changes = np.flatnonzero(np.diff(last)) + 1
    if len(changes) < 3 or last[changes[-1]] != last[changes[-2] - 1]:
        return millivolts
    # The pulse and the level stretches on either side of it each hold one value for 40 ms or more.
    is_square = np.diff([*changes[-3:], len(last)]).min() >= 0.04 * fs
    # It is 1 mV high, and half that in the augmented leads.
    is_high = abs(last[changes[-2]] - last[-1]) >= 0.4
    return millivolts[: changes[-3] - len(last)] if is_square and is_high else millivolts
