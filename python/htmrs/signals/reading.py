"""Opening a file of signals, and bringing it in line with the files that a model learned from."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs.io.channels import Channel, Choose, Samples, find, listed, millivolts_in
from htmrs.io.kinds import is_edf

# Rates this close differ by a clock's drift, or by rounded times.
_RATE_TOLERANCE = 0.01
# A column of labels would give the answer away.
_NO_SIGNAL = re.compile(
    r"(?i)(status|trigger|marker|event|annotation|label|class|target|stage)s?([\W_].*)?"
)


@dataclass(frozen=True)
class Setup:
    """The channels and the rate of some files, as far as the files state them."""

    channels: Sequence[Channel]
    fs: float | None = None

    def open(self, path: Path, fs: float | None = None, wanted: Sequence[str] = ()) -> Samples:
        """A file's channels in this order and these units. `wanted` stand in for them."""
        found = open_signal(path, partial(self._choose, wanted=wanted), fs)
        if found.fs and self.fs and not math.isclose(found.fs, self.fs, rel_tol=_RATE_TOLERANCE):
            raise ValueError(f"expected a rate of {self.fs:g} Hz, got {found.fs:g}: resample it")
        gains = np.array(list(map(_gain, found.channels, self.channels)), np.float32)

        def fetch(start: int, stop: int) -> NDArray[np.float32]:
            with np.errstate(over="ignore"):
                return found.fetch(start, stop) * gains

        return replace(found, fetch=fetch)

    def including(self, samples: Samples) -> Self:
        """This setup, with whatever it leaves open and `samples` state."""
        channels = [
            Channel(known.name or new.name, known.unit or new.unit)
            for known, new in zip(self.channels, samples.channels, strict=True)
        ]
        return replace(self, channels=channels, fs=self.fs or samples.fs)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls([Channel(**channel) for channel in stored["channels"]], stored["fs"])

    def _choose(self, channels: Sequence[Channel], wanted: Sequence[str]) -> list[int]:
        names = [channel.name for channel in self.channels]
        named = all(names) and len(set(names)) == len(names)
        if not wanted and named and all(find(name, channels) is not None for name in names):
            wanted = names
        chosen = choose_channels(channels, wanted)
        found = [channels[i] for i in chosen]
        # Channels are matched by their order only where no names say otherwise.
        renamed = named and not wanted and len(found) > 1 and any(c.name for c in found)
        if len(found) != len(names) or renamed:
            expected = f"the channels {', '.join(names)}" if named else f"{len(names)} channel(s)"
            got = listed(found) if any(c.name for c in found) else len(found)
            raise ValueError(f"expected {expected}, got {got}: choose with --channel")
        return chosen


def choose_channels(channels: Sequence[Channel], wanted: Sequence[str] = ()) -> list[int]:
    """The indices of the `wanted` channels, or else of all that are signals."""
    if absent := [name for name in wanted if find(name, channels) is None]:
        raise ValueError(f"it has no channel {absent[0]}; it has {listed(channels)}")
    chosen = [index for name in wanted if (index := find(name, channels)) is not None] or [
        index for index, channel in enumerate(channels) if not _NO_SIGNAL.fullmatch(channel.name)
    ]
    if not chosen:
        raise ValueError("it has no column or channel of samples")
    if len(rates := {channels[i].fs: channels[i].name for i in chosen}) > 1:
        some = ", ".join(f"{name} at {fs:g} Hz" for fs, name in rates.items())
        raise ValueError(f"its channels differ in rate ({some}): choose with --channel")
    return chosen


def open_signal(path: Path, choose: Choose, fs: float | None = None) -> Samples:
    """Open an EDF, BDF or text file. `fs` is the rate of a text file that shows none."""
    if fs is not None and not 0 < fs < math.inf:
        raise ValueError(f"expected a sampling rate above 0 Hz, got {fs:g}")
    # Each reader is imported only when needed, since their libraries are slow to load.
    if is_edf(path):
        from htmrs.io import edf

        source = edf.open_source(path)
        return source.read(choose(source.channels))
    from htmrs.io.signal_table import SignalTable

    file = SignalTable(path)
    if file.is_sideways:
        raise ValueError("it has more columns than rows; expected a row for each sample")
    samples = file.read(choose(file.channels), fs)
    if len(file.channels) == 1:
        # What stands above a lone column may be anything, such as the patient's name.
        return replace(samples, channels=[replace(samples.channels[0], name="")])
    return samples


def _gain(found: Channel, expected: Channel) -> float:
    """What brings samples to the expected unit. Where either is blank they stay as they are."""
    found_mv, expected_mv = millivolts_in(found.unit), millivolts_in(expected.unit)
    if found_mv and expected_mv:
        return found_mv / expected_mv
    if found.unit and expected.unit and found.unit.casefold() != expected.unit.casefold():
        raise ValueError(f"expected samples in {expected.unit}, got {found.unit}")
    return 1
