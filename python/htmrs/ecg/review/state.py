"""From a review's corrections to its beats and rhythms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.progress import Progress
from htmrs.ecg.annotation import NO_BEAT, Annotation
from htmrs.ecg.beats.adapter import BEATS_AT_ONCE, Adapter
from htmrs.ecg.beats.identity import identify
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.corrections import (
    BEAT,
    RHYTHM,
    SOURCES,
    WITHOUT_BEATS,
    Correction,
    Given,
    positions,
)
from htmrs.ecg.detection import Detection
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.saturation import without_saturation
from htmrs.ecg.recording import Recording
from htmrs.ecg.review import disputes
from htmrs.ecg.review.perception import Perceiver, Perception
from htmrs.ecg.rhythm.beat_classes import BeatClasses
from htmrs.ecg.rhythm.level import RhythmLevel
from htmrs.ecg.rhythm.marks import Marks
from htmrs.ecg.rhythm.survey import Survey
from htmrs.networks.branch import Branch

# One mark has neighbours in no more strips than this.
_STRIPS_AT_ONCE = 2
_BY_RHYTHM, _BY_BEAT = SOURCES.index(RHYTHM), SOURCES.index(BEAT)


@dataclass(frozen=True, eq=False)
class State:
    """All that follows from some corrections. A change that fails leaves the old one in place."""

    corrections: tuple[Correction, ...]
    given: Given
    marks: Marks
    sources: NDArray[np.int8]
    perception: Perception
    adapter: Adapter
    adapted: Floats
    beliefs: Floats
    """Those `adapted` probabilities in the light of the rhythms."""
    in_found_af: NDArray[np.intp]
    """The beats in fibrillation that htmrs found, and the user has not confirmed."""
    annotation: Annotation
    outer: NDArray[np.intp]
    """Inside, each beat is there once, and those not added are in order. Callers' may not be."""
    inner: NDArray[np.intp]


