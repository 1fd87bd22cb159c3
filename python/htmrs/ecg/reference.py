"""Beats that someone has already marked."""

import re
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs.ecg.formats import clock
from htmrs.ecg.formats.errors import naming, plain_errors
from htmrs.ecg.reading import locate, read
from htmrs.files import StrPath

BEAT_SYMBOLS = frozenset("NLRBAaJSVrFejnE/fQ?")
AAMI = {s: k for k, v in dict(N="NLRej", S="AaJS", V="VE", F="F", Q="/fQ").items() for s in v}
_SAMPLE_HEADING = re.compile(r"(?i)sample")
_TIME_HEADING = re.compile(r"(?i)time|second|^t$")


def read_marks(
    path: StrPath, annotator: str = "atr", fs: float | None = None
) -> tuple[NDArray[np.int64], NDArray[np.str_]]:
    """The position and symbol of every annotation of a WFDB record, in order of time.

    Positions count samples at `fs`, by default the rate at which `read` gives the record.
    """
    header = locate(path)
    record = header.with_suffix("") if header.suffix == ".hea" else header
    with plain_errors(f"{record}.{annotator}"):
        marks = wfdb.read_annotations(record, annotator=annotator)
    fs = fs or read(path).fs
    samples = np.rint(marks.sample * (fs / (marks.fs or fs))).astype(np.int64)
    order = np.argsort(samples, kind="stable")
    return samples[order], np.array(marks.symbol, dtype=str)[order]


def read_reference(
    path: StrPath, annotator: str = "atr", fs: float | None = None
) -> tuple[NDArray[np.int64], NDArray[np.str_]]:
    """As `read_marks`, but only the beats: no notes on rhythm, noise or waves."""
    samples, symbols = read_marks(path, annotator, fs)
    beats = np.isin(symbols, list(BEAT_SYMBOLS))
    return samples[beats], symbols[beats]


def read_positions(path: StrPath, fs: float) -> NDArray[np.int64]:
    """The beats in a WFDB annotation file or in a table, as samples at `fs`.

    A table has a column of samples or of times. With no heading, whole numbers count samples and
    others count seconds.
    """
    file = Path(path).expanduser()
    content = file.read_bytes()
    # An annotation file ends with a zero word, and text never does.
    if content.endswith(b"\0\0"):
        return read_reference(file.with_suffix(""), file.suffix[1:], fs)[0]
    from htmrs.ecg.formats.table import Table

    with naming(path):
        table = Table(file)
        numeric = [column for column, kind in enumerate(table.pattern) if kind == "n"]
        for fits in (_SAMPLE_HEADING.search, _TIME_HEADING.search, lambda _: len(numeric) == 1):
            if column := [column for column in numeric if fits(table.headings[column])][:1]:
                break
        else:
            raise ValueError("expected a column of beats headed sample or time_s")
        values = np.concatenate(list(table.read(column)))[:, 0]
        values, heading = values[~np.isnan(values)], table.headings[column[0]]
        in_seconds = _TIME_HEADING.search(heading) or (values != np.rint(values)).any()
        unit = clock.seconds_in(heading) or (1 if in_seconds else 1 / fs)
        if _SAMPLE_HEADING.search(heading):
            unit = 1 / fs
    return np.rint((values * unit * fs).clip(-1, 1e18)).astype(np.int64)
