"""What a model makes of each beat, kept true as beats are struck out, added or moved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.progress import Progress
from htmrs.ecg.beats.embedding import LENGTH, Embedder
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.detection import Detection
from htmrs.ecg.features import segments
from htmrs.ecg.features.extraction import extract_features
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_max
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.level import EVIDENCE, RhythmLevel
from htmrs.ecg.stretches import runs_of
from htmrs.networks.branch import Branch

# About four hours, spread over the recording. It bounds the time that a review takes to open.
_STRIPS_TO_LEARN_FROM = 8
# Beats farther than this from a change stay as they are, so labels do not flicker.
_REACH = 16
# They are judged among this many more on each side. On training records that was as accurate as
# judging them in their whole strip, which takes several times as long.
_CONTEXT = 200
# What was seen around this many changes is remembered, since the next change to a strip needs it.
_REMEMBERED = 64

_Sight = tuple[Floats, Floats, NDArray[Any]]
"""Some beats' probabilities, embeddings and evidence."""


class _Run(NamedTuple):
    """The real beats of one strip, in order of time."""

    rows: NDArray[np.intp]
    samples: NDArray[np.int64]
    rr: Floats
    near_a_change: NDArray[np.bool_]

    def as_bytes(self) -> list[bytes]:
        """To compare by, since NaN is unequal to itself."""
        return [np.asarray(column).tobytes() for column in self]


@dataclass(frozen=True, eq=False)
class Perception:
    """A row for each of `beats`, the added ones last. Those not `real` keep their first rows."""

    beats: Detection
    real: NDArray[np.bool_]
    runs: tuple[_Run, ...]
    probabilities: Floats
    embeddings: Floats
    evidence: NDArray[Any]
    due: tuple[int, ...] = ()
    """The runs that have changed, and are still to be looked at again."""

    def changed_since(self, earlier: "Perception") -> NDArray[np.bool_]:
        """Which rows may hold something else than they did."""
        changed, shared = np.ones(len(self.real), bool), min(len(self.real), len(earlier.real))
        changed[:shared] = self.real[:shared] != earlier.real[:shared]
        for number, runs in enumerate(zip(self.runs, earlier.runs, strict=True)):
            if number in earlier.due or runs[0].as_bytes() != runs[1].as_bytes():
                rows = np.concatenate([run.rows[run.near_a_change] for run in runs])
                changed[rows[rows < len(changed)]] = True
        return changed


