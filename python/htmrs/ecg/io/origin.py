"""The way back from a review's exported labels to their recording, for training."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from htmrs.ecg.io.journal import Journal, fingerprint
from htmrs.ecg.io.reading import locate, read
from htmrs.ecg.io.results import JOURNAL
from htmrs.ecg.recording import Recording


def note_origin(journal: Journal, file: Path, **options: object) -> None:
    """Keep where the recording is, and the `options` that `read` took."""
    journal.note("origin", {"path": str(file.resolve()), **options})


def ignored_times(journal: Path, fs: float | None) -> bool:
    """Whether the review in `journal`, if there is one, read its file at `fs` and not by times."""
    # What is wrong with a journal is reported when the review opens it.
    with suppress(ValueError, OSError, KeyError):
        if fs is not None and journal.is_file() and journal.stat().st_size:
            origin = Journal(journal).notes()["origin"]
            return origin["fs"] == fs and _ignored_times(origin)
    return False


def _ignored_times(origin: Mapping[str, Any]) -> bool:
    # Journals that do not say are from when a given rate always overrode the times.
    return bool(origin.get("ignore_times", origin["fs"] is not None))


def content_hash(content: bytes) -> str:
    """What a journal keeps of each file that it exported, to know it again."""
    return hashlib.sha256(content).hexdigest()


def reviewed_recording(export: Path) -> Recording:
    """The recording that `export` labels: beside it, or else where its review found it."""
    path = export.with_suffix(JOURNAL)
    notes = Journal(path).notes() if path.exists() else {}
    if content_hash(export.read_bytes()) not in notes.get("exported", ()):
        if (record := locate(export.with_suffix(""))).is_file():
            return read(record)
        raise ValueError(
            f"{export} needs its WFDB record, or the {path.name} that wrote it, beside it"
        )
    origin = notes["origin"]
    for file in (export.with_name(Path(origin["path"]).name), origin["path"]):
        if Path(file).is_file():
            options = {key: origin[key] for key in origin.keys() - {"path"}}
            options["ignore_times"] = _ignored_times(origin)
            recording = read(file, **options)
            if fingerprint(recording) == notes["recording"]:
                return recording
    raise ValueError(f"the recording that {export} labels has moved or changed; put it beside it")
