"""A review's corrections on disk. SQLite makes each change whole and durable, or absent."""

import hashlib
import json
import secrets
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg.corrections import Correction
from htmrs.ecg.detection import Detection
from htmrs.ecg.recording import Recording

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"HTMR")
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE review (recording TEXT, samples BLOB, unreadable BLOB, revision TEXT)",
    "CREATE TABLE corrections "
    "(number INTEGER PRIMARY KEY, label TEXT, beats BLOB, kin BLOB, added INTEGER)",
    "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT)",
)
_VALUES_A_READ = 1 << 21


class ConflictError(ValueError):
    """The review changed after the caller last saw it, so nothing was done."""


class Journal:
    """The file at `path`, for the recording with this `fingerprint`.

    Every change draws a new `revision`, by which processes that share the file notice each other.
    """

    def __init__(self, path: StrPath, recording: str | None = None) -> None:
        self.path = Path(path).expanduser().absolute()
        self.recording = recording
        self.revision = ""
        self._samples = b""

    def beats(self) -> Detection | None:
        """The beats that its corrections are about, if it has any corrections."""
        if not self.path.exists() or not self.path.stat().st_size:
            return None
        with self._transaction("open") as database:
            if not self._has_corrections(database):
                return None
            samples, unreadable = self._row(database, "samples, unreadable")
            return Detection(_unpacked(samples), _unpacked(unreadable).reshape(-1, 2))

    def begin(self, beats: Detection) -> None:
        """Make the file if need be. One that holds no correction starts afresh."""
        self._samples = _packed(beats.samples)
        with self._transaction("write", mode="rwc") as database:
            if self._is_blank(database):
                for statement in _SCHEMA:
                    database.execute(statement)
            if not self._has_corrections(database):
                if not any(
                    database.execute("SELECT 1 FROM review WHERE recording = ?", [self.recording])
                ):
                    database.execute("DELETE FROM notes")
                database.execute("DELETE FROM review")
                row = self.recording, self._samples, _packed(beats.unreadable), _new_revision()
                database.execute("INSERT INTO review VALUES (?, ?, ?, ?)", row)
            self._row(database, "revision")

    def news(self) -> tuple[str, list[Correction]] | None:
        """The revision and all the corrections, unless they are those last seen."""
        with self._transaction("open") as database:
            revision, samples = self._row(database, "revision, samples")
            if revision == self.revision:
                return None
            if not np.array_equal(r_peaks := _unpacked(samples), _unpacked(self._samples)):
                raise ValueError(f"{self.path} is a review of other beats in this recording")
            corrections = [
                Correction(label, _unpacked(beats), _unpacked(kin), added)
                for label, beats, kin, added in database.execute(
                    "SELECT label, beats, kin, added FROM corrections ORDER BY number"
                )
            ]
        added = [correction.added for correction in corrections if correction.added is not None]
        if not all(isinstance(sample, int) and sample >= 0 for sample in added):
            raise ValueError(f"{self.path} is damaged: it adds a beat at no sample")
        count = len(r_peaks) + len(added)
        named = (
            beats for correction in corrections for beats in (correction.beats, correction.kin)
        )
        if any(((beats < 0) | (beats >= count)).any() for beats in named):
            raise ValueError(f"{self.path} is damaged: it corrects a beat that it does not have")
        return revision, corrections

    def append(self, correction: Correction) -> None:
        row = correction.label, _packed(correction.beats), _packed(correction.kin)
        self._change("INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?)", (*row, correction.added))

    def remove_last(self) -> None:
        self._change("DELETE FROM corrections WHERE number = (SELECT max(number) FROM corrections)")

    def note(self, name: str, value: object) -> None:
        """Keep a value that JSON can hold."""
        with self._transaction("write") as database:
            self._row(database, "revision")
            database.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def notes(self) -> dict[str, Any]:
        """Those values by name, and the recording's fingerprint as "recording"."""
        with self._transaction("open") as database:
            notes = {
                name: json.loads(text) for name, text in database.execute("SELECT * FROM notes")
            }
            return notes | {"recording": self._row(database, "recording")[0]}

    def _change(self, statement: str, values: tuple[object, ...] = ()) -> None:
        revision = _new_revision()
        with self._transaction("write") as database:
            if self._row(database, "revision") != [self.revision]:
                raise ConflictError(f"{self.path} was changed by another review; nothing was done")
            database.execute(statement, values)
            database.execute("UPDATE review SET revision = ?", (revision,))
        self.revision = revision

    def _row(self, database: sqlite3.Connection, columns: str) -> list[Any]:
        """Some of the review's columns, if it is a review of this recording."""
        row = database.execute(f"SELECT recording, {columns} FROM review").fetchone()
        if row is None:
            raise ValueError(f"{self.path} is damaged: it names no recording")
        if self.recording not in (None, row[0]):
            raise ValueError(
                f"{self.path} is the review of another recording, or of other leads; "
                "keep this one in another folder"
            )
        return list(row[1:])

    def _has_corrections(self, database: sqlite3.Connection) -> bool:
        return not self._is_blank(database) and any(database.execute("SELECT 1 FROM corrections"))

    def _is_blank(self, database: sqlite3.Connection) -> bool:
        return database.execute("SELECT 1 FROM sqlite_master").fetchone() is None

    @contextmanager
    def _transaction(self, action: str, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        """A connection of its own each time, so that a file that was moved or replaced shows."""
        address = f"{_uri(self.path)}?mode={mode}"
        try:
            with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as database:
                # The default leaves the last step of a commit to be lost in a power cut.
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("BEGIN IMMEDIATE" if action == "write" else "BEGIN")
                self._check_format(database)
                yield database
                database.execute("COMMIT")
        except sqlite3.OperationalError as error:
            raise OSError(f"cannot {action} {self.path}: {_cause(error)}") from None
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise ValueError(f"{self.path} is no htmrs review, or is damaged: {error}") from None

    def _check_format(self, database: sqlite3.Connection) -> None:
        application, version = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version")
        )
        # SQLite takes a file of one byte for an empty one.
        if application != _APPLICATION and (
            not self._is_blank(database) or self.path.stat().st_size == 1
        ):
            raise ValueError(f"{self.path} is no htmrs review")
        if version > FORMAT_VERSION:
            raise ValueError(f"{self.path} is from a later release; upgrade htmrs")


