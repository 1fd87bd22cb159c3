"""The rule for every command: it replaces only what it wrote from the same path, unless forced.

A hidden receipt beside the files says where they came from and what they held. It keeps only
hashes of both, so a folder of results that is passed on names no path.
"""

import hashlib
import json
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from htmrs._utils.files import check_targets, drafted, write_atomically


def source_hash(command: str, *paths: Path) -> str:
    """Stands for a command and the paths that it reads, however those are spelled."""
    places = {os.path.normcase(path.expanduser().resolve()) for path in paths}
    return _hash(json.dumps([command, sorted(places)]).encode())


@dataclass(frozen=True)
class Receipt:
    """Guards the files in `folder` that are written from one `source_hash` under one `name`."""

    folder: Path
    name: str
    source: str
    force: bool = False

    @property
    def path(self) -> Path:
        return self.folder / f".{self.name}.receipt"

    @property
    def note(self) -> dict[str, Any]:
        """What came with the last write, if it was from this source and was finished."""
        kept = self._read()
        return kept.note if kept.source == self.source else {}

    def objection(self, file: Path) -> str | None:
        """Why replacing `file` could lose something, if it could."""
        if file.is_symlink():
            return "is a link"
        if not file.exists() or not file.stat().st_size:
            return None
        kept = self._read()
        if file.name not in kept.files:
            return "was not written by htmrs, or is too old to say where it came from"
        if kept.source != self.source:
            return "was written from another path, or by another command"
        with file.open("rb") as content:
            same = hashlib.file_digest(content, "sha256").hexdigest() in kept.files[file.name]
        return None if same else "was changed since htmrs wrote it"

    def check(self, files: Collection[Path], inputs: Sequence[Path] = ()) -> None:
        """Refuse to replace what is not ours. Not even `force` replaces one of the `inputs`."""
        check_targets(list(files), inputs)
        for file in () if self.force else files:
            if objection := self.objection(file):
                raise ValueError(f"{file} {objection}: write elsewhere, or give --force")

    def write(self, contents: Mapping[Path, bytes], note: Mapping[str, Any] | None = None) -> None:
        """Write all the files in full, and only then put them in place of the old ones."""
        self.check(contents)
        for link in filter(Path.is_symlink, contents):
            link.unlink()
        kept = self._read()
        old = kept.files if kept.source == self.source else {}
        new = {file.name: [_hash(content)] for file, content in contents.items()}
        with ExitStack() as stack:
            drafts = {file: stack.enter_context(drafted(file, contents[file])) for file in contents}
            # After a kill between two renames, the old files and the new are both still ours.
            self._save(old | {name: [*old.get(name, ()), *new[name]] for name in new}, {})
            for file, draft in drafts.items():
                draft.replace(file)
        self._save(old | new, note or {})

    def _save(self, files: dict[str, list[str]], note: Mapping[str, Any]) -> None:
        write_atomically(self.path, json.dumps(vars(_Kept(self.source, files, {**note}))).encode())

    def _read(self) -> "_Kept":
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            kept = json.loads(self.path.read_bytes())
            files = {name: list(hashes) for name, hashes in kept["files"].items()}
            return _Kept(kept["source"], files, dict(kept["note"]))
        # A receipt that is missing or damaged vouches for nothing.
        return _Kept("", {}, {})


@dataclass(frozen=True)
class _Kept:
    source: str
    files: dict[str, list[str]]
    """By each file's name, the hashes of what it may hold."""
    note: dict[str, Any]


class Output:
    """One file that a command is going to write. It is checked now, before any work is done."""

    def __init__(self, path: Path, source: str, force: bool, inputs: Sequence[Path] = ()) -> None:
        self.path, self.receipt = path, Receipt(path.parent, path.name, source, force)
        self.receipt.check([path], inputs)

    @property
    def is_ours(self) -> bool:
        """Whether it is there, just as an earlier run from the same source left it."""
        written = self.path.is_file() and self.path.stat().st_size > 0
        return written and not self.receipt.objection(self.path)

    def write(self, content: bytes, note: Mapping[str, Any] | None = None) -> None:
        self.receipt.write({self.path: content}, note)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
