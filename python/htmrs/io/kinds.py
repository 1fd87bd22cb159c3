"""Finding a file and telling its format, without the readers' slow libraries."""

import re
from pathlib import Path

EDF_SUFFIXES = (".edf", ".bdf")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
DEVICE_SUFFIXES = (".dcm", ".dicom", ".scp", ".mwf", ".mfer", ".mfr", ".xle", ".arc")
"""Of the formats of hospitals' recorders, but for those that other files have too."""
# How DICOM, SCP-ECG and ISHNE files start, and the roots of ECGs in XML and in JSON.
_DEVICE_START = re.compile(rb"(?s).{128}DICM|.{16}SCPECG|ISHNE1\.0")
_DEVICE_ROOT = re.compile(
    rb"(?is)[^\w<]*<.*?\b(?:AnnotatedECG|RestingECG|MuseInfo|ACQUISITION_TIME)"
    rb'|[^\w{]*\{.*?"recordedAt"'
)
PAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pdf")
# The first eight bytes of an EDF file and of a BDF file.
_EDF_VERSIONS = (b"0       ", b"\xffBIOSEMI")


def is_edf(path: Path) -> bool:
    """Whether the file is EDF or BDF, by its name or its start. An empty one is an error."""
    with path.open("rb") as file:
        start = file.read(256)
    if not start.strip() and len(start) < 256:
        raise ValueError("the file is empty")
    return path.suffix.lower() in EDF_SUFFIXES or (
        start[:8] in _EDF_VERSIONS and b"\n" not in start
    )


def is_from_device(path: Path) -> bool:
    """Whether the file is in a format of hospitals' recorders, by its name or its start."""
    if path.suffix.lower() in DEVICE_SUFFIXES:
        return True
    with path.open("rb") as file:
        start = file.read(4096)
    # Without its zeros, UTF-16 reads as ASCII.
    return bool(_DEVICE_START.match(start) or _DEVICE_ROOT.match(start.replace(b"\0", b"")))


def is_page(path: Path) -> bool:
    """Whether the file is named as a picture or a PDF."""
    return path.suffix.lower() in PAGE_SUFFIXES and not path.is_dir()


def in_any_case(path: Path) -> Path:
    """`path` or, if there is no such file, one whose name differs only in letter case."""
    if path.is_file() or not path.parent.is_dir():
        return path
    # The usual spellings spare a search for each of a folder's thousands of records.
    for name in (path.name.upper(), path.stem + path.suffix.upper(), path.name.lower()):
        if (file := path.parent / name).is_file():
            return file
    alike = (file for file in path.parent.iterdir() if file.name.lower() == path.name.lower())
    return min(alike, default=path)
