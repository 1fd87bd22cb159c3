"""Writing WFDB annotation files, by the specification of their MIT format.

The wfdb library takes longer to import than a strip takes to label, and a second for a day's beats.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

_CODES = dict(zip("NLRaVFJASEj/Q", range(1, 14), strict=True))
_CODES |= {"B": 25, "+": 28, "?": 30, "e": 34, "n": 35, "f": 38, "r": 41}
# Each word has a code in its six high bits, and in the others the samples since the word before.
_COMMENT, _SKIP, _NOTE = 22 << 10, 59 << 10, 63 << 10
_LONGEST_STEP, _LONGEST_SKIP = (1 << 10) - 1, (1 << 31) - 1


def encoded(
    samples: NDArray[np.int64],
    symbols: NDArray[np.str_],
    notes: Mapping[int, str],
    fs: float,
    comment: str = "",
) -> bytes:
    """The marks at `samples`, which ascend, with `notes` by their places.

    A note has up to 255 letters of Latin-1. The `comment` is in the heading, and is no mark.
    """
    steps = np.diff(samples, prepend=0).astype(np.int64)
    if (steps < 0).any():
        raise ValueError("expected marks at samples that ascend from 0")
    codes = np.zeros(len(symbols), np.int64)
    for symbol in np.unique(symbols).tolist():
        codes[symbols == symbol] = _CODES[symbol] << 10
    is_far = steps > _LONGEST_STEP
    words = (codes + np.where(is_far, 0, steps)).astype("<u2").tobytes()
    heading = [f"## time resolution: {str(fs).removesuffix('.0')}", comment and f"# {comment}"]
    parts = [_word(_COMMENT) + _note(line) for line in heading if line]
    # A step back, and an empty mark that undoes it, end the heading.
    parts.append(_skip(-1) + _word(1))
    done = 0
    for place in sorted({*np.flatnonzero(is_far).tolist(), *notes}):
        whole, rest = divmod(int(steps[place]), _LONGEST_SKIP)
        near = rest * (rest <= _LONGEST_STEP)
        parts += [words[2 * done : 2 * place], _skip(_LONGEST_SKIP) * whole]
        parts += [_skip(rest) * (rest > near), _word(int(codes[place]) + near)]
        parts.append(_note(notes.get(place, "")))
        done = place + 1
    return b"".join([*parts, words[2 * done :], _word(0)])


def _word(value: int) -> bytes:
    return (value & 0xFFFF).to_bytes(2, "little")


def _skip(samples: int) -> bytes:
    return _word(_SKIP) + _word(samples >> 16) + _word(samples)


def _note(text: str) -> bytes:
    return _word(_NOTE + len(text)) + text.encode("latin-1") + bytes(len(text) % 2) if text else b""
