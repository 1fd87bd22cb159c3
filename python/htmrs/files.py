"""Writing files so that a failure never leaves half of one."""

import os
import secrets
from pathlib import Path

StrPath = str | os.PathLike[str]


def write_atomically(path: StrPath, content: bytes) -> None:
    """Write `content` to `path`, which holds either its old content or all of the new."""
    target = Path(path).resolve()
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
