"""Telling the recordings in a folder from the files around them."""

import os
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from htmrs.batch import summary
from htmrs.ecg.io.printout import can_read_pages, is_traced
from htmrs.ecg.io.results import ENDINGS, is_result
from htmrs.ecg.io.wfdb_plain import signal_file
from htmrs.io.kinds import DEVICE_SUFFIXES, EDF_SUFFIXES, TEXT_SUFFIXES, is_from_device, is_page

_SUFFIXES = {".hea", ".wfdb", ".rec", ".mat", *EDF_SUFFIXES, *TEXT_SUFFIXES, *DEVICE_SUFFIXES}
# Only some files with these are ECGs. DICOM files often have no suffix, or a number for one.
_SHARED_SUFFIX = re.compile(r"(?i)(\.(xml|json|ecg|\d+))?")
_PAPERWORK = {"readme", "license", "licence", "sha256sums", "records", "annotators"}


@dataclass(frozen=True)
class Source:
    """A recording in a folder."""

    file: Path
    parts: tuple[Path, ...]
    """The signal files and segments that a WFDB header names."""
    name: str
    """For its results: one that no neighbour has, in any letter case."""

    @property
    def is_text(self) -> bool:
        return self.file.suffix.lower() in (*TEXT_SUFFIXES, ".mat")


@dataclass
class Contents:
    sources: list[Source] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    """Files that are no recording, and belong to none."""
    unreadable: list[OSError] = field(default_factory=list)
    """For each subfolder that could not be listed."""


def survey(folder: Path) -> Contents:
    """All under `folder`, in order of name, but for hidden files and earlier results."""
    contents, seen, files = Contents(), {folder.resolve()}, []
    for here, folders, names in os.walk(
        folder, onerror=contents.unreadable.append, followlinks=True
    ):
        listed, folders[:] = sorted(folders), []
        for name in listed:
            # Links may lead in a circle.
            if not name.startswith(".") and (real := Path(here, name).resolve()) not in seen:
                seen.add(real)
                folders.append(name)
        files.append([Path(here, name) for name in sorted(names) if not _is_ours(Path(here, name))])

    # A record from another system may name its files in another letter case.
    spellings = {str(file).casefold(): file for siblings in files for file in siblings}

    def on_disk(part: Path) -> Path:
        return part if os.path.lexists(part) else spellings.get(str(part).casefold(), part)

    headers = (file for siblings in files for file in siblings if file.suffix.lower() == ".hea")
    parts = {header: _parts(header, on_disk) for header in headers}
    records = {header.with_suffix("") for header in parts}
    claimed = {part for header, named in parts.items() for part in named if part != header}
    for siblings in files:
        free = [file for file in siblings if file not in claimed]
        recordings = list(filter(_may_be_recording, free))
        named = zip(recordings, _names(recordings), strict=True)
        contents.sources += [Source(file, parts.get(file, ()), name) for file, name in named]
        contents.others += [
            file
            for file in free
            if not _may_be_recording(file) and file.with_suffix("") not in records
        ]
    return contents


def _is_ours(file: Path) -> bool:
    by_name = file.name.startswith(".") or file.name.endswith(ENDINGS)
    return by_name or summary.is_summary(file) or is_result(file) or is_traced(file)


def _may_be_recording(file: Path) -> bool:
    # Opening a pipe would wait for ever. A broken link is kept, so that it is reported.
    special = os.path.exists(file) and not os.path.isfile(file)  # noqa: PTH110, PTH113
    if special or file.stem.lower() in _PAPERWORK:
        return False
    if is_page(file):
        return can_read_pages()
    with suppress(OSError):
        if _SHARED_SUFFIX.fullmatch(file.suffix):
            return is_from_device(file)
    return file.suffix.lower() in _SUFFIXES


def _parts(
    header: Path, on_disk: Callable[[Path], Path], is_segment: bool = False
) -> tuple[Path, ...]:
    # A damaged header is reported when its record is read.
    with suppress(Exception):
        if not header.is_file():
            return ()
        if file := signal_file(header):
            return (on_disk(file),)
        import wfdb

        from htmrs.ecg.io.wfdb_header import read_header

        described = read_header(header)
        if isinstance(described, wfdb.SingleSegmentHeader):
            names = {signal.file_name for signal in described.signals} - {None, "~"}
            return tuple(on_disk(header.parent / name) for name in sorted(names))
        if not is_segment:
            names = {segment.name for segment in described.segments} - {"~"}
            segments = [on_disk(header.parent / f"{name}.hea") for name in sorted(names)]
            return (
                *segments,
                *(part for segment in segments for part in _parts(segment, on_disk, True)),
            )
    return ()


def _names(files: list[Path]) -> list[str]:
    """Each file's stem, or its whole name where the stem would not tell it from another."""
    wanted = Counter(name.casefold() for file in files for name in (file.stem, file.name))
    # A plot beside a recording must not change the names of that recording's results.
    signals = [file for file in files if not is_page(file)]
    by_signals = Counter(name.casefold() for file in signals for name in (file.stem, file.name))
    names, taken = [], Counter[str]()
    for file in files:
        rivals = wanted if is_page(file) else by_signals
        name = file.stem if rivals[file.stem.casefold()] == 1 else file.name
        taken[name.casefold()] += 1
        names.append(name if (count := taken[name.casefold()]) == 1 else f"{name}~{count}")
    return names