def fingerprint(recording: Recording) -> str:
    """A hash of the rate and of every sample, which a recording keeps if it is renamed."""
    digest = hashlib.sha256(f"{recording.fs:.6g} {recording.n_leads}".encode())
    step = _VALUES_A_READ // recording.n_leads
    for start in range(0, len(recording), step):
        window = recording.window(start, min(start + step, len(recording)))
        # NaN has many bit patterns, and no sample is infinite.
        digest.update(np.fmin(window, np.inf).astype("<f4", copy=False).data)
    return digest.hexdigest()


def _uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so a Windows share's host goes into the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file:", "file://", 1)


def _cause(error: sqlite3.Error) -> str:
    causes = {
        sqlite3.SQLITE_CANTOPEN: "it or its folder is missing or read-only",
        sqlite3.SQLITE_READONLY: "it or its folder is read-only",
        sqlite3.SQLITE_FULL: "the disk is full",
        sqlite3.SQLITE_IOERR: "the disk is full or failing",
    }
    return causes.get(error.sqlite_errorcode & 0xFF, str(error))


def _new_revision() -> str:
    return secrets.token_hex(8)


def _packed(numbers: NDArray[np.integer]) -> bytes:
    return zlib.compress(np.diff(numbers.ravel(), prepend=0).astype("<i8").tobytes(), 1)


def _unpacked(packed: bytes) -> NDArray[np.int64]:
    return np.frombuffer(zlib.decompress(packed), "<i8").cumsum()
