"""The beat model: branches for morphology and for RR intervals under one top node."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs._utils import checks, storage
from htmrs._utils.files import StrPath
from htmrs.ecg.beats.timing import TimingNetwork
from htmrs.ecg.features import names
from htmrs.ecg.features.extraction import Features, features_by_strip
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import Strip
from htmrs.ecg.filters import running_mean
from htmrs.ecg.recording import Recording
from htmrs.networks.signal.network import SignalNetwork

DEFAULT_MODEL = Path(__file__).with_name("default.htmrs")
# The beats over which a class's share is taken, and a share that any patient may have of it. Both
# were chosen on training records.
_NEARBY, _RARE = 401, 0.003
# The odds of S are the geometric mean of the top node's and the timing network's, times this. It
# was chosen on DS1 and svdb.
_ECTOPIC_ODDS = 1.35
# The stored key "senses" says whether a file names its features. Those of 0.1.0 do not.
_UNNAMED, _NAMED = 2, 3
# The beats in a strip for the models of 0.1.0, and limits on what a file may claim.
_FIRST_STRIP, _STRIP_LIMITS = 3000, (100, 100_000)


class Percept(NamedTuple):
    """What the network makes of a strip, with a row for each beat."""

    probabilities: Floats
    """As they are for any patient."""
    beliefs: Floats
    """What the branches hand to the top node. It has no columns where nothing needs it."""


@dataclass(frozen=True, eq=False)
class BeatModel:
    """Labels beats whose positions are known. `ecg.train` makes one, and `ecg.annotate` uses it.

    Attributes:
        labels: The label that it learned for each WFDB beat symbol.
        counts: How many beats of each class its training records hold.
        fingerprints: One for each of those records, which tells it from others and nothing more.
        beats_a_strip: The most beats in a row that it compares with each other.
    """

    _network: SignalNetwork
    _features: names.FeatureNames
    _priors: NDArray[np.float32]
    _timing: TimingNetwork | None
    labels: dict[str, str]
    counts: dict[str, int]
    fingerprints: frozenset[str]
    beats_a_strip: int

    def __post_init__(self) -> None:
        known = self._network.classes.by_number.tolist()
        if not set(self.classes) == set(known) == set(self.labels.values()):
            raise ValueError(f"its network does not know the classes {self.classes}")
        if (
            self._priors.shape != (len(known),)
            or not 0 < min(self._priors) <= sum(self._priors) < 1e30
        ):
            raise ValueError("expected a positive weight for each class")
        if not any(self.counts.values()):
            raise ValueError("it has learned no beats")

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels that it can give."""
        return tuple(self.counts)

    def __repr__(self) -> str:
        return f"BeatModel(classes={self.classes})"

    def probabilities(
        self, recording: Recording, samples: ArrayLike, unreadable: ArrayLike = ()
    ) -> NDArray[np.float32]:
        """Each beat's probability of each of `classes`, shaped (beats, classes).

        `samples` are the R peaks of all the beats, in samples and ascending. No RR interval counts
        across any of the `unreadable` (start, stop) ranges of samples.
        """
        r_peaks = np.asarray(samples, np.int64)
        if r_peaks.ndim != 1 or (np.diff(r_peaks) < 0).any():
            raise ValueError("expected the beats' samples in ascending order")
        breaks = np.asarray(unreadable, np.int64).reshape(-1, 2)
        probabilities = np.empty((len(r_peaks), len(self.classes)), np.float32)
        for span, features in features_by_strip(recording, r_peaks, breaks, self.beats_a_strip):
            probabilities[span] = self.adapt(features.strip, self.perceive(features))
        return probabilities

    def adapt(self, strip: Strip, percept: Percept) -> Floats:
        """A strip's probabilities in the light of what reviews taught, if there were any."""
        return percept.probabilities

    def perceive(self, features: Features, with_beliefs: bool = False) -> Percept:
        """One pass of a strip's beats through the network."""
        inputs, order = [features.input(seen) for seen in self._features], np.array(self.classes)
        if with_beliefs:
            probabilities, beliefs = self._network.perceive(inputs, order)
        else:
            probabilities = self._network.probabilities(inputs, order)
            beliefs = probabilities[:, :0]
        return Percept(self._in_context(probabilities, features.strip.rr), beliefs)

    def _in_context(self, likelihoods: Floats, rr: Floats) -> Floats:
        probabilities = likelihoods * self._priors
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        # A doubtful beat more likely belongs to a class that this patient is showing much of.
        counts = np.array(list(self.counts.values()), np.float32)
        nearby = running_mean(probabilities, _NEARBY, axis=0)
        probabilities *= np.sqrt((nearby + _RARE) / (counts / counts.sum() + _RARE))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        if {"N", "S"} <= set(self.classes):
            self._weigh_timing(probabilities, rr)
        return probabilities

    def _weigh_timing(self, probabilities: Floats, rr: Floats) -> None:
        """Move probability between N and S, in place, by what the RR intervals show."""
        normal, ectopic = (probabilities[:, self.classes.index(label)] for label in "NS")
        conducted = normal + ectopic
        if self._timing:
            ventricular = np.array(self.classes) == self.labels.get("V", "")
            timed = self._timing.ectopic(rr, ventricular[probabilities.argmax(axis=1)])
            pro, contra = _ECTOPIC_ODDS * np.sqrt(ectopic * timed), np.sqrt(normal * (1 - timed))
            share = pro / (pro + contra + 1e-30)
            normal[:], ectopic[:] = conducted * (1 - share), conducted * share
        # An S beat is an early one, and a beat with no interval before it cannot be seen to be.
        untimed = ~np.isfinite(rr)
        normal[untimed], ectopic[untimed] = conducted[untimed], 0

    def save(self, path: StrPath) -> None:
        """Write the model to a file, atomically, for `htmrs.load`."""
        storage.save(path, "BeatModel", self._state())

    def _state(self) -> storage.State:
        state = self._network.state(
            senses=_NAMED,
            features=self._features,
            priors=self._priors.tolist(),
            symbols=self.labels,
            counts=self.counts,
            fingerprints=sorted(self.fingerprints),
            beats_a_strip=self.beats_a_strip,
        )
        if self._timing:
            self._timing.store(state)
        return state

    @classmethod
    def load(cls, path: StrPath) -> "BeatModel":
        """Like `htmrs.load`, but refuses any model that does not label beats."""
        model: BeatModel = storage.load_kind(path, "BeatModel", "AdaptedModel")
        return model

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        settings = state.settings
        if settings["senses"] not in (_UNNAMED, _NAMED):
            raise ValueError("its features are from before 0.1.0, or from a later release")
        named = settings["senses"] == _NAMED
        return cls(
            SignalNetwork.from_state(state),
            names.checked(settings["features"]) if named else names.FIRST_RELEASE,
            np.array(settings["priors"], np.float32),
            TimingNetwork.restore(state),
            dict(settings["symbols"]),
            {label: checks.whole(n, "a count", 0) for label, n in settings["counts"].items()},
            frozenset(settings["fingerprints"]),
            checks.whole(settings.get("beats_a_strip", _FIRST_STRIP), "a strip", *_STRIP_LIMITS),
        )


@cache
def default_model() -> BeatModel:
    """The model that comes with htmrs. It labels beats N, S, V, F or Q."""
    return BeatModel.load(DEFAULT_MODEL)
