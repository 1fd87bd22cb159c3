"""Writing files so that a failure never leaves half of one."""

import csv
import errno
import io
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

StrPath = str | os.PathLike[str]

DRAFTS = ".htmrs-*.part"
"""The names of files that are still being written."""

# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one.
_BEFORE_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-+=@])')


def write_atomically(path: StrPath, content: bytes) -> None:
    """Write `content` to `path`, which holds either its old content or all of the new."""
    with drafted(path, content) as draft, _naming(path):
        draft.replace(Path(path).resolve())


@contextmanager
def drafted(path: StrPath, content: bytes) -> Iterator[Path]:
    """A file with `content`, safe on the disk beside `path`. It is removed unless it is renamed."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        # Renaming would replace a device or a pipe itself.
        raise ValueError(f"cannot write {path}: it is not a regular file")
    if target.exists():
        _check_writable(target, path)
    draft = target.parent / DRAFTS.replace("*", secrets.token_hex(8))
    try:
        with _naming(path), draft.open("xb") as file:
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    """Make errors name the file that was asked for, not its draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def explain(error: BaseException) -> str:
    """An error in plain words, with the file that it is about."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename2 or error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def spreadsheet_row(cells: Iterable[object]) -> str:
    """A line of CSV, none of whose text a spreadsheet will run as a formula."""
    line = io.StringIO()
    safe = (_BEFORE_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in cells)
    csv.writer(line).writerow(safe)
    return line.getvalue().removesuffix("\r\n") + "\n"


def check_folder(folder: Path) -> None:
    """Refuse, before any work is done, a folder that could not be made or written in."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise ValueError(f"cannot write in {nearest}: it is not a folder")
    _check_writable(nearest, folder)


def _check_writable(path: Path, name: StrPath) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "Permission denied, or read-only", os.fspath(name))


def check_page(target: Path | None, sources: Sequence[Path] = ()) -> None:
    """`check_targets` for an HTML page, if one is to be written."""
    check_targets([target] if target else [], sources, suffixes=[".html", ".htm"])


def check_targets(
    targets: Sequence[Path], sources: Sequence[Path] = (), suffixes: Sequence[str] = ()
) -> None:
    """Refuse, before any work is done, targets that cannot be written or would destroy something.

    With `suffixes`, an existing file is replaced only if its name ends in one of them, so that a
    slip of the hand cannot overwrite a file of another kind.
    """
    for index, target in enumerate(targets):
        if target.is_dir() or not target.resolve().parent.is_dir():
            raise ValueError(f"cannot write {target}: expected a file in a folder that exists")
        _check_writable(target.resolve().parent, target)
        for other in (*sources, *targets[:index]):
            same = target.exists() and other.exists() and target.samefile(other)
            if same or target.resolve() == other.resolve():
                raise ValueError(f"writing {target} would overwrite {other}")
        foreign = suffixes and target.suffix.lower() not in suffixes
        if foreign and target.exists() and target.stat().st_size > 0:
            raise ValueError(f"{target} exists, and only a {suffixes[0]} file is ever replaced")
