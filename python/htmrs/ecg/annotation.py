"""A recording's labelled beats and rhythms."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg.features import segments
from htmrs.ecg.recording import Recording

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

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
CONDUCTIONS = {
    "narrow": "narrow, with no complete bundle branch block",
    "lbbb": "left bundle branch block",
    "rbbb": "right bundle branch block",
    "paced": "paced",
    "broad": "broad, but no clear bundle branch block",
    "unknown": "the leads cannot tell",
}
"""What each name of a conduction stands for."""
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

    def summary(self) -> dict[str, object]:
        """Its attributes, rounded, in types that JSON has."""
        return {
            "name": self.name,
            "start_s": round(self.start_s, 3),
            "stop_s": round(self.stop_s, 3),
            "rate": self.rate and round(self.rate, 1),
            "probability": round(self.probability, 3),
        }


@dataclass(frozen=True, eq=False)
class Conduction:
    """How a recording's usual beat spreads through the ventricles.

    Attributes:
        name: "narrow", "lbbb", "rbbb", "paced", "broad" (none of those) or "unknown".
        probability: How sure htmrs is of the name, from 0 to 1. It is 0 for "unknown".
        qrs_ms: The width of its QRS complex, or None if no beat is conducted or paced.
        leads: The leads that were looked at.
        pictures: The beat in each of them, black on white, shaped (leads, height, width).
        regions: How much each pixel's region spoke for the name, in the same shape. All are 0 if
            the pictures did not decide.
    """

    name: str = "unknown"
    probability: float = 0.0
    qrs_ms: float | None = None
    leads: tuple[str, ...] = ()
    pictures: NDArray[np.uint8] = field(
        default_factory=lambda: np.empty((0, 0, 0), np.uint8), repr=False
    )
    regions: NDArray[np.float32] = field(
        default_factory=lambda: np.empty((0, 0, 0), np.float32), repr=False
    )

    def summary(self) -> dict[str, object]:
        """Its name, probability and width, in types that JSON has."""
        return {"name": self.name, "probability": round(self.probability, 3), "qrs_ms": self.qrs_ms}


@dataclass(frozen=True)
class ModelIdentity:
    """Which beat model made a result. It holds no name, since a file's name may be a patient's.

    Attributes:
        kind: "built-in", "trained" or "adapted".
        sha256: A hash of all that the model holds. Its first 12 digits are shown.
        adapted_to_this: For an adapted model, whether it learned from this very recording. None
            for other models, and for an adapted one that is too old to say.
    """

    kind: str
    sha256: str
    adapted_to_this: bool | None = None

    @property
    def name(self) -> str:
        """Its kind and the start of its hash, such as "built-in 0123456789ab"."""
        return f"{self.kind} {self.sha256[:12]}"

    def __str__(self) -> str:
        if self.kind != "adapted":
            return self.name
        to = {True: "this", False: "another", None: "an unknown"}[self.adapted_to_this]
        caution = "" if self.adapted_to_this else ", and right only for the same patient"
        return f"{self.name} (to {to} recording{caution})"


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
    conduction: Conduction = field(default_factory=Conduction, kw_only=True)
    """The QRS width of the usual beat, and whether it shows a bundle branch block or pacing."""
    model: ModelIdentity | None = field(default=None, kw_only=True)
    """The beat model that gave the labels."""
    recording: Recording | None = None
    """What was annotated. A pickle leaves it out, since it may be days of signal."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"recording": None}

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
    def duration(self) -> float:
        """The recording's length in seconds; without one, the time up to the last thing found."""
        if self.recording is not None:
            return self.recording.duration
        last = max(self.samples.max(initial=0), self.unreadable.max(initial=0))
        return self.rhythms[-1].stop_s if self.rhythms else float(last / self.fs)

    @property
    def episode_numbers(self) -> NDArray[np.intp]:
        """The place in `rhythms` of each beat's episode."""
        changes = np.rint([episode.start_s * self.fs for episode in self.rhythms[1:]])
        return changes.searchsorted(self.samples, "right")

    @property
    def beat_rhythms(self) -> NDArray[np.str_]:
        """The name of the episode that each beat lies in, shaped (beats,); "" with no episodes."""
        names = np.array([episode.name for episode in self.rhythms] or [""])
        return names[self.episode_numbers]

    @property
    def ends_nn(self) -> NDArray[np.bool_]:
        """For beats that are in order, which end an NN interval."""
        episodes = self.episode_numbers
        sinus = np.array([episode.name == "sinus" for episode in self.rhythms] or [True])
        normal = (self.labels == "N") & sinus[episodes]
        together = np.diff(episodes, prepend=-1) == 0
        ends: NDArray[np.bool_] = normal & np.roll(normal, 1) & together & (self.intervals > 0)
        return ends

    @property
    def nn_intervals(self) -> NDArray[np.float64]:
        """The seconds between each two N beats in a row in sinus rhythm, in order of time."""
        beats = self.in_order()
        return np.diff(beats.samples, prepend=0)[beats.ends_nn] / self.fs

    def to_frame(self) -> "pd.DataFrame":
        """A row for each beat: `sample`, `time_s`, `label`, `rr_s`, `p_N` and so on, `rhythm`."""
        import pandas as pd

        columns = {"sample": self.samples, "time_s": self.times, "label": self.labels}
        chances = {f"p_{label}": self.probabilities[:, i] for i, label in enumerate(self.classes)}
        return pd.DataFrame(
            {**columns, "rr_s": self.intervals, **chances, "rhythm": self.beat_rhythms}
        )

    # `htmrs.report` is built on this module, so the next three look it up by name.

    def plot(self, start_s: float = 0, stop_s: float | None = None) -> "Figure":
        """A labelled strip on ECG paper, of ten seconds by default and ten minutes at most.

        Returns:
            A pyplot figure, with axes in seconds and millivolts for each lead.
        """
        plot_strip = resolve_name("htmrs.report.strip_figure:plot_strip")
        return cast("Figure", plot_strip(self, start_s, stop_s))

    def report(self, path: StrPath, *, title: str = "", date: bool = False) -> Path:
        """Write the report to `path`, whose name ends in .html or .pdf, and return that path.

        The recording's date is left out unless `date` asks for it.
        """
        write_report = resolve_name("htmrs.report.annotated:write_report")
        return cast(Path, write_report(self, path, title, date))

    def _repr_html_(self) -> str:
        return str(resolve_name("htmrs.report.annotated:notebook_summary")(self))

    def checked_recording(self) -> Recording:
        if self.recording is None:
            raise ValueError(
                "this annotation has no recording, as after pickling: give it one with "
                "dataclasses.replace(annotation, recording=ecg.read(path))"
            )
        return self.recording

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
