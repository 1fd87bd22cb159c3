"""Writing files so that a failure never leaves half of one."""

import csv
import errno
import io
import os
import re
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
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


def saved(save: Callable[[Path], object], name: str = "file") -> bytes:
    """The content of the file that `save` writes, when it is given one of this `name`."""
    with tempfile.TemporaryDirectory() as folder:
        save(draft := Path(folder, name))
        return draft.read_bytes()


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


def check_targets(targets: Sequence[Path], sources: Sequence[Path] = ()) -> None:
    """Refuse, before any work is done, targets that cannot be written or are among `sources`."""
    for index, target in enumerate(targets):
        if target.is_dir() or not target.resolve().parent.is_dir():
            raise ValueError(f"cannot write {target}: expected a file in a folder that exists")
        _check_writable(target.resolve().parent, target)
        for other in (*sources, *targets[:index]):
            same = target.exists() and other.exists() and target.samefile(other)
            if same or target.resolve() == other.resolve():
                raise ValueError(f"writing {target} would overwrite {other}")
