"""What results were made from, so that a later run knows whether they still hold."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import htmrs
from htmrs.batch.sources import Source


def recipe(
    source: Source,
    model: str,
    reading: Mapping[str, float | str | None],
    leads: Sequence[str],
    date: bool,
) -> str:
    """A hash of all that decides the results. Hashing the signal would mean reading it all."""
    files = [(file.name, _stamp(file)) for file in (source.file, *source.parts)]
    options = {key: float(v) if isinstance(v, int) else v for key, v in reading.items()}
    made_from = [htmrs.__version__, model, options, list(leads), date, files]
    return hashlib.sha256(json.dumps(made_from).encode()).hexdigest()


def _stamp(file: Path) -> tuple[int, int, int] | None:
    with suppress(OSError, ValueError):
        status = file.stat()
        # A copy can keep the time of the last write, but not that of the last change.
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
