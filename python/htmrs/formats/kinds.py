"""Finding a file and telling its format, without the readers' slow libraries."""

import os
from pathlib import Path

EDF_SUFFIXES = (".edf", ".bdf")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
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


def in_any_case(path: Path) -> Path:
    """`path` or, if there is no such file, one whose name differs only in letter case."""
    if path.is_file() or not path.parent.is_dir():
        return path
    # Making a path of each name would take five times as long in a folder of thousands.
    names, wanted = os.listdir(path.parent), path.name.lower()  # noqa: PTH208
    return min((path.with_name(name) for name in names if name.lower() == wanted), default=path)
