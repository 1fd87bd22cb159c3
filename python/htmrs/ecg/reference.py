"""Beats that someone has already marked."""

import numpy as np
import wfdb
from numpy.typing import NDArray

from htmrs.ecg.formats.wfdb_record import plain_errors
from htmrs.ecg.reading import locate, read
from htmrs.files import StrPath

BEAT_SYMBOLS = frozenset("NLRBAaJSVrFejnE/fQ?")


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
