"""WFDB headers as other programs write them, put into the form that the wfdb library reads."""

import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import wfdb

from htmrs.io.kinds import in_any_case
from htmrs.io.start import Start, spelled_in

Header: TypeAlias = wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader

_ENDLESS_NUMBER = re.compile(r"\d{64}")
_FOLDER = re.compile(r".*[/\\]")
_SEGMENT = re.compile(r"\S+\s+(\d+)")
_TIME_AND_DATE = re.compile(r"(\S+:\S+) (\S+)")
# By the signal formats' specification. The other formats have two.
_BYTES_A_SAMPLE = {"8": 1, "80": 1, "212": 3 / 2, "310": 4 / 3, "311": 4 / 3, "24": 3, "32": 4}


def read_header(path: Path) -> Header:
    """The header in a `.hea` file, in any letter case, or in a `.wfdb` archive."""
    if (text := mended(path)) is None:
        return wfdb.read_header(path)
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "copy.hea")).write_bytes(text)
        return wfdb.read_header(copy)


def mended(path: Path) -> bytes | None:
    """What a copy of the header must hold for wfdb to read it; None if it needs no copy."""
    if path.suffix.lower() != ".hea":
        return None
    content = path.read_bytes()
    lines = _lines(content)
    # wfdb's patterns would take minutes over such a number.
    if any(map(_ENDLESS_NUMBER.search, lines)):
        raise ValueError("it has a number of 64 digits or more")
    standard = _standard(lines, path) if lines and not lines[0].startswith("{") else lines
    if standard == lines:
        return None if path.suffix == ".hea" else content
    return "".join(f"{line}\n" for line in standard).encode("latin-1")


def start_of(path: Path) -> Start:
    """The base time and date, in either order and any spelling. The standard has the day first."""
    lines = _lines(path.read_bytes())
    written = " ".join(lines[0].split()[4:6])
    if standard := _TIME_AND_DATE.fullmatch(written):
        written = f"{standard[2].replace('/', '.')} {standard[1]}"
    return spelled_in(re.sub(r"(?<=:)(?=\d\b)", "0", written))


def _lines(content: bytes) -> list[str]:
    """All but comments. Latin-1 gives every byte back as it was."""
    lines = (line.strip() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines())
    return [line.decode("latin-1") for line in lines if line and not line.startswith(b"#")]


def _standard(lines: list[str], path: Path) -> list[str]:
    name, *fields = lines[0].split()
    if not fields or not fields[0].isdecimal():
        return lines
    rest, segments = lines[1:], [_SEGMENT.fullmatch(line) for line in lines[1:]]
    # A folder before a record's name looks like the count of segments after one.
    is_multiple = name.endswith(f"/{len(rest)}") and all(segments)
    count, length = int(fields[0]), fields[2] if len(fields) > 2 else ""
    length = length if length.isdecimal() and int(length) else ""
    if is_multiple:
        length = length or str(sum(int(segment[1]) for segment in segments if segment))
    else:
        rest = [_FOLDER.sub("", file := line.split()[0]) + line[len(file) :] for line in rest]
        if len(rest) > count and not _all_are_stored(rest, int(length or 0), path):
            rest = rest[:count]
        count = max(count, len(rest))
        length = length or (_flac_length(rest[0], path) if rest else "")
        # A layout segment has a length of 0 and means it.
        if rest and all(line.startswith("~") for line in rest):
            length = length or "0"
    if not re.fullmatch(r"[-\w]+", name.rpartition("/")[0] if is_multiple else name, re.ASCII):
        name = f"record/{len(rest)}" if is_multiple else "record"
    first = [name, str(count), *fields[1:2], *([length] if length and len(fields) > 1 else [])]
    is_whole = lines[0].split()[:4] == first and len(fields) <= 5
    return [lines[0] if is_whole else " ".join(first), *rest]


def _all_are_stored(signals: Sequence[str], frames: int, path: Path) -> bool:
    """Whether the files have room for all these signals, so that the header's count is too low."""
    needed = dict[str, float]()
    for file, storage in ((*line.split(), "")[:2] for line in signals):
        size = _BYTES_A_SAMPLE.get(re.split(r"\D", storage)[0], 2)
        needed[file] = needed.get(file, 0) + frames * size
    with suppress(OSError, ValueError):
        return all(0 < needed[f] <= in_any_case(path.with_name(f)).stat().st_size for f in needed)
    return False


def _flac_length(signal: str, path: Path) -> str:
    """The frames in a signal's file if that is FLAC, whose size does not show them."""
    if found := re.match(r"(\S+)\s+5(?:08|16|24)(?:x([1-9]\d*))?", signal):
        with suppress(OSError), in_any_case(path.with_name(found[1])).open("rb") as file:
            # By FLAC's specification, the count is the last 36 bits of the first 26 bytes.
            samples = int.from_bytes(file.read(26)) % (1 << 36)
            return str(samples // int(found[2] or 1) or "")
    return ""
