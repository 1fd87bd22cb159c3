"""Samples as WFDB and EDF files pack them: frames, in which each channel has a run of integers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs import _core

# A limit on memory, for files with many other channels.
_BYTES_AT_ONCE = 8 << 20


class PackedFile:
    """Some channels of a file whose frames start at byte `offset`.

    A frame has `length` integers of so many `bits`, and a `run` of them for each of the `channels`.
    A channel is its first place in a frame, and the offset and the gain that give its values: as
    (integer + offset) * gain in EDF, and as (integer + offset) / gain in WFDB.
    """

    def __init__(
        self,
        path: Path,
        offset: int,
        bits: int,
        length: int,
        run: int,
        channels: Sequence[tuple[int, float, float]],
        *,
        is_edf: bool,
    ) -> None:
        self._path, self._offset, self._run = path, offset, run
        # `Frames` cannot be pickled, and a recording may be sent to another process.
        self._frames = partial(_core.Frames, bits, length, run, channels, is_edf)
        self._frame_bits, self._is_paired = bits * length, bits == 12

    def fetch(self, start: int, stop: int) -> NDArray[np.float32]:
        """A new array of these samples, shaped (stop - start, channels)."""
        first, last = start // self._run, -(-stop // self._run)
        # An odd frame may start within a byte.
        first -= first % 2 * (self._frame_bits % 8 > 0)
        at_once = 2 * max(4 * _BYTES_AT_ONCE // self._frame_bits, 1)
        parts = [self._read(at, min(at_once, last - at)) for at in range(first, last, at_once)]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return values[start - first * self._run : stop - first * self._run]

    def _read(self, first: int, count: int) -> NDArray[np.float32]:
        size = -(-count * self._frame_bits // 8)
        with self._path.open("rb") as file:
            file.seek(self._offset + first * self._frame_bits // 8)
            content = file.read(size)
        if len(content) < size:
            raise ValueError(f"{self._path} has been cut short since it was opened")
        return self._frames().decode(content + bytes(-size % 3) if self._is_paired else content)
