"""What a model makes of each beat of a recording, kept true as marks are struck out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.branch import Branch
from htmrs.ecg import strip
from htmrs.ecg.detection import Detection
from htmrs.ecg.model import BeatModel
from htmrs.ecg.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.review.coder import LENGTH, Coder
from htmrs.progress import Progress

_STRIPS_TO_LEARN_FROM = 8
# Beats farther than this from a false mark stay as they are, so that labels do not flicker.
_REACH = 16


@dataclass(frozen=True, eq=False)
class Perception:
    """A row for each mark. Those that are no beats keep the rows that they had at first."""

    real: NDArray[np.bool_]
    intervals: Floats
    probabilities: Floats
    codes: Floats


class Perceiver:
    """Looks at all the `beats` once, and again where their intervals change."""

    def __init__(
        self,
        recording: Recording,
        beats: Detection,
        model: BeatModel,
        branch: Branch,
        progress: Progress,
    ) -> None:
        self._recording, self._beats, self._model = recording, beats, model
        count = len(beats.samples)
        self._spans = list(strip.spans(count))
        real = np.ones(count, bool)
        self.first = Perception(
            real,
            self._intervals(real),
            np.empty((count, len(model.classes)), np.float32, order="F"),
            np.empty((count, LENGTH), np.float32),
        )
        some = self._spans[:: -(-len(self._spans) // _STRIPS_TO_LEARN_FROM)]
        strips = [self._cut(self.first, span) for span in progress(some, "Learning the patient")]
        self.coder = Coder.learn(model, strips, branch)
        for span in progress(self._spans, "Labelling beats"):
            self._look(self.first, span, real[span])

    def keeping(self, real: NDArray[np.bool_], earlier: Perception) -> Perception:
        """The perception in which only the `real` marks are beats."""
        if np.array_equal(real, earlier.real):
            return earlier
        new = Perception(
            real, self._intervals(real), earlier.probabilities.copy("F"), earlier.codes.copy()
        )
        near, was_near = _near_false_marks(real), _near_false_marks(earlier.real)
        for span in self._spans:
            if not (_same(new, earlier, span) and np.array_equal(near[span], was_near[span])):
                new.probabilities[span] = self.first.probabilities[span]
                new.codes[span] = self.first.codes[span]
                if near[span].any():
                    self._look(new, span, near[span])
        return new

    def _intervals(self, real: NDArray[np.bool_]) -> Floats:
        intervals = np.full(len(real), np.nan, np.float32)
        samples, unreadable = self._beats
        intervals[real] = strip.intervals(samples[real], self._recording.fs, unreadable)
        return intervals

    def _cut(self, seen: Perception, span: slice) -> strip.Strip:
        real = seen.real[span]
        samples, intervals = self._beats.samples[span][real], seen.intervals[span][real]
        return strip.cut(self._recording, samples, intervals)

    def _look(self, seen: Perception, span: slice, wanted: NDArray[np.bool_]) -> None:
        """Fill in the rows of the `wanted` beats of a strip."""
        beats, rows = self._cut(seen, span), wanted[seen.real[span]]
        probabilities, beliefs = self._model.perceive(beats)
        seen.probabilities[span][wanted] = probabilities[rows]
        seen.codes[span][wanted] = self.coder.codes(beats, beliefs)[rows]


def _near_false_marks(real: NDArray[np.bool_]) -> NDArray[np.bool_]:
    near: NDArray[np.bool_] = real & ndimage.maximum_filter1d(~real, 2 * _REACH + 1)
    return near


def _same(one: Perception, other: Perception, span: slice) -> bool:
    return np.array_equal(one.real[span], other.real[span]) and np.array_equal(
        one.intervals[span], other.intervals[span], equal_nan=True
    )
