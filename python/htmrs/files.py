"""Writing files so that a failure never leaves half of one."""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path

StrPath = str | os.PathLike[str]


def write_atomically(path: StrPath, content: bytes) -> None:
    """Write `content` to `path`, which holds either its old content or all of the new."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        # Renaming would replace a device or a pipe itself.
        raise ValueError(f"cannot write {path}: it is not a regular file")
    draft = target.parent / f".htmrs-{secrets.token_hex(8)}.part"
    try:
        with draft.open("xb") as file:
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        # Name the file that was asked for, not the draft.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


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
        for other in (*sources, *targets[:index]):
            same = target.exists() and other.exists() and target.samefile(other)
            if same or target.resolve() == other.resolve():
                raise ValueError(f"writing {target} would overwrite {other}")
        foreign = suffixes and target.suffix.lower() not in suffixes
        if foreign and target.exists() and target.stat().st_size > 0:
            raise ValueError(f"{target} exists, and only a {suffixes[0]} file is ever replaced")
