"""A review: the user labels a few beats, and the others follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs._utils import checks
from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.annotation import NO_BEAT, Annotation
from htmrs.ecg.beats.adapted import AdaptedModel
from htmrs.ecg.beats.adapter import Adapter
from htmrs.ecg.beats.embedding import BRANCH
from htmrs.ecg.beats.identity import identify
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.corrections import SOURCES, Correction, Given, added_by
from htmrs.ecg.detection import Detection
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.io.journal import ConflictError, Journal, fingerprint
from htmrs.ecg.io.objects import recording_from
from htmrs.ecg.labelling import checked_model, find_beats
from htmrs.ecg.review.families import Family, gather
from htmrs.ecg.review.perception import Perceiver, Perception
from htmrs.ecg.review.query_strategy import query
from htmrs.ecg.rhythm.level import RhythmLevel
from htmrs.ecg.rhythm.survey import survey_between
from htmrs.networks.branch import Branch

# No heart beats again this soon, in seconds.
_REFRACTORY = 0.1
# One mark has neighbours in no more strips than this.
_STRIPS_AT_ONCE = 2


@dataclass(frozen=True, eq=False)
class _State:
    """All that follows from some corrections. A change that fails leaves the old one in place."""

    corrections: tuple[Correction, ...]
    given: Given
    perception: Perception
    adapter: Adapter
    beliefs: Floats
    annotation: Annotation
    outer: NDArray[np.intp]
    """Inside, each beat is there once, and those not added are in order. Callers' may not be."""
    inner: NDArray[np.intp]


