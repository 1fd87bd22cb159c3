"""Training examples from a folder of signal files, with one subfolder a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import checks
from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.io.channels import Channel, Samples
from htmrs.io.class_folders import SIGNALS
from htmrs.io.errors import naming
from htmrs.signals import windows
from htmrs.signals.reading import Setup, choose_channels, open_signal

if TYPE_CHECKING:
    from htmrs.networks.signal.classifier import SignalClassifier

MAX_VALUES = 1 << 30
"""A limit on memory: 4 GiB of windows."""
# Files that are longer than this, or fewer in a class, are cut into windows of the usual length.
# That is about the length of a segment of the Bonn EEG; the other two are rules of thumb.
_LONGEST_WHOLE, _FEWEST_WHOLE, _USUAL_WINDOW = 1 << 16, 8, 4096


@dataclass(frozen=True)
class SignalFolder:
    """Windows cut from a folder's files, as `read_folder` gives them."""

    signals: NDArray[np.float32]
    """Shaped (windows, channels, samples), in the unit of the first file that states one."""
    labels: NDArray[np.str_]
    """Each window's class, which is the name of its subfolder."""
    files: list[Path]
    """Each window's file."""
    skipped: list[Path]
    """Files of other types, and those too short or too broken to give a window."""
    setup: Setup
    is_cut: bool
    """Whether files were cut at arbitrary places, so that time within a window means nothing."""

    def learn(self, random_state: int = 0) -> "SignalClassifier":
        """A classifier fitted to these windows. It remembers their channels, units and rate."""
        from htmrs.networks.signal.classifier import SignalClassifier

        model = SignalClassifier(cells=1 if self.is_cut else "auto", random_state=random_state)
        model.fit(self.signals[:, 0] if self.signals.shape[1] == 1 else self.signals, self.labels)
        model._source = self.setup.as_json() | {"sizes": self._sizes()}
        return model

    def _sizes(self) -> list[float]:
        parts = np.array_split(self.signals, -(-len(self.signals) // 64))
        sizes = np.concatenate([windows.sizes(part) for part in parts])
        return [float(sizes.min()), float(sizes.max())]


def read_folder(
    folder: StrPath,
    *,
    fs: float | None = None,
    channels: Sequence[str] = (),
    window: int | None = None,
    progress: Progress = quietly,
) -> SignalFolder:
    """Read the text, CSV, EDF and BDF files under each subfolder, and cut them to one length.

    `fs` is the rate of text files, in Hz. `channels` are chosen by name or by number from 1; the
    default is all. `window` is in samples; by default it suits the files. Returns a `SignalFolder`.
    An unreadable file is an error.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name, period in {"fast": 8, "slow": 40}.items():
    ...         Path(folder, name).mkdir()
    ...         np.savetxt(Path(folder, name, "a.txt"), np.sin(np.arange(512) * 2 * np.pi / period))
    ...     examples = read_folder(folder, window=256)
    >>> examples.signals.shape, examples.labels.tolist()
    ((4, 1, 256), ['fast', 'fast', 'slow', 'slow'])
    """
    files, labels, skipped = SIGNALS.labelled(folder)
    wanted = [channels] if isinstance(channels, str) else channels
    setup, opened = _open_all(files, fs, wanted, progress)
    lengths = np.array([samples.length for samples in opened])
    window = _window(lengths, labels) if window is None else checks.whole(window, "window")
    if int(lengths.sum()) * len(setup.channels) > MAX_VALUES:
        raise ValueError(f"{folder} holds over 2^30 values: choose fewer files, or --channel")

    batches, sources = [], []
    for index, samples in enumerate(opened):
        for _, batch in windows.cut(samples, windows.side_by_side(samples.length, window), window):
            batches.append(batch)
            sources += [index] * len(batch)
    if lost := set(labels) - set(labels[sources]):
        raise ValueError(f"no file of {min(lost)} has {window} samples without a gap: see --window")
    skipped += [files[index] for index in np.setdiff1d(range(len(files)), sources)]
    is_cut = bool(lengths.max() > 1.1 * window)
    used = [files[index] for index in sources]
    return SignalFolder(np.concatenate(batches), labels[sources], used, skipped, setup, is_cut)


def _open_all(
    files: Sequence[Path], fs: float | None, wanted: Sequence[str], progress: Progress
) -> tuple[Setup, list[Samples]]:
    """The files, each in line with those before it."""
    with naming(files[0]):
        first = open_signal(files[0], partial(choose_channels, wanted=wanted), fs)
    setup, opened = Setup([Channel("", "")] * len(first.channels), fs).including(first), []
    for file in progress(files, "Reading signals"):
        with naming(file):
            opened.append(setup.open(file, fs, wanted))
        setup = setup.including(opened[-1])
    return setup, opened


def _window(lengths: NDArray[np.int64], labels: NDArray[np.str_]) -> int:
    """As long as the shortest file, unless that is a stray or would give too few examples."""
    by_class = [lengths[labels == label] for label in np.unique(labels)]
    shortest = int(lengths[4 * lengths >= min(map(np.median, by_class))].min())
    whole = shortest <= _LONGEST_WHOLE and min(map(len, by_class)) >= _FEWEST_WHOLE
    return shortest if whole or shortest < 1.5 * _USUAL_WINDOW else _USUAL_WINDOW
