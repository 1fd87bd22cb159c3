"""Labelled beats and rhythms as files that other tools read."""

import io

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs._utils.files import saved, spreadsheet_row
from htmrs.ecg.annotation import Annotation
from htmrs.ecg.io.reference import BEAT_SYMBOLS
from htmrs.ecg.io.results import COLUMNS
from htmrs.ecg.io.rhythm_marks import rhythm_marks

_ROWS_AT_ONCE = 1 << 13


def _symbols(labels: NDArray[np.str_]) -> list[str]:
    return [label if label in BEAT_SYMBOLS else "Q" for label in labels.tolist()]


def as_wfdb(annotation: Annotation) -> bytes:
    """A WFDB annotation file. A label that WFDB has no symbol for is a Q with the label as note."""
    beats = annotation.in_order()
    standard = np.isin(beats.labels, list(BEAT_SYMBOLS))
    written = wfdb.Annotation(
        record_name="record",
        extension="beats",
        sample=beats.samples,
        symbol=_symbols(beats.labels),
        aux_note=None if standard.all() else list(map(_note, beats.labels.tolist())),
        fs=beats.fs,
    )
    return _encoded(written)


def _note(label: str) -> str:
    # WFDB's notes hold up to 255 characters of Latin-1, so others are written as escapes.
    escaped = label.encode("latin-1", "backslashreplace").decode("latin-1")
    return "" if label in BEAT_SYMBOLS else escaped[:255]


def rhythms_as_wfdb(annotation: Annotation) -> bytes:
    """A WFDB annotation file with a mark at the start of each episode."""
    return _encoded(rhythm_marks(annotation))


def _encoded(marks: wfdb.Annotation) -> bytes:
    # wfdb takes only names that are valid for a record's annotations.
    return saved(lambda draft: wfdb.write_annotations(draft, marks), f"record.{marks.extension}")


def as_csv(annotation: Annotation, sources: NDArray[np.str_] | None = None) -> bytes:
    """A header, then each beat's place, label, interval, probabilities, source, rhythm."""
    columns = [*COLUMNS, *(f"p_{label}" for label in annotation.classes)]
    cells = {label: spreadsheet_row([label]).removesuffix("\n") for label in annotation.classes}
    extra = ({} if sources is None else {"source": sources}) | {"rhythm": annotation.beat_rhythms}
    columns += extra
    row = "%d,%.3f,%s,%s" + ",%.3f" * len(cells) + ",%s" * len(extra) + "\n"
    content = io.BytesIO()
    content.write(spreadsheet_row(columns).encode())
    times, intervals = annotation.times, annotation.intervals
    for start in range(0, len(annotation), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        rows = zip(
            annotation.samples[part].tolist(),
            times[part].tolist(),
            map(cells.__getitem__, annotation.labels[part].tolist()),
            [f"{seconds:.3f}" if seconds > 0 else "" for seconds in intervals[part].tolist()],
            *annotation.probabilities[part].T.tolist(),
            *(column[part].tolist() for column in extra.values()),
            strict=True,
        )
        content.write("".join(map(row.__mod__, rows)).encode())
    return content.getvalue()