class Review:
    """Labels a recording as `ecg.annotate` does, and learns the patient from corrections.

    Args:
        recording, fs, leads: As for `ecg.annotate`.
        model: The model to start from, by default the built-in one.
        beats: The beats' positions in samples, if they are known.
        journal: A file that takes each correction before it counts. If it exists, the review goes
            on where it stopped, with the beats that it had.
        branch: The branch that learns the patient's own waves.

    >>> from htmrs import ecg
    >>> beat = ecg.simulate_beats(1, "N", random_state=0).windows[0]
    >>> review = ecg.Review(ecg.Recording(np.tile(beat, 20), fs=360))
    >>> [doubtful] = review.suggest(1)
    >>> review.correct(doubtful, "N")
    >>> review.corrections
    1
    """

    _deferring = False

    def __init__(
        self,
        recording: object,
        model: BeatModel | None = None,
        beats: ArrayLike | None = None,
        *,
        fs: float | None = None,
        leads: str | Sequence[str] = (),
        journal: StrPath | None = None,
        branch: Branch = BRANCH,
        progress: Progress = quietly,
    ) -> None:
        recording = recording_from(recording, fs, leads)
        self.recording, self._general = recording, checked_model(model)
        self.journal = None if journal is None else Journal(journal, self._fingerprint)
        self._identity = identify(self._general, recording)
        resumed = self.journal.beats() if self.journal and beats is None else None
        found = (
            survey_between(recording, *resumed)
            if resumed
            else find_beats(recording, beats, progress)
        )
        if not len(found.r_peaks):
            raise ValueError("there are no beats to review")
        distinct, outer, inner = np.unique(found.r_peaks, return_index=True, return_inverse=True)
        self._found, self._places = found, (outer, inner)
        if self.journal:
            self.journal.begin(Detection(distinct, found.unreadable))
        self._alone = cache(lambda beat: Family(np.array([beat]), beat))
        self._level = RhythmLevel(recording, found, self._general)
        self._perceiver = Perceiver(
            recording,
            Detection(distinct, found.breaks),
            self._general,
            self._level,
            branch,
            progress,
        )
        self._state = self._after((), self._perceiver.first)
        self.refresh()

    def __repr__(self) -> str:
        return f"Review({self.annotation}, {self.corrections} corrections)"

    @property
    def annotation(self) -> Annotation:
        """The beats as they now stand. Indices never change: no beat is one labelled ""."""
        return self._state.annotation

    @property
    def sources(self) -> NDArray[np.str_]:
        """Whether each label was given to the "beat" or its "family", or is from the "model"."""
        return np.array(SOURCES)[self._state.given.sources[self._state.inner]]

    @property
    def corrections(self) -> int:
        """How many calls of `correct` and `add` stand."""
        return len(self._state.corrections)

    @property
    def model(self) -> AdaptedModel:
        """The model with what it has learned so far, for this patient's next recording."""
        review = self._perceiver.embedder, self._state.adapter
        return AdaptedModel.of(self._general, review, to=[self._fingerprint])

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.recording)

    @property
    def families(self) -> tuple[Family, ...]:
        """Every beat is in one. The largest is first, and corrections do not change them.

        A beat that was added is alone in its own.
        """
        added = range(len(self._found.r_peaks), len(self.annotation))
        return (*self._gathered, *map(self._alone, added))

    @property
    def family_numbers(self) -> NDArray[np.intp]:
        """Each beat's place in `families`."""
        inner = self._state.inner
        numbers = np.empty(len(self._state.outer), np.intp)
        for number, family in enumerate(self.families):
            numbers[inner[family.beats]] = number
        return numbers[inner]

    @cached_property
    def _gathered(self) -> tuple[Family, ...]:
        first, outer = self._perceiver.first, self._state.outer
        gathered = gather(first.embeddings, first.probabilities.argmax(axis=1))
        return tuple(Family(outer[family.beats], int(outer[family.typical])) for family in gathered)

    def belief(self, beat: int) -> dict[str, float]:
        """The adapted model's probability of each class, even where the user has decided."""
        row = self._state.beliefs[self._inside(beat).item()]
        return dict(zip(self._general.classes, row.tolist(), strict=True))

    def suggest(self, n: int = 1) -> list[int]:
        """The `n` beats whose labels would teach most, best first; fewer if few are left."""
        state, n = self._state, checks.whole(n, "n", least=0)
        unlabelled = np.flatnonzero(state.given.sources == 0)
        embeddings, answered = state.perception.embeddings, state.given.examples
        chosen = query(embeddings, state.beliefs, unlabelled, answered, n)
        return list(state.outer[chosen].tolist())

    def correct(
        self, beats: ArrayLike | Family, label: str | None, *, family: bool = False
    ) -> None:
        """Give a beat, several beats or a family a label, or None if they are no beats.

        With `family`, the beats' families get it too. A label for a family spares any member that
        has one of its own.
        """
        classes = self._general.classes
        if label is not None and (not isinstance(label, str) or label not in (*classes, NO_BEAT)):
            raise ValueError(
                f"expected one of {', '.join(classes)}, or None for no beat, got {label!r}"
            )
        named = kin = np.empty(0, np.intp)
        if isinstance(beats, Family):
            if beats not in self.families:
                raise ValueError("that family is from another review")
            kin = self._inside(beats.beats)
        else:
            named = self._inside(beats)
            if family:
                numbers = self.family_numbers[self._state.outer]
                kin = np.flatnonzero(np.isin(numbers, numbers[named]))
        if len(named) or len(kin):
            self._change((*self._state.corrections, Correction(str(label or NO_BEAT), named, kin)))

    def add(self, sample: int) -> int:
        """Add a beat that was missed, for the model to label. Returns its index, a new last one."""
        sample, beats = checks.whole(sample, "the sample", least=0), self.annotation
        if sample >= len(self.recording):
            raise ValueError(f"sample {sample} is outside the {len(self.recording)} recorded")
        reach = np.where(beats.labels == NO_BEAT, 1, _REFRACTORY * beats.fs)
        if len(close := beats.times[np.abs(beats.samples - sample) < reach]):
            raise ValueError(f"there is a mark at {close[0]:.2f} s already: label that one")
        none = np.empty(0, np.intp)
        self._change((*self._state.corrections, Correction(NO_BEAT, none, none, sample)))
        return len(beats)

    def undo(self) -> int | None:
        """Take back the last correction. Returns one of its beats, or None if there was none.

        A beat that was added is gone then, so the nearest stands in for it.
        """
        if not self._state.corrections:
            return None
        *others, last = self._state.corrections
        self._change(tuple(others))
        if last.added is not None:
            return int(np.abs(self.annotation.samples - last.added).argmin())
        return int(self._state.outer[np.append(last.beats, last.kin)[0]])

    def refresh(self) -> None:
        """Take up what another process has written to the journal."""
        if self.journal and (news := self.journal.news()):
            revision, corrections = news
            known = {*self._general.classes, NO_BEAT}
            if unknown := sorted({correction.label for correction in corrections} - known):
                raise ValueError(
                    f"{self.journal.path} has the label {unknown[0]}, which this model lacks; "
                    "give the model that the review began with"
                )
            self._state = self._after(tuple(corrections), self._state.perception)
            self.journal.revision = revision

    def defer(self) -> None:
        """From now on, leave it to `settle` to judge the neighbours of widespread false marks.

        That takes a second on a day, which a page should not wait for.
        """
        self._deferring = True

    @property
    def settled(self) -> bool:
        """Whether nothing is left for `settle`, as is always so without `defer`."""
        return not self._state.perception.due

    def settle(self, strips: int | None = None) -> None:
        """Do what was deferred, or the part for so many `strips` of about half an hour."""
        if not self.settled:
            seen = self._perceiver.caught_up(self._state.perception, strips)
            self._state = self._after(self._state.corrections, seen)

    def _change(self, corrections: tuple[Correction, ...]) -> None:
        state = self._after(corrections, self._state.perception)
        try:
            if self.journal and len(corrections) > self.corrections:
                self.journal.append(corrections[-1])
            elif self.journal:
                self.journal.remove_last()
        except ConflictError:
            self.refresh()
            raise
        self._state = state

    def _after(self, corrections: tuple[Correction, ...], earlier: Perception) -> _State:
        classes, added, (outer, inner) = self._general.classes, added_by(corrections), self._places
        more = np.arange(len(added))
        outer, inner = np.append(outer, len(inner) + more), np.append(inner, len(outer) + more)
        given = Given.of(corrections, len(outer), classes)
        seen = self._perceiver.keeping(given.labels < len(classes), added, earlier)
        if not self._deferring or len(seen.due) <= _STRIPS_AT_ONCE:
            seen = self._perceiver.caught_up(seen)
        taught = given.examples[seen.real[given.examples]]
        adapter = Adapter.learn(
            seen.embeddings[taught], seen.probabilities[taught], given.labels[taught]
        )
        beliefs = adapter.applied(seen.embeddings, seen.probabilities).copy("C")
        rows = np.concatenate([run.rows for run in seen.runs])
        r_peaks, evidence = np.concatenate([run.samples for run in seen.runs]), seen.evidence[rows]
        beliefs[rows], af = self._level.feed_back(r_peaks, beliefs.take(rows, axis=0), evidence)

        decided, probabilities = np.flatnonzero(given.sources), beliefs.copy()
        certain = np.eye(len(classes) + 1, len(classes), dtype=np.float32)
        probabilities[decided] = certain.take(given.labels[decided], axis=0)
        numbers = np.where(given.sources, given.labels, probabilities.argmax(axis=1))
        annotation = Annotation(
            np.append(self._found.r_peaks, added),
            np.array([*classes, NO_BEAT])[numbers[inner]],
            probabilities.take(inner, axis=0),
            classes,
            self._found.unreadable,
            self.recording.fs,
            self._level.episodes(r_peaks, probabilities.take(rows, axis=0), af, evidence),
            conduction=self._level.conduction(r_peaks, probabilities.take(rows, axis=0)),
            model=self._identity,
            recording=self.recording,
        )
        return _State(corrections, given, seen, adapter, beliefs, annotation, outer, inner)

    def _inside(self, beats: ArrayLike) -> NDArray[np.intp]:
        indices, count = np.atleast_1d(beats), len(self.annotation)
        if indices.ndim != 1 or (len(indices) and indices.dtype.kind not in "iu"):
            raise ValueError(f"expected the index of a beat or a list of them, got {indices.dtype}")
        if len(outside := indices[(indices < -count) | (indices >= count)]):
            raise ValueError(f"there is no beat {outside[0]} among {count}")
        return np.unique(self._state.inner[indices.astype(np.intp)])
