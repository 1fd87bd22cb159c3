"""What a model makes of each beat of a recording, kept true as marks are struck out or added."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs._utils.progress import Progress
from htmrs.ecg.beats.embedding import LENGTH, Embedder
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.detection import Detection
from htmrs.ecg.features import segments
from htmrs.ecg.features.extraction import extract_features
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.level import EVIDENCE, RhythmLevel
from htmrs.networks.branch import Branch

# About four hours, spread over the recording. It bounds the time that a review takes to open.
_STRIPS_TO_LEARN_FROM = 8
# Beats farther than this from a false or added mark stay as they are, so labels do not flicker.
_REACH = 16


class _Run(NamedTuple):
    """The real beats of one strip, in order of time."""

    rows: NDArray[np.intp]
    samples: NDArray[np.int64]
    rr: Floats
    near_a_change: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Perception:
    """A row for each mark, the added ones last. Those that are no beats keep their first rows."""

    added: NDArray[np.int64]
    real: NDArray[np.bool_]
    runs: tuple[_Run, ...]
    probabilities: Floats
    embeddings: Floats
    evidence: NDArray[Any]
    due: tuple[int, ...] = ()
    """The runs that have changed, and are still to be looked at again."""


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
        self._level = level
        count = len(beats.samples)
        self._spans = list(segments.spans(count, model.beats_a_strip))
        self.first = self._blank(np.ones(count, bool), np.empty(0, np.int64))
        runs = self.first.runs
        some = runs[:: -(-len(runs) // _STRIPS_TO_LEARN_FROM)]
        strips = [self._cut(run) for run in progress(some, "Learning the patient")]
        self.embedder = Embedder.learn(model, strips, branch)
        for run in progress(runs, "Labelling beats"):
            self._look(self.first, run, slice(None))

    def keeping(
        self, real: NDArray[np.bool_], added: NDArray[np.int64], earlier: Perception
    ) -> Perception:
        """What is due with marks `added` at these samples, and only the `real` ones as beats."""
        if np.array_equal(real, earlier.real) and np.array_equal(added, earlier.added):
            return earlier
        new, due = self._blank(real, added), []
        equal = partial(np.array_equal, equal_nan=True)
        for number, (span, run) in enumerate(zip(self._spans, new.runs, strict=True)):
            same = number not in earlier.due and all(map(equal, run, earlier.runs[number]))
            _copy(earlier if same else self.first, new, span)
            if same:
                _copy(earlier, new, run.rows[run.rows >= span.stop])
            elif run.near_a_change.any():
                due.append(number)
        return replace(new, due=tuple(due))

    def caught_up(self, seen: Perception, most: int | None = None) -> Perception:
        """Look at the runs that are due, or at the `most` first. It fills in `seen`'s own rows."""
        for run in (seen.runs[number] for number in seen.due[:most]):
            self._look(seen, run, run.near_a_change)
        return replace(seen, due=() if most is None else seen.due[most:])

    def _blank(self, real: NDArray[np.bool_], added: NDArray[np.int64]) -> Perception:
        classes = len(self._model.classes)
        return Perception(
            added,
            real,
            tuple(self._runs(real, added)),
            np.full((len(real), classes), 1 / classes, np.float32, order="F"),
            np.zeros((len(real), LENGTH), np.float32),
            np.zeros(len(real), EVIDENCE),
        )

    def _runs(self, real: NDArray[np.bool_], added: NDArray[np.int64]) -> Iterator[_Run]:
        found, unreadable = self._beats
        r_peaks = np.append(found, added)
        order = np.argsort(r_peaks, kind="stable")
        near = ndimage.maximum_filter1d(real[order] != (order < len(found)), 2 * _REACH + 1)
        rows = order[real[order]]
        samples = r_peaks[rows]
        rr = segments.rr_intervals(samples, self._recording.fs, unreadable)
        cuts = samples.searchsorted(found[[span.start for span in self._spans[1:]]])
        columns = rows, samples, rr, near[real[order]]
        return map(_Run, *(np.split(column, cuts) for column in columns))

    def _cut(self, run: _Run) -> segments.Strip:
        return segments.cut(self._recording, run.samples, run.rr)

    def _look(self, seen: Perception, run: _Run, wanted: NDArray[np.bool_] | slice) -> None:
        """Fill in the rows of the `wanted` beats of a strip."""
        features, rows = extract_features(self._cut(run)), run.rows[wanted]
        probabilities, evidence = self._level.observe(run.samples, features)
        seen.probabilities[rows], seen.evidence[rows] = probabilities[wanted], evidence[wanted]
        beliefs = self._model.beliefs(features)
        seen.embeddings[rows] = self.embedder.embed(features.strip, beliefs, wanted)


def _copy(source: Perception, target: Perception, rows: NDArray[np.intp] | slice) -> None:
    for name in ("probabilities", "embeddings", "evidence"):
        getattr(target, name)[rows] = getattr(source, name)[rows]
