"""A review's corrections on disk. SQLite makes each change whole and durable, or absent."""

import hashlib
import json
import secrets
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from operator import index
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg.annotation import RHYTHMS, Episode
from htmrs.ecg.corrections import ARRESTS, Correction, Mark
from htmrs.ecg.detection import Detection
from htmrs.ecg.recording import Recording

FORMAT_VERSION = 2
_APPLICATION = int.from_bytes(b"HTMR")
_VERSION = f"PRAGMA user_version = {FORMAT_VERSION}"
_CORRECTIONS = (
    "CREATE TABLE corrections (number INTEGER PRIMARY KEY, "
    "label TEXT, beats BLOB, kin BLOB, added BLOB, moved TEXT, marks TEXT)"
)
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    _VERSION,
    "CREATE TABLE review "
    "(recording TEXT, samples BLOB, unreadable BLOB, revision TEXT, arrests TEXT)",
    _CORRECTIONS,
    "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT)",
)
_APPEND = "INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?, ?)"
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

    def beats(self) -> tuple[Detection, tuple[Episode, ...] | None] | None:
        """The beats that its corrections are about, if it has any corrections.

        The episodes of fibrillation and asystole come with them, unless it began in version 1.
        """
        if not self.path.exists() or not self.path.stat().st_size:
            return None
        with self._transaction("open") as database:
            if not self._has_corrections(database):
                return None
            columns = "samples, unreadable, " + ("arrests" if _version(database) > 1 else "NULL")
            samples, unreadable, arrests = self._row(database, columns)
        with self._decoding():
            found = Detection(_unpacked(samples), _unpacked(unreadable).reshape(-1, 2))
            return found, None if arrests is None else tuple(map(_arrest, json.loads(arrests)))

    def begin(self, beats: Detection, arrests: Sequence[Episode]) -> None:
        """Make the file, or bring it up to this version. One without corrections starts afresh."""
        self._samples = _packed(beats.samples)
        with self._transaction("write", mode="rwc") as database:
            if self._is_blank(database):
                for statement in _SCHEMA:
                    database.execute(statement)
            elif _version(database) == 1:
                self._migrate(database)
            if not self._has_corrections(database):
                if not any(
                    database.execute("SELECT 1 FROM review WHERE recording = ?", [self.recording])
                ):
                    database.execute("DELETE FROM notes")
                database.execute("DELETE FROM review")
                row = self.recording, self._samples, _packed(beats.unreadable), _new_revision()
                listed = json.dumps([astuple(arrest) for arrest in arrests])
                database.execute("INSERT INTO review VALUES (?, ?, ?, ?, ?)", (*row, listed))
            self._checked_count(*self._row(database, "samples"))

    def _migrate(self, database: sqlite3.Connection) -> None:
        """From version 1, in the caller's transaction, so that it happens whole or not at all."""
        rows = database.execute("SELECT label, beats, kin, added FROM corrections ORDER BY number")
        with self._decoding():
            corrections = [
                Correction(label, _unpacked(beats), _unpacked(kin), _one_or_none(added))
                for label, beats, kin, added in rows.fetchall()
            ]
        database.execute("DROP TABLE corrections")
        database.execute(_CORRECTIONS)
        database.executemany(_APPEND, map(_encoded, corrections))
        database.execute("ALTER TABLE review ADD COLUMN arrests TEXT")
        database.execute(_VERSION)

    def news(self) -> tuple[str, list[Correction]] | None:
        """The revision and all the corrections, unless they are those last seen."""
        with self._transaction("open") as database:
            if (revision := self._row(database, "revision")[0]) == self.revision:
                return None
            count = self._checked_count(*self._row(database, "samples"))
            rows = database.execute("SELECT * FROM corrections ORDER BY number").fetchall()
        with self._decoding():
            corrections = [_decoded(*row[1:]) for row in rows]
            for correction in corrections:
                count += len(correction.added)
                _check(correction, count)
        return revision, corrections

    def append(self, correction: Correction) -> None:
        self._change(_APPEND, _encoded(correction))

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

    def _checked_count(self, samples: bytes) -> int:
        """How many beats these packed `samples` are, if they are the review's own."""
        if not np.array_equal(r_peaks := _unpacked(samples), _unpacked(self._samples)):
            raise ValueError(f"{self.path} is a review of other beats in this recording")
        return len(r_peaks)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, OverflowError, zlib.error) as error:
            raise ValueError(f"{self.path} is damaged: {error}") from None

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
        application = database.execute("PRAGMA application_id").fetchone()[0]
        # SQLite takes a file of one byte for an empty one.
        if application != _APPLICATION and (
            not self._is_blank(database) or self.path.stat().st_size == 1
        ):
            raise ValueError(f"{self.path} is no htmrs review")
        if _version(database) > FORMAT_VERSION:
            raise ValueError(f"{self.path} is from a later release; upgrade htmrs")


def fingerprint(recording: Recording) -> str:
    """A hash of the rate and of every sample, which a recording keeps if it is renamed."""
    recording = recording.unscaled or recording
    digest = hashlib.sha256(f"{recording.fs:.6g} {recording.n_leads}".encode())
    step = _VALUES_A_READ // recording.n_leads
    for start in range(0, len(recording), step):
        window = recording.window(start, min(start + step, len(recording)))
        # NaN has many bit patterns, and no sample is infinite.
        digest.update(np.fmin(window, np.inf).astype("<f4", copy=False).data)
    return digest.hexdigest()


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _encoded(correction: Correction) -> tuple[object, ...]:
    lists = map(_packed, (correction.beats, correction.kin, correction.added))
    return correction.label, *lists, json.dumps(correction.moved), json.dumps(correction.marks)


def _decoded(
    label: str, beats: bytes, kin: bytes, added: bytes, moved: str, marks: str
) -> Correction:
    move = json.loads(moved)
    return Correction(
        label,
        _unpacked(beats),
        _unpacked(kin),
        _unpacked(added),
        None if move is None else (index(move[0]), index(move[1])),
        tuple(Mark(index(start), index(stop), name) for start, stop, name in json.loads(marks)),
    )


def _check(correction: Correction, count: int) -> None:
    """Refuse what no review of `count` beats could have written."""
    moved, sample = correction.moved or (0, 0)
    named = np.concatenate([correction.beats, correction.kin, [moved]])
    if named.min() < 0 or named.max() >= count:
        raise ValueError("it corrects a beat that it does not have")
    if correction.added.min(initial=sample) < 0:
        raise ValueError("it puts a beat at no sample")
    if not all(0 <= start < stop and name in RHYTHMS for start, stop, name in correction.marks):
        raise ValueError("it marks no stretch, or no rhythm")


def _arrest(row: list[Any]) -> Episode:
    name, start, stop, _, probability = row
    if name not in ARRESTS:
        raise ValueError(f"{name!r} is neither fibrillation nor asystole")
    return Episode(name, float(start), float(stop), None, float(probability))


def _one_or_none(sample: int | None) -> NDArray[np.int64]:
    return np.array([] if sample is None else [index(sample)], np.int64)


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
