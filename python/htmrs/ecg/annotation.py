"""Labelling every beat of a recording."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs.ecg import strip
from htmrs.ecg.detection import Detection, detect, unreadable_between
from htmrs.ecg.model import BeatModel, default_model
from htmrs.ecg.recording import Recording
from htmrs.progress import Progress, quietly

MEANINGS = {
    "N": "normal, or bundle branch block",
    "S": "supraventricular ectopic",
    "V": "ventricular ectopic",
    "F": "fusion of ventricular and normal",
    "Q": "paced, or unclassifiable",
}
NO_BEAT = ""
"""The label of a mark that a review found to be no beat."""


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
        intervals, real = np.full(len(self), np.nan), self.labels != NO_BEAT
        positions, inverse = np.unique(self.samples[real], return_inverse=True)
        intervals[real] = strip.intervals(positions, self.fs, self.unreadable)[inverse]
        return intervals

    def in_order(self) -> "Annotation":
        """The same beats in order of time, each once, without the marks that are no beats."""
        real = self.labels != NO_BEAT
        if (np.diff(self.samples) > 0).all() and real.all():
            return self
        first = np.unique(self.samples, return_index=True)[1]
        kept = first[real[first]]
        return replace(
            self,
            samples=self.samples[kept],
            labels=self.labels[kept],
            probabilities=self.probabilities[kept],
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
    recording, model = checked_recording(recording), checked_model(model)
    samples, unreadable = find_beats(recording, beats, progress)
    distinct, inverse = np.unique(samples, return_inverse=True)
    probabilities = np.empty((0, len(model.classes)), np.float32)
    if len(samples):
        for _ in progress([0], "Labelling beats"):
            probabilities = model.probabilities(recording, distinct, unreadable)[inverse]
    labels = np.array(model.classes, dtype=str)[probabilities.argmax(axis=1)]
    return Annotation(samples, labels, probabilities, model.classes, unreadable, recording.fs)


def checked_recording(recording: Recording) -> Recording:
    if not isinstance(recording, Recording):
        raise TypeError(
            "expected a recording from ecg.read(path) or ecg.Recording(signal, fs), "
            f"got {type(recording).__name__}"
        )
    return recording


def checked_model(model: BeatModel | None) -> BeatModel:
    """`model` if it labels beats, or the built-in one for None."""
    if model is not None and not isinstance(model, BeatModel):
        raise ValueError(f"expected a model trained on ECG records, got {type(model).__name__}")
    return model or default_model()


def find_beats(recording: Recording, given: ArrayLike | None, progress: Progress) -> Detection:
    """The beats that are `given`, in their order, or else those that the detector finds."""
    if given is None:
        return detect(recording, progress)
    samples = _positions(given, len(recording))
    return Detection(samples, unreadable_between(recording, np.unique(samples)))


def _positions(beats: ArrayLike, length: int) -> NDArray[np.int64]:
    given = np.asarray(beats)
    if given.ndim != 1 or given.dtype.kind not in "fiu":
        raise ValueError(f"expected a list of sample numbers, got {given.dtype} {given.shape}")
    if len(broken := given[given != np.rint(given)]):
        raise ValueError(f"beat positions count whole samples, got {broken[0]}")
    if len(outside := given[(given < 0) | (given >= length)]):
        raise ValueError(f"a beat at sample {outside[0]} is outside the {length} samples recorded")
    return given.astype(np.int64)
