"""A review: the user labels a few beats and marks rhythms, and the rest follows."""

from collections.abc import Sequence
from functools import cache, cached_property
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs._utils import checks
from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg import stretches
from htmrs.ecg.annotation import NO_BEAT, RHYTHMS, Annotation, Episode
from htmrs.ecg.beats.adapted import AdaptedModel
from htmrs.ecg.beats.embedding import BRANCH
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.corrections import (
    SOURCES,
    WITHOUT_BEATS,
    Correction,
    Mark,
)
from htmrs.ecg.detection import Detection
from htmrs.ecg.io.given_beats import GivenBeats
from htmrs.ecg.io.journal import ConflictError, Journal, fingerprint
from htmrs.ecg.io.objects import recording_from
from htmrs.ecg.labelling import checked_model, find_beats
from htmrs.ecg.review import agenda, disputes, missed
from htmrs.ecg.review.families import Family, gather
from htmrs.ecg.review.query_strategy import query
from htmrs.ecg.review.state import Deriver, State
from htmrs.ecg.rhythm.marks import without_beats
from htmrs.ecg.rhythm.survey import Survey, survey_between
from htmrs.networks.branch import Branch

# No heart beats again this soon, in seconds.
_REFRACTORY = 0.1
# In noise, beats are sought that look like a family with at least this share of the largest's size.
_USUAL = 0.05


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

    def __init__(
        self,
        recording: object,
        model: BeatModel | None = None,
        beats: ArrayLike | GivenBeats | None = None,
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
        found = self._resumed() if beats is None else None
        found = found or find_beats(recording, beats, progress)
        if not len(found.r_peaks):
            raise ValueError("there are no beats to review")
        self._found = found
        if self.journal:
            self.journal.begin(Detection(np.unique(found.r_peaks), found.unreadable), found.arrests)
        self._alone = cache(lambda beat: Family(np.array([beat]), beat))
        self._deriver = Deriver(recording, found, self._general, branch, progress)
        self._state, self._deferring = self._deriver.after(()), False
        self.refresh()

    def _resumed(self) -> Survey | None:
        if not self.journal or not (stored := self.journal.beats()):
            return None
        (found, arrests), recording = stored, self.recording
        if arrests is None:
            return survey_between(recording, *found)
        return Survey(*found, arrests, recording.fs, recording.duration)

    def __repr__(self) -> str:
        return f"Review({self.annotation}, {self.corrections} corrections)"

    @property
    def _judged(self) -> State:
        """The state for reading results. A correction does not wait for what is widespread."""
        if not self._deferring:
            self.settle()
        return self._state

    @property
    def annotation(self) -> Annotation:
        """The beats as they now stand. Indices never change: no beat is one labelled ""."""
        return self._judged.annotation

    @property
    def sources(self) -> NDArray[np.str_]:
        """Where each label is from: "beat", "rhythm", "family" or "model"."""
        return np.array(SOURCES)[self._state.sources[self._state.inner]]

    @property
    def decided(self) -> NDArray[np.bool_]:
        """Whether each label is from the user, in any of those ways."""
        return self._state.sources[self._state.inner] > 0

    @property
    def corrections(self) -> int:
        """How many actions stand, and can be undone."""
        return len(self._state.corrections)

    @property
    def history(self) -> tuple[Correction, ...]:
        """Those actions, in order."""
        return self._state.corrections

    @property
    def confirmed(self) -> NDArray[np.bool_]:
        """Whether the user has marked the whole of each of `annotation.rhythms`."""
        return agenda.confirmed(self.annotation.rhythms, self._state.marks, self.recording.fs)

    @property
    def agenda(self) -> NDArray[np.intp]:
        """The places of all `annotation.rhythms`: serious and doubtful first, confirmed last."""
        return agenda.ranked(self.annotation.rhythms, self.confirmed)

    @property
    def model(self) -> AdaptedModel:
        """The model with what it has learned so far, for this patient's next recording."""
        review = self._deriver.perceiver.embedder, self._judged.adapter
        return AdaptedModel.of(self._general, review, to=[self._fingerprint])

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.recording)

    @property
    def families(self) -> tuple[Family, ...]:
        """Every beat is in one. The largest is first, and corrections do not change them.

        A beat that was added is alone in its own.
        """
        added = range(len(self._found.r_peaks), len(self._state.inner))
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
        first, outer = self._deriver.perceiver.first, self._state.outer
        gathered = gather(first.embeddings, first.probabilities.argmax(axis=1))
        return tuple(Family(outer[family.beats], int(outer[family.typical])) for family in gathered)

    def belief(self, beat: int) -> dict[str, float]:
        """The adapted model's probability of each class, even where the user has decided."""
        row = self._judged.beliefs[self._inside(beat).item()]
        return dict(zip(self._general.classes, row.tolist(), strict=True))

    def suggest(self, n: int = 1) -> list[int]:
        """The `n` beats whose labels would teach most, best first; fewer if few are left."""
        state, n = self._judged, checks.whole(n, "n", least=0)
        unlabelled = np.flatnonzero(state.sources == 0)
        embeddings, answered = state.perception.embeddings, state.given.examples
        beliefs = disputes.in_doubt(state.beliefs, state.adapted, state.in_found_af)
        chosen = query(embeddings, beliefs, unlabelled, answered, n)
        return list(state.outer[chosen].tolist())

    def correct(
        self, beats: ArrayLike | Family, label: str | None, *, family: bool = False
    ) -> None:
        """Give a beat, several beats or a family a label, or None if they are no beats.

        With `family`, the beats' families get it too. A label for a family spares any member that
        has one of its own. Where beats all over a long recording are struck out, their neighbours
        are judged again when a result is next read, once for any number of such corrections.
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
            self._do(Correction(str(label or NO_BEAT), named, kin))

    def add(self, sample: int, *more: int) -> int:
        """Add one or more missed beats, for the model to label. Returns the first one's index."""
        count, samples = len(self._state.inner), [self._vacant(one) for one in (sample, *more)]
        if (np.diff(sorted(samples)) < _REFRACTORY * self.recording.fs).any():
            raise ValueError(f"beats must be {_REFRACTORY} s apart or more")
        self._do(Correction(added=np.array(samples, np.int64)))
        return count

    def twins(self, beat: int) -> list[int]:
        """The samples at which long intervals hold the shape of `beat`, best match first."""
        seen = self._state.perception
        samples = seen.beats.samples
        real = np.concatenate([run.samples for run in seen.runs])
        rr = np.concatenate([run.rr for run in seen.runs])
        found = missed.twins(self.recording, real, rr, samples[self._inside(beat).item()])
        # What the user has struck out is not offered again.
        return list(self._apart_from(samples, found).tolist())

    def move(self, beat: int, sample: int) -> None:
        """Put a beat at another sample. It keeps its index, and any label that it was given."""
        row = self._inside(beat).item()
        self._do(Correction(moved=(row, self._vacant(sample, but=row))))

    def mark(self, start_s: float, stop_s: float, name: str) -> None:
        """Name the rhythm between two times, in seconds, over whatever was found or marked there.

        The beats there follow, except those that were given a label of their own. Where there
        were thought to be none, they are looked for.
        """
        self._mark([Mark(*self._span(start_s, stop_s), name)])

    def resize(self, episode: Episode, start_s: float, stop_s: float) -> None:
        """Mark one of `annotation.rhythms` with other ends. Its neighbours get what it gives up."""
        rhythms, (start, stop) = self.annotation.rhythms, self._span(start_s, stop_s)
        if episode not in rhythms:
            raise ValueError("that episode is not among the review's, as they now stand")
        place, (first, last) = rhythms.index(episode), self._span(episode.start_s, episode.stop_s)
        around = [own.name for own in rhythms[max(place - 1, 0) : place + 2] if own != episode]
        around = around or ["other" if episode.name == "sinus" else "sinus"]
        freed = Mark(first, min(start, last), around[0]), Mark(max(stop, first), last, around[-1])
        self._mark([*(x for x in freed if x.start < x.stop), Mark(start, stop, episode.name)])

    def undo(self) -> int | None:
        """Take back the last action. Returns one of its beats, or None if there was none.

        For a rhythm, or a beat that was added and is gone then, the nearest stands in.
        """
        if not self._state.corrections:
            return None
        *others, last = self._state.corrections
        self._change(tuple(others))
        if rows := [*last.beats[:1], *last.kin[:1], *(last.moved or ())[:1]]:
            return int(self._state.outer[rows[0]])
        sample = last.marks[-1].start if last.marks else last.added[0]
        return int(np.abs(self._state.annotation.samples - sample).argmin())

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
            self._state = self._deriver.after(tuple(corrections), self._state)
            self.journal.revision = revision

    def defer(self) -> None:
        """From now on, leave it to `settle` to judge the neighbours of widespread false marks.

        Otherwise the next result that is read waits for that, which takes a second on a day.
        """
        self._deferring = True

    @property
    def settled(self) -> bool:
        """Whether nothing is left for `settle`."""
        return not self._state.perception.due

    def settle(self, strips: int | None = None) -> None:
        """Do what was deferred, or the part for so many `strips` of about half an hour."""
        if not self.settled:
            seen = self._deriver.perceiver.caught_up(self._state.perception, strips)
            self._state = self._deriver.after(self._state.corrections, self._state, seen)

    def _span(self, start_s: float, stop_s: float) -> tuple[int, int]:
        recording = self.recording
        if isinstance(start_s, Real) and isinstance(stop_s, Real):
            start, stop = np.rint(np.array([start_s, stop_s], float) * recording.fs)
            if 0 <= start < stop <= len(recording):
                return int(start), int(stop)
        raise ValueError(
            f"expected a start and a later stop between 0 and {recording.duration:.3f} seconds, "
            f"got {start_s!r} and {stop_s!r}"
        )

    def _mark(self, marks: list[Mark]) -> None:
        if not isinstance(name := marks[-1].name, str) or name not in RHYTHMS:
            raise ValueError(f"expected one of {', '.join(RHYTHMS)}, got {name!r}")
        beating = np.array([mark[:2] for mark in marks if mark.name not in WITHOUT_BEATS], np.int64)
        blank = without_beats(self._state.marks.over(self._found))
        # Under the user's own marks the beats are still there, and come back.
        blank = stretches.overlap(blank, without_beats(self._found))
        added = np.empty(0, np.int64)
        if len(overruled := stretches.overlap(stretches.union(beating.reshape(-1, 2)), blank)):
            common = [x for x in self._gathered if len(x) >= _USUAL * len(self._gathered[0])]
            samples = self._state.annotation.samples
            usual = [samples[family.typical] for family in common]
            added = missed.beats_in(self.recording, overruled, usual)
            added = self._apart_from(samples, added, missed.APART)
        self._do(Correction(added=added, marks=tuple(marks)))

    def _apart_from(
        self, others: NDArray[np.int64], samples: NDArray[np.int64], seconds: float = _REFRACTORY
    ) -> NDArray[np.int64]:
        others, reach = np.sort(others, kind="stable"), seconds * self.recording.fs
        first, stop = others.searchsorted(np.int64(reach) * np.array([[-1], [1]]) + samples)
        return np.asarray(samples[first == stop])

    def _vacant(self, sample: int, but: int | None = None) -> int:
        """`sample`, if a beat can lie there. The one in row `but` is about to leave."""
        sample, fs = checks.whole(sample, "the sample", least=0), self.recording.fs
        if sample >= len(self.recording):
            raise ValueError(f"sample {sample} is outside the {len(self.recording)} recorded")
        if self._state.marks.cover(np.array([sample]), *WITHOUT_BEATS).any():
            raise ValueError("that stretch is marked as having no beats: mark its rhythm first")
        seen = self._state.perception
        close = np.abs(seen.beats.samples - sample) < np.where(seen.real, _REFRACTORY * fs, 1)
        if rows := [row for row in np.flatnonzero(close) if row != but]:
            time = seen.beats.samples[rows[0]] / fs
            raise ValueError(f"there is a mark at {time:.2f} s already: label that one")
        return sample

    def _do(self, correction: Correction) -> None:
        self._change((*self._state.corrections, correction))

    def _change(self, corrections: tuple[Correction, ...]) -> None:
        state = self._deriver.after(corrections, self._state)
        try:
            if self.journal and len(corrections) > self.corrections:
                self.journal.append(corrections[-1])
            elif self.journal:
                self.journal.remove_last()
        except ConflictError:
            self.refresh()
            raise
        self._state = state

    def _inside(self, beats: ArrayLike) -> NDArray[np.intp]:
        indices, count = np.atleast_1d(beats), len(self._state.inner)
        if indices.ndim != 1 or (len(indices) and indices.dtype.kind not in "iu"):
            raise ValueError(f"expected the index of a beat or a list of them, got {indices.dtype}")
        if len(outside := indices[(indices < -count) | (indices >= count)]):
            raise ValueError(f"there is no beat {outside[0]} among {count}")
        return np.unique(self._state.inner[indices.astype(np.intp)])
