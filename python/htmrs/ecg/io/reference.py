"""Beats that someone has already marked."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg.io.reading import locate, read
from htmrs.io import sampling
from htmrs.io.errors import naming, plain_errors
from htmrs.io.kinds import in_any_case
from htmrs.io.table import Block, Table

BEAT_SYMBOLS = frozenset("NLRBAaJSVrFejnE/fQ?")
_CLASSES = {"N": "NLRBej", "S": "AaJSn", "V": "VEr", "F": "F", "Q": "/fQ"}
AAMI = {symbol: label for label, symbols in _CLASSES.items() for symbol in symbols}
"""The class of each beat symbol that the standard assigns to one."""
# WFDB's symbols for rhythms, noise, waves and comments.
_OTHER_SYMBOLS = frozenset("+~|\"[]!xsT*D=p^tu()`'@")
# A line of the program rdann: a time, and then the sample, the symbol and three small numbers.
_RDANN_ROW = re.compile(r"(?m)^ *[\[\d][\d:./ ]{1,30}?\]? +(\d{1,18}) +(\S)(?: +-?\d+){3}(?:\s|$)")
_SAMPLE_HEADING = re.compile(r"(?i)sample")
_TIME_HEADING = re.compile(r"(?i)time|second|^t\b|\bms\b|_m?s$")


def read_marks(
    path: StrPath, annotator: str = "atr", fs: float | None = None
) -> tuple[NDArray[np.int64], NDArray[np.str_]]:
    """The position and symbol of every annotation of a WFDB record, in order of time.

    Positions count samples at `fs`, by default the rate at which `read` gives the record.
    """
    import wfdb

    header = locate(path)
    record = header.with_suffix("") if header.suffix.lower() == ".hea" else header
    file = in_any_case(Path(f"{record}.{annotator}"))
    with plain_errors(str(file)):
        # wfdb would take what follows a dot in a record's name for the annotator.
        source, ending = (
            (record, annotator) if record.suffix == ".wfdb" else (file, file.suffix[1:])
        )
        marks = wfdb.read_annotations(source, annotator=ending)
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


def read_positions(path: StrPath, fs: float, first_time: float = 0) -> NDArray[np.int64]:
    """The beats in a WFDB annotation file or in a table, as samples at `fs`.

    A table has a column of samples or of times. With no heading, whole numbers count samples and
    others count seconds. Where a column has WFDB's symbols, only the rows of beats count.
    The time of sample 0 is `first_time`, in seconds.
    """
    file = Path(path).expanduser()
    with file.open("rb") as opened:
        opened.seek(max(file.stat().st_size - 2, 0))
        # An annotation file ends with a zero word, and text never does.
        if opened.read() == b"\0\0":
            return read_reference(file.with_suffix(""), file.suffix[1:], fs)[0]
    with naming(path):
        text = file.read_text(errors="replace").replace("\0", "")
        if printed := _RDANN_ROW.findall(text):
            return np.array([int(at) for at, symbol in printed if symbol in BEAT_SYMBOLS], np.int64)
        return _in_table(Table(file), fs, first_time)


def _in_table(table: Table, fs: float, first_time: float) -> NDArray[np.int64]:
    column = _position_column(table)
    values = Block.joined(table.blocks([column])).times[:, 0]
    heading = table.layout.headings[column]
    is_beat = ~np.isnan(values)
    for other in (i for i, kind in enumerate(table.pattern) if kind in "t-"):
        codes, names = table.categories(other)
        if BEAT_SYMBOLS.intersection(names) or "+" in names:
            # A rhythm's name, such as (AFIB, may stand in place of its mark.
            marks = [i for i, name in enumerate(names) if name in _OTHER_SYMBOLS or name[:1] == "("]
            is_beat &= ~np.isin(codes, marks)
    values = values[is_beat]
    fractions = values[values != np.rint(values)]
    if _SAMPLE_HEADING.search(heading):
        if len(fractions):
            raise ValueError(f"{fractions[0]:g} is no sample: write whole numbers with no marks")
    elif _TIME_HEADING.search(heading) or len(fractions):
        values = (values * (sampling.seconds_in(heading) or 1) - first_time) * fs
    return np.asarray(np.rint(values.clip(-1, 1e18)), dtype=np.int64)


def _position_column(table: Table) -> int:
    numeric = [column for column, kind in enumerate(table.pattern) if kind == "n"]
    for heading in (_SAMPLE_HEADING, _TIME_HEADING):
        for column in numeric:
            if heading.search(table.layout.headings[column]):
                return column
    if len(numeric) != 1:
        raise ValueError("expected a column of beats headed sample or time_s")
    return numeric[0]
