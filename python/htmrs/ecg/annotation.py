"""Labelling every beat of a recording."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs.ecg import strip
from htmrs.ecg.detection import detect, unreadable_between
from htmrs.ecg.model import BeatModel, default_model
from htmrs.ecg.recording import Recording
from htmrs.progress import Progress, quietly


@dataclass(frozen=True, eq=False)
class Annotation:
    """A recording's beats. Positions count samples at its own rate, `fs`."""

    samples: NDArray[np.int64]
    labels: NDArray[np.str_]
    probabilities: NDArray[np.float32]
    """A row for each beat, with a column for each of `classes`."""
    classes: tuple[str, ...]
    unreadable: NDArray[np.int64]
    """The (start, stop) of each gap, flat stretch or stretch of noise, ascending."""
    fs: float

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {label}" for label, count in self.counts.items())
        return f"Annotation({counts}; {len(self.unreadable)} unreadable stretches)"

    @property
    def times(self) -> NDArray[np.float64]:
        """Each beat's time from the start, in seconds."""
        return self.samples / self.fs

    @property
    def counts(self) -> dict[str, int]:
        """The number of beats of each class."""
        return {label: int((self.labels == label).sum()) for label in self.classes}

    @property
    def intervals(self) -> NDArray[np.float64]:
        """The seconds since the beat before; NaN for the first, and after an unreadable stretch."""
        positions, inverse = np.unique(self.samples, return_inverse=True)
        return strip.intervals(positions, self.fs, self.unreadable)[inverse].astype(np.float64)

    def in_order(self) -> "Annotation":
        """The same beats in order of time, each once."""
        if (np.diff(self.samples) > 0).all():
            return self
        samples, first = np.unique(self.samples, return_index=True)
        return replace(
            self,
            samples=samples,
            labels=self.labels[first],
            probabilities=self.probabilities[first],
        )


def annotate(
    recording: Recording,
    model: BeatModel | None = None,
    beats: ArrayLike | None = None,
    *,
    progress: Progress = quietly,
) -> Annotation:
    """Find and label the beats of `recording`, with the built-in model unless given another.

    Given `beats`, positions in samples, it labels exactly those, in the order given.
    """
    if not isinstance(recording, Recording):
        raise TypeError(
            "expected a recording from ecg.read(path) or ecg.Recording(signal, fs), "
            f"got {type(recording).__name__}"
        )
    if model is None:
        model = default_model()
    elif not isinstance(model, BeatModel):
        raise ValueError(f"expected a model trained on ECG records, got {type(model).__name__}")

    if beats is None:
        samples, unreadable = detect(recording, progress)
    else:
        samples = _positions(beats, len(recording))
        unreadable = unreadable_between(recording, np.unique(samples))
    distinct, inverse = np.unique(samples, return_inverse=True)
    probabilities = np.empty((0, len(model.classes)), np.float32)
    if len(samples):
        for _ in progress([0], "Labelling beats"):
            probabilities = model.probabilities(recording, distinct, unreadable)[inverse]
    labels = np.array(model.classes, dtype=str)[probabilities.argmax(axis=1)]
    return Annotation(samples, labels, probabilities, model.classes, unreadable, recording.fs)


def _positions(beats: ArrayLike, length: int) -> NDArray[np.int64]:
    given = np.asarray(beats)
    if given.ndim != 1 or given.dtype.kind not in "fiu":
        raise ValueError(f"expected a list of sample numbers, got {given.dtype} {given.shape}")
    if len(broken := given[given != np.rint(given)]):
        raise ValueError(f"beat positions count whole samples, got {broken[0]}")
    if len(outside := given[(given < 0) | (given >= length)]):
        raise ValueError(f"a beat at sample {outside[0]} is outside the {length} samples recorded")
    return given.astype(np.int64)