class Deriver:
    """Derives the states of one review, which began with what was `found`."""

    def __init__(
        self,
        recording: Recording,
        found: Survey,
        model: BeatModel,
        branch: Branch,
        progress: Progress,
    ) -> None:
        self._recording, self._found, self._classes = recording, found, model.classes
        sound = without_saturation(recording)
        self._identity, self._level = identify(model, recording), RhythmLevel(sound, found, model)
        self._s_labels = np.flatnonzero(BeatClasses.of(model.classes, model.labels).aami == "S")
        distinct, outer, inner = np.unique(found.r_peaks, return_index=True, return_inverse=True)
        self._places, beats = (outer, inner), Detection(distinct, found.breaks)
        self.perceiver = Perceiver(sound, beats, model, self._level, branch, progress)

    def after(
        self,
        corrections: tuple[Correction, ...],
        earlier: State | None = None,
        seen: Perception | None = None,
    ) -> State:
        """What follows from `corrections`, with what still holds of the `earlier` and `seen`.

        Widespread changes are left due, for the perceiver to catch up on.
        """
        classes, (outer, inner) = self._classes, self._places
        samples = positions(self._found.r_peaks[outer], corrections)
        more = np.arange(len(samples) - len(outer))
        outer, inner = np.append(outer, len(inner) + more), np.append(inner, len(outer) + more)
        given = Given.of(corrections, len(samples), classes)
        marks = Marks.of([mark for correction in corrections for mark in correction.marks])
        survey = marks.over(self._found)
        hidden = marks.cover(samples, *WITHOUT_BEATS) & (given.sources != _BY_BEAT)

        seen = seen or (earlier.perception if earlier else self.perceiver.first)
        real = (given.labels < len(classes)) & ~hidden
        seen = self.perceiver.keeping(real, Detection(samples, survey.breaks), seen)
        if 0 < len(seen.due) <= _STRIPS_AT_ONCE:
            seen = self.perceiver.caught_up(seen)
        adapter, adapted = _learned(given, seen, earlier)
        rows = np.concatenate([run.rows for run in seen.runs])
        r_peaks, evidence, beliefs = samples[rows], seen.evidence[rows], adapted.copy()
        named = np.where(given.sources == _BY_BEAT, given.labels, -1)[rows]
        alone = adapted.take(rows, axis=0)
        beliefs[rows], af = self._fed_back(r_peaks, alone, evidence, marks, named)
        in_found_af = rows[(af > 0.5) & ~marks.cover(r_peaks)]

        numbers = np.where(given.sources, given.labels, beliefs.argmax(axis=1))
        sources, overruled = given.sources.copy(), None
        numbers[hidden], sources[hidden] = len(classes), _BY_RHYTHM
        if len(marks):
            labels = numbers[rows]
            implied = self._level.implied(r_peaks, labels, marks)
            follow = np.flatnonzero((implied >= 0) & (sources[rows] != _BY_BEAT))
            numbers[rows[follow]], sources[rows[follow]] = implied[follow], _BY_RHYTHM
            overruled = follow[implied[follow] != labels[follow]]
        decided, probabilities = np.flatnonzero(sources), beliefs.copy()
        certain = np.eye(len(classes) + 1, len(classes), dtype=np.float32)
        probabilities[decided] = certain.take(numbers[decided], axis=0)
        final = probabilities.take(rows, axis=0)
        annotation = Annotation(
            samples[inner],
            np.array([*classes, NO_BEAT])[numbers[inner]],
            probabilities.take(inner, axis=0),
            classes,
            survey.unreadable,
            self._recording.fs,
            self._level.episodes(r_peaks, final, af, evidence, marks, overruled),
            conduction=self._level.conduction(r_peaks, final),
            model=self._identity,
            recording=self._recording,
        )
        learned = seen, adapter, adapted, beliefs, in_found_af
        return State(corrections, given, marks, sources, *learned, annotation, outer, inner)

    def _fed_back(
        self,
        r_peaks: NDArray[np.int64],
        alone: Floats,
        evidence: NDArray[Any],
        marks: Marks,
        named: NDArray[np.intp],
    ) -> tuple[Floats, Floats]:
        """The rhythm level's feedback, as far as the labels of the `named` beats let it stand."""
        beliefs, af = self._level.feed_back(r_peaks, alone, evidence, marks)
        found = (af > 0.5) & ~marks.cover(r_peaks)
        disputed = disputes.disputed(found, np.isin(named, self._s_labels), evidence)
        if not disputed.any():
            return beliefs, af
        labels = np.where(named >= 0, named, alone.argmax(axis=1))
        evidence = disputes.weakened(evidence, disputed & np.isin(labels, self._s_labels))
        beliefs, af = self._level.feed_back(r_peaks, alone, evidence, marks)
        return np.where(disputed[:, None], alone, beliefs), af


def _learned(given: Given, seen: Perception, earlier: State | None) -> tuple[Adapter, Floats]:
    """The adapter for the `given` labels, and its probabilities for all the beats."""
    embeddings, probabilities = seen.embeddings, seen.probabilities
    taught = given.examples[seen.real[given.examples]]
    if earlier:
        before, changed = earlier.given, seen.changed_since(earlier.perception)
        known = before.examples[earlier.perception.real[before.examples]]
        if (
            np.array_equal(taught, known)
            and np.array_equal(given.labels[taught], before.labels[known])
            and not changed[taught].any()
        ):
            adapter, adapted = earlier.adapter, np.resize(earlier.adapted, probabilities.shape)
            # In the adapter's own batches, so that a resumed review rounds just as this one does.
            for start in np.unique(np.flatnonzero(changed) // BEATS_AT_ONCE) * BEATS_AT_ONCE:
                part = slice(start, start + BEATS_AT_ONCE)
                adapted[part] = adapter.applied(embeddings[part], probabilities[part])
            return adapter, adapted
    adapter = Adapter.learn(embeddings[taught], probabilities[taught], given.labels[taught])
    return adapter, adapter.applied(embeddings, probabilities).copy("C")
