"""The rhythms that a user has marked, and what they mean for the beats in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg import stretches
from htmrs.ecg.annotation import Episode
from htmrs.ecg.corrections import ARRESTS, Mark
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.rhythm.definitions import in_runs, mostly_paced, with_fusion
from htmrs.ecg.rhythm.survey import Survey
from htmrs.ecg.stretches import Stretches


@dataclass(frozen=True, eq=False)
class Marks:
    """What is left of some marks when each has been laid over those before it."""

    spans: Stretches
    names: NDArray[np.str_]

    @classmethod
    def of(cls, marks: Sequence[Mark] = ()) -> Self:
        spans = np.array([mark[:2] for mark in marks], np.int64).reshape(-1, 2)
        edges = np.unique(spans)
        latest = np.full(len(edges[1:]), -1)
        for number, (first, stop) in enumerate(edges.searchsorted(spans).tolist()):
            latest[first:stop] = number
        names = np.array([mark.name for mark in marks], str)[latest[latest >= 0]]
        return cls(np.column_stack([edges[:-1], edges[1:]])[latest >= 0], names)

    def __len__(self) -> int:
        return len(self.names)

    def cover(self, samples: NDArray[np.int64], *names: str) -> NDArray[np.bool_]:
        """Which of `samples` are marked with one of the `names`, or without any, marked at all."""
        spans = self.spans[np.isin(self.names, names)] if names else self.spans
        return stretches.covers(spans, samples) if len(spans) else np.zeros(len(samples), bool)

    def episodes(self, fs: float) -> list[Episode]:
        rows = zip(self.names.tolist(), (self.spans / fs).tolist(), strict=True)
        return [Episode(name, *span) for name, span in rows]

    def left_of(self, survey: Survey) -> Survey:
        """What the survey found where nothing is marked."""
        if not len(self):
            return survey
        spans = _arrested(survey)
        starts, stops = self.spans.T
        touched = stops.searchsorted(spans[:, 0], "right") < starts.searchsorted(spans[:, 1])
        arrests = tuple(
            replace(arrest, start_s=start, stop_s=stop)
            for arrest, span, cut in zip(survey.arrests, spans[:, None], touched, strict=True)
            for start, stop in ((self._unmarked(span) if cut else span) / survey.fs).tolist()
        )
        return replace(survey, unreadable=self._unmarked(survey.unreadable), arrests=arrests)

    def over(self, survey: Survey) -> Survey:
        """The survey as these marks correct it."""
        left, lost = self.left_of(survey), self.spans[self.names == "unreadable"]
        marked = (episode for episode in self.episodes(survey.fs) if episode.name in ARRESTS)
        arrests = tuple(sorted([*left.arrests, *marked], key=lambda episode: episode.start_s))
        return replace(left, unreadable=stretches.union(left.unreadable, lost), arrests=arrests)

    def implied(
        self, r_peaks: NDArray[np.int64], aami: NDArray[np.str_], rr: Floats
    ) -> NDArray[np.str_]:
        """The class that the marks demand of each beat, which is now of class `aami`, or ""."""
        implied, paced = np.full(len(aami), ""), mostly_paced(aami)
        implied[self.cover(r_peaks, "vt", "idioventricular")] = "V"
        implied[self.cover(r_peaks, "svt")] = "S"
        # Among beats that are paced already, the odd ones are the heart's own.
        implied[self.cover(r_peaks, "paced") & ~paced] = "Q"
        implied[self.cover(r_peaks, "af") & (aami == "S")] = "N"
        if (conducted := self.cover(r_peaks, "sinus", "af")).any():
            ventricular = with_fusion(aami == "V", aami == "F", rr)
            runs = [in_runs(beats, rr) for beats in (ventricular, aami == "S", aami == "Q")]
            contrary = np.any(runs, axis=0) | (paced & (aami == "Q"))
            implied[conducted & contrary] = "N"
        return implied

    def _unmarked(self, spans: Stretches) -> Stretches:
        return stretches.without(spans, self.spans)


NO_MARKS = Marks.of()


def without_beats(survey: Survey) -> Stretches:
    """The stretches in which the survey has no beats."""
    return stretches.union(survey.unreadable, _arrested(survey))


def _arrested(survey: Survey) -> Stretches:
    seconds = [(arrest.start_s, arrest.stop_s) for arrest in survey.arrests]
    return np.asarray(np.rint(np.reshape(seconds, (-1, 2)) * survey.fs), np.int64)
