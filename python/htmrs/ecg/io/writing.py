"""Labelled beats as files that other tools read, and where those files go."""

import csv
import io
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs._utils.files import check_targets, spreadsheet_row
from htmrs.ecg.annotation import Annotation
from htmrs.ecg.io.reference import BEAT_SYMBOLS
from htmrs.ecg.io.results import COLUMNS
from htmrs.io.errors import plain_errors

_ROWS_AT_ONCE = 1 << 13


@dataclass(frozen=True)
class Outputs:
    """The files that labelling a recording writes."""

    annotations: Path
    table: Path
    report: Path

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse to replace any of the `inputs`, or anything but earlier results."""
        paths = [self.table, self.annotations, self.report]
        if self.table.parent.exists():
            check_targets(paths, inputs)
        # Earlier results come as a set, so files without their table are someone else's.
        unknown = () if _is_our_table(self.table) else paths
        for path in paths:
            if path.is_symlink() or (path in unknown and path.exists()):
                raise ValueError(
                    f"{path} was not written by htmrs, or was changed since: "
                    "give --output another folder"
                )
        if self.annotations.exists() and not _agree(self.annotations, self.table):
            raise ValueError(
                f"{self.annotations} differs from {self.table.name}, so one of them was "
                "changed since htmrs wrote it: give --output another folder"
            )


def _is_our_table(path: Path) -> bool:
    """Not if someone has added a column to it."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        header = next(csv.reader([file.readline(1 << 16)]), [])
    ours, others = header[: len(COLUMNS)], header[len(COLUMNS) :]
    return tuple(ours) == COLUMNS and all(name.startswith("p_") for name in others)


def _agree(annotations: Path, table: Path) -> bool:
    """Whether both files hold the same beats and labels, as they do until one is corrected."""
    try:
        with plain_errors(str(annotations)):
            written = wfdb.read_annotations(annotations)
            rows = np.loadtxt(
                table,
                [("sample", np.int64), ("label", "U2")],
                comments=None,
                delimiter=",",
                skiprows=1,
                usecols=(0, 2),
                ndmin=1,
                encoding="utf-8",
                quotechar='"',
            )
    except ValueError:
        return False
    samples, first = np.unique(rows["sample"], return_index=True)
    return (
        np.array_equal(samples, written.sample) and _symbols(rows["label"][first]) == written.symbol
    )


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
        aux_note=None if standard.all() else np.where(standard, "", beats.labels).tolist(),
        fs=beats.fs,
    )
    return saved(lambda draft: wfdb.write_annotations(draft, written))


def saved(save: Callable[[Path], object]) -> bytes:
    """The content of the file that `save` writes."""
    with tempfile.TemporaryDirectory() as folder:
        # wfdb takes only names that are valid for a record's annotations.
        save(draft := Path(folder, "record.beats"))
        return draft.read_bytes()


def as_csv(annotation: Annotation, sources: NDArray[np.str_] | None = None) -> bytes:
    """A header, then for each beat its place, label, interval, probabilities and any source."""
    columns = [*COLUMNS, *(f"p_{label}" for label in annotation.classes)]
    cells = {label: spreadsheet_row([label]).removesuffix("\n") for label in annotation.classes}
    extra = [] if sources is None else [sources]
    columns += ["source"] * len(extra)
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
            *(column[part].tolist() for column in extra),
            strict=True,
        )
        content.write("".join(map(row.__mod__, rows)).encode())
    return content.getvalue()