class Perceiver:
    """Looks at all the `beats` once, and again where their intervals change."""

    def __init__(
        self,
        recording: Recording,
        beats: Detection,
        model: BeatModel,
        level: RhythmLevel,
        branch: Branch,
        progress: Progress,
    ) -> None:
        self._recording, self._beats, self._model = recording, beats, model
        self._level, self._remembered = level, lru_cache(_REMEMBERED)(self._look_at_bytes)
        count = len(beats.samples)
        self._spans = list(segments.spans(count, model.beats_a_strip))
        self._untimed = np.isnan(
            segments.rr_intervals(beats.samples, recording.fs, beats.unreadable)
        )
        self.first = self._blank(np.ones(count, bool), beats)
        runs = self.first.runs
        some = runs[:: -(-len(runs) // _STRIPS_TO_LEARN_FROM)]
        strips = [
            segments.cut(recording, run.samples, run.rr)
            for run in progress(some, "Learning the patient")
        ]
        self.embedder = Embedder.learn(model, strips, branch)
        for run in progress(runs, "Labelling beats"):
            _fill(self.first, run.rows, self._look(run.samples, run.rr, slice(None)))

    def keeping(self, real: NDArray[np.bool_], beats: Detection, earlier: Perception) -> Perception:
        """What is due with the marks and breaks of `beats`, and only the `real` ones as beats."""
        if all(map(np.array_equal, (real, *beats), (earlier.real, *earlier.beats))):
            return earlier
        new, due, strays = self._blank(real, beats), [], []
        for number, (span, run) in enumerate(zip(self._spans, new.runs, strict=True)):
            same = number not in earlier.due and run.as_bytes() == earlier.runs[number].as_bytes()
            _copy(earlier if same else self.first, new, span)
            if same:
                strays.append(run.rows[(run.rows < span.start) | (run.rows >= span.stop)])
            elif run.near_a_change.any():
                due.append(number)
        if strays:
            _copy(earlier, new, np.concatenate(strays))
        return replace(new, due=tuple(due))

    def caught_up(self, seen: Perception, most: int | None = None) -> Perception:
        """Look at the runs that are due, or at the `most` first. It fills in `seen`'s own rows."""
        for run in (seen.runs[number] for number in seen.due[:most]):
            for part in _around_changes(run):
                sight = self._remembered(*part.as_bytes()[1:])
                _fill(seen, part.rows[part.near_a_change], sight)
        return replace(seen, due=() if most is None else seen.due[most:])

    def _blank(self, real: NDArray[np.bool_], beats: Detection) -> Perception:
        classes = len(self._model.classes)
        return Perception(
            beats,
            real,
            tuple(self._runs(real, beats)),
            np.full((len(real), classes), 1 / classes, np.float32, order="F"),
            np.zeros((len(real), LENGTH), np.float32),
            np.zeros(len(real), EVIDENCE),
        )

    def _runs(self, real: NDArray[np.bool_], beats: Detection) -> Iterator[_Run]:
        found, (r_peaks, breaks) = self._beats.samples, beats
        order = np.argsort(r_peaks, kind="stable")
        rows = order[real[order]]
        samples = r_peaks[rows]
        rr = segments.rr_intervals(samples, self._recording.fs, breaks)
        untimed, changed, first = np.zeros(len(real), bool), real.copy(), slice(len(found))
        untimed[rows] = np.isnan(rr)
        changed[first] = (
            ~real[first] | (r_peaks[first] != found) | (untimed[first] != self._untimed)
        )
        near = running_max(changed[order], 2 * _REACH + 1)
        cuts = samples.searchsorted(found[[span.start for span in self._spans[1:]]])
        columns = rows, samples, rr, near[real[order]]
        return map(_Run, *(np.split(column, cuts) for column in columns))

    def _look(
        self, samples: NDArray[np.int64], rr: Floats, wanted: NDArray[np.bool_] | slice
    ) -> _Sight:
        """What is seen of the `wanted` ones among some consecutive beats."""
        features = extract_features(segments.cut(self._recording, samples, rr))
        percept = self._model.perceive(features, with_beliefs=True)
        probabilities, evidence = self._level.observe(samples, features.strip, percept)
        embeddings = self.embedder.embed(features.strip, percept.beliefs, wanted)
        return probabilities[wanted], embeddings, evidence[wanted]

    def _look_at_bytes(self, samples: bytes, rr: bytes, wanted: bytes) -> _Sight:
        return self._look(
            np.frombuffer(samples, np.int64),
            np.frombuffer(rr, np.float32),
            np.frombuffer(wanted, np.bool_),
        )


def _around_changes(run: _Run) -> Iterator[_Run]:
    """The parts of a run that hold its changes, or all of it if they are most of it."""
    needed = running_max(run.near_a_change, 2 * _CONTEXT + 1)
    for first, stop in runs_of(needed | (needed.mean() > 0.5)):
        yield _Run._make(column[first:stop] for column in run)


def _fill(seen: Perception, rows: NDArray[np.intp] | slice, sight: _Sight) -> None:
    seen.probabilities[rows], seen.embeddings[rows], seen.evidence[rows] = sight


def _copy(source: Perception, target: Perception, rows: NDArray[np.intp] | slice) -> None:
    _fill(
        target, rows, (source.probabilities[rows], source.embeddings[rows], source.evidence[rows])
    )
