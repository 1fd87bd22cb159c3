"""Folders of examples, with one subfolder a class."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath

_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
_NOTES = ("readme", "license", "licence", "sha256sums")


@dataclass(frozen=True)
class FileKind:
    """Files that hold one kind of example, told by their suffixes in any letter case."""

    plural: str
    suffixes: Collection[str]

    def find(self, paths: Iterable[StrPath]) -> list[Path]:
        """The files that `paths` name, with each folder replaced by the examples under it."""
        found: list[Path] = []
        for path in map(Path, paths):
            inside = self.sort(path)[0] if path.is_dir() else [path]
            if not inside:
                raise ValueError(f"there are no {self.plural} in {path}")
            found += inside
        return found

    def labelled(self, folder: StrPath) -> tuple[list[Path], NDArray[np.str_], list[Path]]:
        """The examples under each subfolder, that subfolder's name for each, and other files."""
        root = Path(folder)
        if not root.is_dir():
            raise ValueError(f"{folder} is not a folder")
        found, others = self.sort(root)
        files = [file for file in found if file.parent != root]
        labels = np.array([file.relative_to(root).parts[0] for file in files], dtype=str)
        if len(classes := np.unique(labels)) < 2:
            present = f"only {classes[0]} has any" if len(classes) else "none has any"
            raise ValueError(
                f"{folder} needs a subfolder of {self.plural} for each of at least two classes; "
                + present
            )
        return files, labels, others + [file for file in found if file.parent == root]

    def sort(
        self, folder: Path, visited: frozenset[Path] = frozenset()
    ) -> tuple[list[Path], list[Path]]:
        """The examples under `folder`, and the other files that are not hidden."""
        examples: list[Path] = []
        others: list[Path] = []
        visited |= {folder.resolve()}
        for entry in sorted(folder.iterdir()):
            if entry.name.startswith(".") or entry.name in _CLUTTER:
                continue
            if not entry.is_dir():
                fits = entry.suffix.lower() in self.suffixes and entry.stem.lower() not in _NOTES
                (examples if fits else others).append(entry)
            elif entry.resolve() not in visited:
                inner_examples, inner_others = self.sort(entry, visited)
                examples += inner_examples
                others += inner_others
        return examples, others


_PICTURE_SUFFIXES = ".png .jpg .jpeg .jpe .jfif .bmp .tif .tiff .gif .webp .pbm .pgm .pnm .ppm"
PICTURES = FileKind("pictures", _PICTURE_SUFFIXES.split())
SIGNALS = FileKind("signals", (".txt", ".csv", ".tsv", ".edf", ".bdf"))


def holds_signals(folder: Path) -> bool:
    """Whether a folder's examples are signals. A picture may have notes in text beside it."""
    if not folder.is_dir():
        return False
    return len(SIGNALS.sort(folder)[0]) > 2 * len(PICTURES.sort(folder)[0])
