"""Finding a file and telling its format, without the readers' slow libraries."""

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
    # The usual spellings spare a search for each of a folder's thousands of records.
    for name in (path.name.upper(), path.stem + path.suffix.upper(), path.name.lower()):
        if (file := path.parent / name).is_file():
            return file
    alike = (file for file in path.parent.iterdir() if file.name.lower() == path.name.lower())
    return min(alike, default=path)
