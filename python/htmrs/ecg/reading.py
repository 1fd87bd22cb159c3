"""Opening a recording, whatever its format."""

import math
from collections.abc import Sequence
from pathlib import Path

from htmrs.ecg.formats.errors import naming
from htmrs.ecg.recording import Recording
from htmrs.files import StrPath

# The first eight bytes of an EDF file and of a BDF file.
_EDF_VERSIONS = (b"0       ", b"\xffBIOSEMI")


def read(path: StrPath, *, fs: float | None = None, leads: str | Sequence[str] = ()) -> Recording:
    """Open a WFDB record (named with or without `.hea`), an EDF or BDF file, or a CSV or text file.

    `fs` is the sampling rate of a text file, in Hz. `leads` chooses channels by name or by number
    from 1; the default is every ECG channel.
    """
    wanted = [leads] if isinstance(leads, str) else list(leads)
    with naming(path):
        recording = _open(locate(path), wanted, fs)
        if fs is not None and not math.isclose(fs, recording.fs):
            raise ValueError(f"its header gives a rate of {recording.fs:g} Hz, not {fs:g}")
    return recording


def locate(path: StrPath) -> Path:
    """The file that describes the recording: for a WFDB record, its header."""
    given = Path(path).expanduser()
    header = Path(f"{given}.hea")
    if header.is_file():
        return header
    if given.suffix.lower() in (".dat", ".mat", ".atr") and given.with_suffix(".hea").is_file():
        return given.with_suffix(".hea")
    return given


def _open(path: Path, wanted: Sequence[str], fs: float | None) -> Recording:
    # Each reader is imported only when needed, since their libraries are slow to load.
    with path.open("rb") as file:
        start = file.read(256)
    if not start.strip():
        raise ValueError("the file is empty")
    if path.suffix in (".hea", ".wfdb"):
        from htmrs.ecg.formats import wfdb_record

        return wfdb_record.read(path.absolute(), wanted)
    if path.suffix.lower() in (".edf", ".bdf") or (
        start[:8] in _EDF_VERSIONS and b"\n" not in start
    ):
        from htmrs.ecg.formats import edf

        return edf.read(path.absolute(), wanted)
    from htmrs.ecg.formats import text

    return text.read(path, wanted, fs)
