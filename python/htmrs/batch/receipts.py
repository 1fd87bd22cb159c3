"""What results were made from, so that a later run knows whether they still hold."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import htmrs
from htmrs._utils.files import write_atomically
from htmrs.batch.results import Destination
from htmrs.batch.sources import Source
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.io.writing import saved


def model_digest(model: BeatModel) -> str:
    return hashlib.sha256(saved(model.save)).hexdigest()


def origin(source: Source, model: str, fs: float | None, leads: Sequence[str]) -> str:
    """A hash of all that decides the results. Hashing the signal would mean reading it all."""
    files = [(file.name, _stamp(file)) for file in (source.file, *source.parts)]
    made_from = [htmrs.__version__, model, fs and float(fs), list(leads), files]
    return hashlib.sha256(json.dumps(made_from).encode()).hexdigest()


def issue(destination: Destination, origin: str, findings: dict[str, Any]) -> None:
    receipt = {"origin": origin, "findings": findings}
    write_atomically(destination.receipt, json.dumps(receipt).encode())


def findings_if_current(destination: Destination, origin: str) -> dict[str, Any] | None:
    # Without a sound receipt, the work is simply done again.
    with suppress(OSError, ValueError, LookupError, TypeError):
        receipt = json.loads(destination.receipt.read_bytes())
        whole = all(file.stat().st_size for file in vars(destination.files).values())
        if whole and receipt["origin"] == origin:
            return dict(receipt["findings"])
    return None


def _stamp(file: Path) -> tuple[int, int, int] | None:
    with suppress(OSError, ValueError):
        status = file.stat()
        # A copy can keep the time of the last write, but not that of the last change.
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
