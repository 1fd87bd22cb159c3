"""MATLAB files that hold a signal as a plain array, with no WFDB header."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from htmrs.ecg.io.leads import rank_of
from htmrs.ecg.recording import MAX_LEADS, MAX_RATE, MIN_RATE
from htmrs.io.channels import Channel, Source, held
from htmrs.io.errors import plain_errors
from htmrs.io.stated_rate import ELSEWHERE, Statement, Sureness, chosen

_RATE = re.compile(
    r"(?i)(?<![a-z])(?:fs(?![a-z])|fs(?=e[ck]g)|(?:fsamp|sfreq)[a-z]*|srate)"
    r"|(?-i:Fs)$|samp\w*(?:rate|freq[a-z]*)"
    r"|(?<![^.])(?P<vague>freq\w*|(?P<bare>rate))$"
)
# A limit above real use: a day of twelve leads at 500 Hz.
_MOST_VALUES = 1 << 29


def open_source(path: Path, fs: float | None) -> Source:
    """Every array in the file, along its longer side, at a variable's rate or else at `fs`."""
    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":
            raise ValueError("it is a MATLAB 7.3 file: save it again with -v7")
    with plain_errors("it", Exception):
        count = sum(math.prod(shape) for _, shape, _ in whosmat(path))
        content = loadmat(path, simplify_cells=True) if count <= _MOST_VALUES else None
    if content is None:
        raise ValueError(f"it holds over {_MOST_VALUES} numbers: save it as EDF or WFDB")
    variables = list(_numbers(content))
    arrays = [(name, array) for name, array in variables if 0 < array.ndim < 3]
    longest = max([MIN_RATE, *(max(array.shape) for _, array in arrays)])
    shorter = {name.casefold() for name, array in arrays if max(array.shape) < longest}
    # The rate of an array that is not read says nothing of those that are.
    stated = (s for s in _rates(variables) if s.subject.casefold() not in shorter)
    holders = {name.rpartition(".")[0] for name, array in arrays if max(array.shape) == longest}

    def rank(words: str) -> int:
        # The rate beside an array is its own, whatever their structure is called.
        return max(rank_of(words), (words in holders) - 1)

    rate = fs
    with suppress(*(ValueError,) if fs else ()):
        rate = chosen(stated, rank, (MIN_RATE, MAX_RATE)) or fs
    if rate is None:
        raise ValueError("it does not state its rate: give it with --fs")
    channels, signals = [], []
    for name, array in arrays:
        if max(array.shape) == longest:
            rows = np.atleast_2d(array.T if len(array) == longest else array)
            if len(rows) > MAX_LEADS:
                raise ValueError(f"expected at most {MAX_LEADS} leads, got {len(rows)}")
            # A matrix called ecg may well hold its times too, so only a vector's name counts.
            field = name.rpartition(".")[2]
            channels += [Channel(field if len(rows) == 1 else "", "", rate)] * len(rows)
            signals += list(rows)
    return held(channels, signals)


def _rates(variables: list[tuple[str, np.ndarray[Any, Any]]]) -> Iterator[Statement]:
    for name, value in variables:
        if not value.ndim and (found := _RATE.search(name)):
            subject = name.replace(found[0], "", 1).strip("._")
            is_vague = found["vague"] or subject.isdecimal() or ELSEWHERE.search(subject)
            sureness = Sureness.VAGUE if is_vague else Sureness.PLAIN
            yield Statement(float(value), subject, sureness, bool(found["bare"]))


def _numbers(
    content: dict[str, Any], within: str = ""
) -> Iterator[tuple[str, np.ndarray[Any, Any]]]:
    """The numeric variables, and the fields of structures, by names such as `ecg.fs`."""
    for name, value in content.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{within}{name}.")
        elif isinstance(value, np.ndarray | float | int) and np.asarray(value).dtype.kind in "fiu":
            yield within + name, np.asarray(value)
