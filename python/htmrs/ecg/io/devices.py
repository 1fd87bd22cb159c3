"""The formats of hospitals' recorders, through ECGDataKit, which the extra `devices` installs."""

import warnings
from datetime import datetime
from pathlib import Path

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
            "it looks like a hospital recorder's file, which needs: pip install 'htmrs[devices]'"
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
        [lead.samples for lead in record.leads],
        start=known(began.date(), began.timetz()) if isinstance(began, datetime) else None,
        notes=("The file fails its checksum, so some samples may be wrong.",) * failed,
    )
