"""Opening a recording, whatever its format."""

import math
from collections.abc import Sequence
from pathlib import Path

from htmrs._utils.files import StrPath
from htmrs.ecg.io import printout
from htmrs.ecg.io.results import is_result
from htmrs.ecg.io.selection import noise_of, recording_of
from htmrs.ecg.recording import Recording
from htmrs.io.channels import Source
from htmrs.io.errors import naming
from htmrs.io.kinds import in_any_case, is_edf, is_from_device, is_page

# The files that lie beside a WFDB header.
_PARTS = (".dat", ".mat", ".atr")


def read(
    path: StrPath,
    *,
    fs: float | None = None,
    leads: str | Sequence[str] = (),
    layout: str | None = None,
    speed: float | None = None,
    ignore_times: bool = False,
) -> Recording:
    """Open a WFDB record, or an EDF, BDF, text, MATLAB or hospital recorder's file.

    A WFDB record is named with or without `.hea`. `fs` is the sampling rate, in Hz, of a file that
    does not give it. `leads` chooses channels by name or by number from 1; the default is every
    channel that is an ECG by its name and its signal. An `fs` that a text file's own times or
    stated rate contradict is an error, unless told to `ignore_times`.

    A picture or PDF of a printout is traced into a `Page`. Its `layout` ("3x4", "6x2", "12x1" or
    "single") and its `speed` in mm/s settle what the page does not show.

    Returns:
        The leads in millivolts, at the file's own rate. WFDB and EDF are read as they are needed.
    """
    wanted = [leads] if isinstance(leads, str) else list(leads)
    with naming(path):
        if is_page(file := locate(path)):
            recording: Recording = printout.read(file, wanted, layout, speed)
        elif layout is not None or speed is not None:
            raise ValueError("a layout and a speed are for pictures and PDFs of printouts")
        else:
            source, free_text = _open(file, fs, ignore_times)
            recording = recording_of(source, wanted, free_text=free_text)
        if fs is not None and not math.isclose(fs, recording.fs):
            raise ValueError(f"its header gives a rate of {recording.fs:g} Hz, not {fs:g}")
    return recording


def read_noise(path: StrPath) -> Recording:
    """Open a recording of pure noise, whose channels `read` would leave out or refuse."""
    with naming(path):
        return noise_of(_open(locate(path), None, False)[0])


def locate(path: StrPath) -> Path:
    """The file that describes the recording: for a WFDB record, its header."""
    given = Path(path).expanduser()
    if given.suffix.lower() == ".hea":
        return in_any_case(given)
    stems = [given, given.with_suffix("")] if given.suffix.lower() in _PARTS else [given]
    # A file that is a recording in itself spares the search of its folder.
    spelled = Path if given.is_file() and len(stems) == 1 else in_any_case
    headers = (spelled(Path(f"{stem}.hea")) for stem in stems)
    return next(filter(Path.is_file, headers), given)


def _open(path: Path, fs: float | None, ignore_times: bool) -> tuple[Source, bool]:
    """The file's channels, and whether their names are free text."""
    if path.is_dir():
        raise ValueError("it is a folder: name one recording in it")
    looks_like_edf = is_edf(path)
    if is_result(path):
        raise ValueError("it holds results of htmrs, not a signal: name the recording itself")
    # Each reader is imported only when needed, since their libraries are slow to load.
    if path.suffix == ".hea":
        from htmrs.ecg.io import wfdb_plain

        if plain := wfdb_plain.open_source(path.absolute()):
            return plain, False
    if path.suffix.lower() in (".hea", ".wfdb"):
        from htmrs.ecg.io import wfdb_record

        return wfdb_record.open_source(path.absolute()), False
    if looks_like_edf:
        from htmrs.io import edf

        return edf.open_source(path.absolute()), False
    if is_from_device(path):
        from htmrs.ecg.io import devices

        return devices.open_source(path), False
    if path.suffix.lower() == ".xml":
        raise ValueError("it is XML, but in no format of ECGs that htmrs reads")
    if path.suffix.lower() == ".mat":
        from htmrs.ecg.io import matlab

        return matlab.open_source(path, fs), True
    from htmrs.ecg.io import text

    return text.open_source(path, fs, ignore_times), True
