"""The rhythm level's two steps: looking at each strip, and deciding on the whole recording."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import Conduction, Episode
from htmrs.ecg.beats.model import BeatModel, Percept
from htmrs.ecg.conduction.judge import ConductionJudge
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import Strip, rr_intervals
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm import atrial
from htmrs.ecg.rhythm.beat_classes import BeatClasses
from htmrs.ecg.rhythm.definitions import Beats, find_episodes, plausibly_sinus
from htmrs.ecg.rhythm.ectopy import with_ectopy_prior
from htmrs.ecg.rhythm.marks import NO_MARKS, Marks
from htmrs.ecg.rhythm.origin.judge import OriginJudge
from htmrs.ecg.rhythm.p_waves import p_waves
from htmrs.ecg.rhythm.survey import Survey

EVIDENCE = np.dtype([("af", np.float32), ("sinus", np.float32), ("early", np.float32)])
"""What a beat says of its rhythm: the log-odds of AF, the probability of a sinus origin, and the
beat model's probability of S."""


class RhythmLevel:
    """The rhythm level above one beat model, for one recording."""

    def __init__(self, recording: Recording, survey: Survey, model: BeatModel) -> None:
        self._recording, self._survey, self._model = recording, survey, model
        self._classes = BeatClasses.of(model.classes, model.labels)
        self._origins = OriginJudge(
            recording, survey.r_peaks, self._classes, trace_model=survey.trace_model
        )
        self._conduction = ConductionJudge(recording)

    def observe(
        self, r_peaks: NDArray[np.int64], strip: Strip, percept: Percept
    ) -> tuple[Floats, NDArray[Any]]:
        """The probabilities of a strip's beats, and their `EVIDENCE`.

        What a review taught the model comes last, so that it can overrule what is judged here.
        """
        probabilities = self._origins.relabelled(r_peaks, strip, percept.probabilities)
        evidence = np.zeros(len(r_peaks), EVIDENCE)
        ventricular = self._classes.share(probabilities, "VF") > 0.5
        waves = p_waves(strip, ventricular)
        evidence["af"] = atrial.default_model().evidence(strip, ventricular, waves)
        evidence["sinus"] = waves.present * plausibly_sinus(strip.rr)
        evidence["early"] = self._classes.share(probabilities, "S")
        probabilities = with_ectopy_prior(probabilities, self._classes, evidence["af"])
        return self._model.adapt(strip, percept._replace(probabilities=probabilities)), evidence

    def feed_back(
        self,
        r_peaks: NDArray[np.int64],
        probabilities: Floats,
        evidence: NDArray[Any],
        marks: Marks = NO_MARKS,
    ) -> tuple[Floats, Floats]:
        """All the beats' probabilities in the light of their rhythm, and each one's of AF."""
        af = atrial.fibrillation(evidence["af"], r_peaks / self._survey.fs, evidence["early"] > 0.5)
        fibrillating = ((af > 0.5) & ~marks.cover(r_peaks)) | marks.cover(r_peaks, "af")
        # No beat is early where there is no regular rhythm to be ahead of.
        return self._classes.moved(probabilities, "S", "N", fibrillating.astype(np.float32)), af

    def implied(
        self, r_peaks: NDArray[np.int64], labels: NDArray[np.intp], marks: Marks
    ) -> NDArray[np.intp]:
        """The label that a user's `marks` demand of each beat that has these `labels`, or -1."""
        aami, implied = self._classes.aami, np.full(len(labels), -1)
        rr = rr_intervals(r_peaks, self._survey.fs, marks.over(self._survey).breaks)
        demanded = marks.implied(r_peaks, aami[labels], rr)
        beats = np.flatnonzero(demanded != "")
        for kind, first in zip(*np.unique(aami, return_index=True), strict=True):
            ours = beats[demanded[beats] == kind]
            implied[ours] = np.where(aami[labels[ours]] == kind, labels[ours], first)
        return implied

    def conduction(self, r_peaks: NDArray[np.int64], probabilities: Floats) -> Conduction:
        """That of the usual beat, given all the beats' final `probabilities`."""
        normal, paced = (self._classes.share(probabilities, kind) for kind in ("NS", "Q"))
        return self._conduction.conduction(r_peaks, normal, paced)

    def episodes(
        self,
        r_peaks: NDArray[np.int64],
        probabilities: Floats,
        af: Floats,
        evidence: NDArray[Any],
        marks: Marks = NO_MARKS,
        overruled: NDArray[np.intp] | None = None,
    ) -> tuple[Episode, ...]:
        """The rhythms of all the beats, given their final `probabilities` and a user's `marks`.

        The beats whose labels a mark has `overruled` make no rhythm beyond it.
        """
        survey, best = marks.left_of(self._survey), probabilities.argmax(axis=1)
        beats = Beats(
            r_peaks / survey.fs,
            rr_intervals(r_peaks, survey.fs, marks.over(self._survey).breaks),
            self._classes.aami[best],
            probabilities[np.arange(len(best)), best],
            af,
            evidence["sinus"],
        )
        if overruled is not None:
            beats.aami[overruled] = "N"
        lost = (Episode("unreadable", *span) for span in (survey.unreadable / survey.fs).tolist())
        overlays = [*lost, *survey.arrests, *marks.episodes(survey.fs)]
        overlays.sort(key=lambda episode: episode.start_s)
        return find_episodes(beats, overlays, survey.duration)
