"""The beat model: branches for shape and for rhythm under one top node."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs import storage
from htmrs._signal_model import Inputs, SignalModel
from htmrs.ecg import strip
from htmrs.ecg.recording import Recording
from htmrs.ecg.senses import VERSION, sense
from htmrs.files import StrPath

DEFAULT_MODEL = Path(__file__).with_name("default.htmrs")


class BeatModel:
    """Labels beats whose positions are known. `ecg.train` makes one, and `ecg.annotate` uses it.

    Attributes:
        classes: The labels that it can give.
        labels: The label that it learned for each WFDB beat symbol.
    """

    def __init__(self, network: SignalModel, labels: Mapping[str, str], priors: ArrayLike) -> None:
        self.labels = dict(labels)
        self.classes = tuple(dict.fromkeys(labels.values()))
        self._network, self._columns = network, np.array(self.classes)
        self._priors = np.asarray(priors, np.float32)
        if sorted(self.classes) != sorted(network.classes.by_number.tolist()):
            raise ValueError(f"its network does not know the classes {self.classes}")
        if self._priors.shape != self._columns.shape or not (self._priors > 0).all():
            raise ValueError("expected a positive weight for each class")

    def __repr__(self) -> str:
        return f"BeatModel(classes={self.classes})"

    def probabilities(
        self, recording: Recording, samples: ArrayLike, unreadable: ArrayLike = ()
    ) -> NDArray[np.float32]:
        """A row for each beat, with a column for each of `classes`.

        `samples` are the positions of all the beats, ascending. No interval counts across any of
        the `unreadable` (start, stop) ranges.
        """
        marks = np.asarray(samples, np.int64)
        if marks.ndim != 1 or (np.diff(marks) < 0).any():
            raise ValueError("expected the beats' samples in ascending order")
        breaks = np.asarray(unreadable, np.int64).reshape(-1, 2)
        intervals = strip.intervals(marks, recording.fs, breaks)
        probabilities = np.empty((len(marks), len(self.classes)), np.float32)
        for span in strip.spans(len(marks)):
            beats = strip.cut(recording, marks[span], intervals[span])
            probabilities[span] = self._classify(sense(beats))
        return probabilities

    def _classify(self, inputs: Inputs) -> NDArray[np.float32]:
        weighted = self._network.probabilities(inputs, self._columns) * self._priors
        weighted /= weighted.sum(axis=1, keepdims=True)
        return weighted

    def save(self, path: StrPath) -> None:
        """Write the model to a file, atomically, for `htmrs.load`."""
        own = {"symbols": self.labels, "priors": self._priors.tolist(), "senses": VERSION}
        storage.save(path, "BeatModel", self._network.state(**own))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Like `htmrs.load`, but refuses any other kind of model."""
        return storage.load_as(path, {"BeatModel": cls._from_state})

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        settings = state.settings
        if settings["senses"] != VERSION:
            raise ValueError("it measures beats in a way that this release lacks; upgrade htmrs")
        return cls(SignalModel.from_state(state), settings["symbols"], settings["priors"])


@cache
def default_model() -> BeatModel:
    """The model that comes with htmrs. It labels beats N, S, V, F or Q."""
    return BeatModel.load(DEFAULT_MODEL)
