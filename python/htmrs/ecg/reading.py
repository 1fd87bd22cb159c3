"""Opening a recording, whatever its format."""

from collections.abc import Sequence
from pathlib import Path

from htmrs.ecg.recording import Recording
from htmrs.files import StrPath


def read(path: StrPath, *, leads: str | Sequence[str] = ()) -> Recording:
    """Open a WFDB record, named with or without `.hea`.

    `leads` chooses channels by name or by number from 1; the default is every ECG channel.
    """
    from htmrs.ecg.formats import wfdb_record

    wanted = [leads] if isinstance(leads, str) else list(leads)
    try:
        return wfdb_record.read(locate(path), wanted)
    except ValueError as error:
        error.args = (f"{path}: {error}",)
        raise


def locate(path: StrPath) -> Path:
    """The file that describes the recording: for a WFDB record, its header."""
    given = Path(path).expanduser()
    header = Path(f"{given}.hea")
    if header.is_file():
        return header
    if given.suffix.lower() in (".dat", ".mat", ".atr") and given.with_suffix(".hea").is_file():
        return given.with_suffix(".hea")
    return given
