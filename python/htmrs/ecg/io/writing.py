"""Labelled beats and rhythms as files that other tools read. Each names the model that made it."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils.files import spreadsheet_row
from htmrs.ecg.annotation import Annotation
from htmrs.ecg.io import wfdb_marks
from htmrs.ecg.io.reference import BEAT_SYMBOLS
from htmrs.ecg.io.results import COLUMNS
from htmrs.ecg.io.rhythm_marks import NOTES

# Some text, numbers with their decimal places, or the indices of words.
_Field = str | tuple[NDArray[Any], Any]
# Days of beats would take hundreds of megabytes to convert at once.
_ROWS_AT_A_TIME = 1 << 14


def as_wfdb(annotation: Annotation) -> bytes:
    """A WFDB annotation file. A label that WFDB has no symbol for is a Q with the label as note."""
    beats = annotation.in_order()
    standard = np.isin(beats.labels, list(BEAT_SYMBOLS))
    notes = {beat: _note(str(beats.labels[beat])) for beat in np.flatnonzero(~standard).tolist()}
    symbols = np.where(standard, beats.labels, "Q")
    return wfdb_marks.encoded(beats.samples, symbols, notes, beats.fs, _comment(annotation))


def _note(label: str) -> str:
    # WFDB's notes hold up to 255 characters of Latin-1, so others are written as escapes.
    return label.encode("latin-1", "backslashreplace").decode("latin-1")[:255]


def rhythms_as_wfdb(annotation: Annotation) -> bytes:
    """A WFDB annotation file with a mark at the start of each episode."""
    episodes, fs = annotation.rhythms, annotation.fs
    starts = np.array([round(episode.start_s * fs) for episode in episodes], np.int64)
    notes = {place: NOTES[episode.name] for place, episode in enumerate(episodes)}
    return wfdb_marks.encoded(starts, np.full(len(starts), "+"), notes, fs, _comment(annotation))


def _comment(annotation: Annotation) -> str:
    return f"htmrs model: {annotation.model}" if annotation.model else ""


def as_csv(annotation: Annotation, sources: NDArray[np.str_] | None = None) -> bytes:
    """A header, then each beat's place, label, interval, probabilities, source, rhythm, model."""
    intervals, model = annotation.intervals, annotation.model
    rhythms = [episode.name for episode in annotation.rhythms] or [""]
    first: list[_Field] = [
        _numbers(annotation.samples, 0),
        _numbers(annotation.times),
        _words(annotation.labels),
        _numbers(np.where(intervals > 0, intervals, np.nan)),
    ]
    columns = dict(zip(COLUMNS, first, strict=True))
    for label, chances in zip(annotation.classes, annotation.probabilities.T, strict=True):
        columns[f"p_{label}"] = _numbers(chances)
    if sources is not None:
        columns["source"] = _words(sources)
    columns["rhythm"] = annotation.episode_numbers, rhythms
    columns["model"] = model.name if model else ""
    file = io.BytesIO()
    file.write(spreadsheet_row(columns).encode())
    for start in range(0, len(annotation), _ROWS_AT_A_TIME):
        rows = slice(start, min(start + _ROWS_AT_A_TIME, len(annotation)))
        fields = [part for field in columns.values() for part in (",", _part(field, rows))]
        file.write(_core.format_rows(rows.stop - start, [*fields[1:], "\n"]))
    return file.getvalue()


def _numbers(values: NDArray[np.number], places: int = 3) -> _Field:
    return values, places


def _part(field: _Field, rows: slice) -> _Field:
    """These `rows` of a field, in the type that Rust takes."""
    if isinstance(field, str):
        return field
    values, form = field
    return np.ascontiguousarray(values[rows], float if isinstance(form, int) else np.int64), form


def _words(cells: NDArray[np.str_]) -> _Field:
    words = np.unique(cells)
    spelled = [word and spreadsheet_row([word]).removesuffix("\n") for word in words.tolist()]
    return words.searchsorted(cells), spelled
