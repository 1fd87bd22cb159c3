"""A recording's labelled beats and rhythms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features import segments

MEANINGS = {
    "N": "normal, or bundle branch block",
    "S": "supraventricular ectopic",
    "V": "ventricular ectopic",
    "F": "fusion of ventricular and normal",
    "Q": "paced, or unclassifiable",
}
RHYTHMS = {
    "vf": "ventricular fibrillation or flutter",
    "asystole": "asystole",
    "vt": "ventricular tachycardia",
    "idioventricular": "idioventricular rhythm",
    "af": "atrial fibrillation or flutter",
    "paced": "paced rhythm",
    "svt": "supraventricular tachycardia",
    "bigeminy": "ventricular bigeminy",
    "trigeminy": "ventricular trigeminy",
    "sinus": "sinus rhythm",
    "other": "other rhythm",
    "unreadable": "unreadable",
}
"""What each rhythm's name stands for. Where two apply, the earlier one wins."""
NO_BEAT = ""
"""The label of a mark that a review found to be no beat."""


@dataclass(frozen=True)
class Episode:
    """A stretch of one rhythm.

    Attributes:
        name: One of "sinus", "af", "svt", "bigeminy", "trigeminy", "idioventricular", "vt", "vf",
            "asystole", "paced", "other" and "unreadable".
        start_s, stop_s: Its ends, in seconds from the start of the recording.
        rate: Beats a minute, or None if it holds no RR interval.
        probability: How sure htmrs is of the name, from 0 to 1.
    """

    name: str
    start_s: float
    stop_s: float
    rate: float | None = None
    probability: float = 1.0

    @property
    def duration(self) -> float:
        """Its length in seconds."""
        return self.stop_s - self.start_s


def rr_breaks(
    unreadable: NDArray[np.int64], episodes: Sequence[Episode], fs: float
) -> NDArray[np.int64]:
    """The (start, stop) samples across which no RR interval counts. Fibrillation is no pause."""
    seconds = [(episode.start_s, episode.stop_s) for episode in episodes if episode.name == "vf"]
    return np.vstack([unreadable, np.rint(np.reshape(seconds, (-1, 2)) * fs).astype(np.int64)])


@dataclass(frozen=True, eq=False)
class Annotation:
    """A recording's beats and rhythms. Positions count samples at its own rate, `fs`."""

    samples: NDArray[np.int64]
    """Each beat's R peak, shaped (beats,)."""
    labels: NDArray[np.str_]
    """One of `classes` for each beat."""
    probabilities: NDArray[np.float32]
    """A row for each beat, with a column for each of `classes`."""
    classes: tuple[str, ...]
    unreadable: NDArray[np.int64]
    """The (start, stop) of each gap, flat stretch or stretch of noise, ascending."""
    fs: float
    rhythms: tuple[Episode, ...] = ()
    """Episodes in order of time, which cover the recording once."""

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
        """RR intervals in seconds; NaN for the first beat, and after an unreadable stretch."""
        intervals, real = np.full(len(self), np.nan), self.labels != NO_BEAT
        positions, inverse = np.unique(self.samples[real], return_inverse=True)
        breaks = rr_breaks(self.unreadable, self.rhythms, self.fs)
        intervals[real] = segments.rr_intervals(positions, self.fs, breaks)[inverse]
        return intervals

    @property
    def beat_rhythms(self) -> NDArray[np.str_]:
        """The name of the episode that each beat lies in, shaped (beats,); "" with no episodes."""
        names = np.array([episode.name for episode in self.rhythms] or [""])
        changes = np.rint([episode.start_s * self.fs for episode in self.rhythms[1:]])
        return names[changes.searchsorted(self.samples, "right")]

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
