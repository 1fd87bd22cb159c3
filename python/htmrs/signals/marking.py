"""Classifying a file of any length, as a whole or stretch by stretch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import storage
from htmrs._utils.files import StrPath
from htmrs.io.channels import Channel, Samples
from htmrs.io.errors import naming
from htmrs.networks.signal.model import Model, restore
from htmrs.signals import windows
from htmrs.signals.reading import Setup

# Each moment of a recording lies in this many windows: more give finer edges, and take longer.
_OVERLAP = 4
# A window this many times larger or smaller than any in training is not classified. That is
# well below the thousandfold of a wrong unit.
_STRANGE = 10


@dataclass(frozen=True)
class Verdict:
    """A whole file's class, from the mean of its windows' probabilities."""

    label: Any
    probability: float
    probabilities: dict[str, float]
    """Each class's probability, by its name. `probability` is that of `label`."""
    windows: int
    """How many windows were classified."""
    agreeing: int
    """How many of them have as their likeliest class `label`."""


@dataclass(frozen=True)
class Stretch:
    """Samples from `start` up to `stop`, and the same in seconds where the rate is known."""

    start: int
    stop: int
    start_s: float | None
    stop_s: float | None
    label: Any
    """None in a gap, and where the signal's size is unlike any that was learned."""
    probability: float | None
    """The mean probability of `label` along the stretch."""


@dataclass(frozen=True)
class Marker:
    """A saved `SignalClassifier`, applied to files. It does not import scikit-learn.

    >>> import tempfile
    >>> from htmrs import SignalClassifier
    >>> fast, slow = (np.sin(np.arange(2048) / period) for period in (1.5, 9))
    >>> examples, labels = np.r_[fast, slow].reshape(16, 256), ["fast"] * 8 + ["slow"] * 8
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     SignalClassifier(cells=1).fit(examples, labels).save(Path(folder, "waves.htmrs"))
    ...     np.savetxt(Path(folder, "new.txt"), slow)
    ...     verdict = Marker.load(Path(folder, "waves.htmrs")).classify(Path(folder, "new.txt"))
    >>> verdict.label, verdict.windows
    ('slow', 8)
    """

    model: Model
    window: int
    setup: Setup
    sizes: tuple[float, float]
    """The least and the greatest spread of a training window."""

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open a file that `SignalClassifier.save` or `htmrs train` wrote."""
        return storage.load_as(path, {"SignalClassifier": cls._from_state})

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        model, (channels, window) = restore(state), (1, *state.settings["shape"])[-2:]
        source = state.settings["source"] or {}
        setup = Setup.from_json(source) if source else Setup([Channel("", "")] * channels)
        least, most = source.get("sizes") or (0, np.inf)
        return cls(model, window, setup, (least, most))

    @property
    def classes(self) -> NDArray[Any]:
        """The labels that the model can give, sorted."""
        return np.sort(self.model.classes.by_number)

    def classify(
        self, path: StrPath, *, fs: float | None = None, channels: Sequence[str] = ()
    ) -> Verdict:
        """The `Verdict` on a whole text, EDF or BDF file.

        `fs` is the rate of a text file, in Hz. `channels`, by name or by number from 1, stand in
        for those that the model learned from.
        """
        with naming(path):
            samples, window = self._open(path, fs, channels)
            each = self._probabilities(
                samples, windows.side_by_side(samples.length, window), window
            )
        each = each[each.any(axis=1)]
        mean, labels = each.mean(axis=0), self.classes.tolist()
        best, by_label = mean.argmax(), dict(zip(map(str, labels), mean.tolist(), strict=True))
        agreeing = int((each.argmax(axis=1) == best).sum())
        return Verdict(labels[best], float(mean[best]), by_label, len(each), agreeing)

    def stretches(
        self, path: StrPath, *, fs: float | None = None, channels: Sequence[str] = ()
    ) -> list[Stretch]:
        """The runs of one class that make up the file, in steps of a quarter of a window.

        They are in order, and cover each sample once. The arguments are those of `classify`.
        """
        with naming(path):
            samples, window = self._open(path, fs, channels)
            hop = -(-window // _OVERLAP)
            edges = np.r_[: samples.length - hop // 2 : hop, samples.length]
            count = max(1, len(edges) - _OVERLAP)
            starts = np.minimum(edges[:count], samples.length - window)
            each = self._probabilities(samples, starts, window)
        # Each step hears from all the windows that cover it.
        votes = np.zeros((count + _OVERLAP - 1, each.shape[1]))
        for offset in range(_OVERLAP):
            votes[offset : offset + count] += each
        return self._runs(votes[: len(edges) - 1], edges, samples.fs)

    def _runs(
        self, votes: NDArray[np.float64], edges: NDArray[np.intp], fs: float | None
    ) -> list[Stretch]:
        totals = votes.sum(axis=1)
        winners = np.where(totals > 0, votes.argmax(axis=1), -1)
        firsts = np.flatnonzero(np.diff(winners, prepend=-2))
        shares = np.add.reduceat(votes.max(axis=1) / totals.clip(1e-9), firsts)
        shares /= np.diff(firsts, append=len(winners))
        bounds, labels = np.r_[edges[firsts], edges[-1]].tolist(), [*self.classes.tolist(), None]
        seconds = [round(bound / fs, 6) if fs else None for bound in bounds]
        return [
            Stretch(
                bounds[i], bounds[i + 1], seconds[i], seconds[i + 1], labels[won], share or None
            )
            for i, (won, share) in enumerate(zip(winners[firsts], shares.tolist(), strict=True))
        ]

    def _open(self, path: StrPath, fs: float | None, wanted: Sequence[str]) -> tuple[Samples, int]:
        """The file, and the length of its windows: shorter, if the model allows it."""
        wanted = [wanted] if isinstance(wanted, str) else wanted
        samples = self.setup.open(Path(path).expanduser(), fs, wanted)
        if samples.length < (least := self.model.shortest(self.window)):
            raise ValueError(f"it has {samples.length} samples, and the model needs {least}")
        return samples, min(self.window, samples.length)

    def _probabilities(
        self, samples: Samples, starts: NDArray[np.intp], window: int
    ) -> NDArray[np.float64]:
        """A row for each window, of zeros if it cannot be classified."""
        found, sizes = np.zeros((len(starts), len(self.classes))), []
        for indices, batch in windows.cut(samples, starts, window):
            sizes.append(size := windows.sizes(batch))
            usual = (size >= self.sizes[0] / _STRANGE) & (size <= self.sizes[1] * _STRANGE)
            if usual.any():
                known = batch if usual.all() else batch[usual]
                found[indices[usual]] = self.model.of_windows(known, self.classes)
        if not sizes:
            raise ValueError(f"it has no {window} samples without a gap")
        if not found.any():
            raise ValueError(
                f"its samples spread by {np.median(np.concatenate(sizes)):.3g}, and those in "
                f"training by {self.sizes[0]:.3g} to {self.sizes[1]:.3g}: check its unit"
            )
        return found
