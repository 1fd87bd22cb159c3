"""A first-generation HTM over signals, as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from htmrs._utils import checks, storage
from htmrs._utils.files import StrPath
from htmrs._utils.labels import balanced_sample, checked_labels, require_two_classes
from htmrs.networks.branch import Branch, texture_branches, usual_branches
from htmrs.networks.level import Auto
from htmrs.networks.signal import relevance
from htmrs.networks.signal.network import LARGEST, Inputs, SignalNetwork, Wiring
from htmrs.networks.top import HeldOut, Top, held_out

# Empirical. Beliefs in contrast all lie near the usual ones, so their cosines differ little.
_SHARPNESS, _CONTRAST_SHARPNESS = 4.0, 25.0
# Channels are dropped only if all together make this share of errors, and the loss then falls to
# this share, since the examples that judge the channels have also chosen them. Empirical.
_GOOD_ENOUGH, _CLEARLY_BETTER = 0.01, 0.85
# A limit on time: channels are chosen on this many examples.
_SAMPLE = 400
_Signals = NDArray[np.float32]


class _Trial(NamedTuple):
    model: SignalNetwork
    wiring: Wiring
    held_out: HeldOut


class SignalClassifier(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Classifies signals shaped (n, samples) or (n, channels, samples), and needs no arguments.

    Several branches look at each signal, and meet under one top node. Their nodes learn groups
    from the order in which patches come: time itself is the sweep.

    Args:
        branches: A list of `Branch`. "auto" tries networks for aligned signals and one for long,
            unaligned ones, and keeps the one that does best on examples that it leaves out.
        cells: For "auto" branches, the stretches of time over which beliefs are pooled: 1 if it
            does not matter when things happen, more for aligned signals. "auto" tries both.
        drop_channels: Whether `fit`, with "auto" branches, leaves out the channels that say nothing
            of the classes, where that is clearly better. Say False if classes that differ in other
            channels are to be added later.
        landmarks: The size of the top node. It is raised to the number of classes.
        sharpness: How fast the top node's kernel falls with dissimilarity. "auto" is 4, or 25 if
            every branch has contrast.
        ridge: The weight of smoothness against fit in the top node.
        random_groups: An ablation: deal coincidences into groups at random.
        random_state: The seed. One seed gives one model, on any number of threads.

    Attributes:
        classes_: The labels, sorted.
        branches_: The branches in force.
        channels_: The indices of the channels that they look at.
        signal_shape_: The shape of one training signal.

    Examples:
        >>> import numpy as np
        >>> from htmrs import SignalClassifier
        >>> waves = np.sin(np.linspace(0, 20, 100) + np.arange(10)[:, None])
        >>> signals, labels = np.vstack([waves, np.sign(waves)]), ["sine"] * 10 + ["square"] * 10
        >>> classifier = SignalClassifier().fit(signals[::2], labels[::2])
        >>> classifier.predict(signals[[1, 11]]).tolist()
        ['sine', 'square']
    """

    _wiring: Wiring
    _source: dict[str, Any] | None
    """How the files were recorded, if the first signals came from files."""

    def __init__(
        self,
        branches: Sequence[Branch] | Auto = "auto",
        *,
        cells: int | Auto = "auto",
        drop_channels: bool = True,
        landmarks: int = 512,
        sharpness: float | Auto = "auto",
        ridge: float = 0.01,
        random_groups: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
    ) -> None:
        self.branches = branches
        self.cells = cells
        self.drop_channels = drop_channels
        self.landmarks = landmarks
        self.sharpness = sharpness
        self.ridge = ridge
        self.random_groups = random_groups
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the branches, and then the top node.

        `X` is (n, samples) or (n, channels, samples), in any unit that later signals share. `y`
        (n,) holds their labels, as text or whole numbers. Returns the classifier.
        """
        signals = self._signals(X, fresh=True)
        labels = _column_of_labels(y, len(signals))
        require_two_classes(labels)
        dropping = checks.flag(self.drop_channels, "drop_channels")
        return self._keep(self._learn(X, signals, labels, dropping))

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add examples, of known classes or new ones, to all that has been learned.

        The first call learns the branches, over all channels, and later ones change only the top
        node. `classes` may name classes ahead of their examples, but need not.

        `X` and `y` are as for `fit`. Returns the classifier.
        """
        fitted = self.__sklearn_is_fitted__()
        signals = self._signals(X, fresh=not fitted)
        labels = _column_of_labels(y, len(signals))
        announced = labels if classes is None else checked_labels(classes)
        if fitted:
            model = self._model.with_examples(self._inputs(signals), labels)
        else:
            model = self._learn(X, signals, labels, dropping=False)
        self._keep(model.announcing(announced))
        # The sizes of the files' windows no longer bound what has been learned.
        self._source = self._source and self._source | {"sizes": None}
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class, shaped (n,), of n signals that are each shaped `signal_shape_`."""
        winners = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Calibrated probabilities, shaped (n, classes), in the order of `classes_`."""
        inputs = self._inputs(self._signals(X))
        probabilities = self._model.probabilities(inputs, self.classes_).astype(np.float64)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """The branches' beliefs, shaped (n, beliefs): square roots, in rows of length 1."""
        inputs = self._inputs(self._signals(X))
        return self._model.transform(inputs)

    @property
    def branches_(self) -> list[Branch]:
        return self._wiring.branches

    @property
    def channels_(self) -> list[int]:
        return list(self._wiring.channels)

    @property
    def _n_features_out(self) -> int:
        blank = np.zeros((1, *self.signal_shape_), np.float32)
        return int(self._model.transform(self._inputs(blank)).shape[1])

    def save(self, path: StrPath) -> None:
        """Write the classifier to a file, atomically, for `htmrs.load`."""
        check_is_fitted(self)
        state = self._model.state(
            parameters=checks.parameters(self, SignalClassifier),
            shape=self.signal_shape_,
            source=self._source,
            columns=list(getattr(self, "feature_names_in_", ())),
            **self._wiring.settings(),
        )
        storage.save(path, "SignalClassifier", state)

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        loaded = cls(**state.settings["parameters"])
        if not checks.is_auto(loaded.branches):
            loaded.branches = [Branch(**b) for b in state.settings["parameters"]["branches"]]
        loaded.signal_shape_ = tuple(checks.whole(n, "shape") for n in state.settings["shape"])
        loaded._wiring = Wiring.from_settings(state.settings, (1, *loaded.signal_shape_)[-2])
        loaded.n_features_in_ = loaded.signal_shape_[0]
        # Files of 0.1.0 do not name their columns.
        if columns := state.settings.get("columns"):
            loaded.feature_names_in_ = np.array([str(name) for name in columns], object)
        loaded._source = state.settings["source"]
        return loaded._keep(SignalNetwork.from_state(state))

    def _learn(
        self, X: ArrayLike, signals: _Signals, labels: NDArray[Any], dropping: bool
    ) -> SignalNetwork:
        seed, traces = checks.seed(self.random_state), _with_channels(signals)
        trials = self._trials(traces, tuple(range(traces.shape[1])), labels, seed)
        best = min(trials, key=_loss)
        if dropping and checks.is_auto(self.branches) and best.held_out.errors > _GOOD_ENOUGH:
            least = _CLEARLY_BETTER * _loss(best)
            for channels in _shortlists(trials, traces, labels, seed):
                fewer = min(self._trials(traces, channels, labels, seed), key=_loss)
                if _loss(fewer) < least:
                    best, least = fewer, _CLEARLY_BETTER * _loss(fewer)
        validate_data(self, X, skip_check_array=True)
        self.signal_shape_: tuple[int, ...] = signals.shape[1:]
        self._wiring, self._source = best.wiring, None
        return best.model

    def _trials(
        self, traces: _Signals, channels: tuple[int, ...], labels: NDArray[Any], seed: int
    ) -> list[_Trial]:
        def trial(branches: list[Branch]) -> _Trial:
            wiring, top = Wiring(branches, channels), self._top_settings(branches)
            model = SignalNetwork.learn(branches, top, wiring.inputs(traces), labels, seed)
            return _Trial(model, wiring, held_out(model.top.node))

        return [*map(trial, self._candidates(len(channels), traces.shape[2]))]

    def _top_settings(self, branches: list[Branch]) -> Top:
        usual = _CONTRAST_SHARPNESS if all(b.contrast for b in branches) else _SHARPNESS
        sharpness = usual if checks.is_auto(self.sharpness) else self.sharpness
        return Top.checked(self.landmarks, sharpness, self.ridge)

    def _candidates(self, channels: int, samples: int) -> list[list[Branch]]:
        cells = checks.auto_or(checks.whole, self.cells, "cells")
        if checks.is_auto(self.branches):
            counts = (1, 4, 12) if cells == "auto" else (cells,)
            designs = [*dict.fromkeys(usual_branches(channels, samples, n) for n in counts)]
            if 1 in counts and (texture := texture_branches(channels, samples)):
                designs.append(texture)
        else:
            designs = [checks.several(self.branches, "branches", Branch)]
        if checks.flag(self.random_groups, "random_groups"):
            return [[replace(b, random_groups=True) for b in design] for design in designs]
        return [list(design) for design in designs]

    def _keep(self, model: SignalNetwork) -> Self:
        self._model: SignalNetwork = model
        self.classes_: NDArray[Any] = model.top.sorted_labels
        return self

    def _signals(self, X: ArrayLike, fresh: bool = False) -> _Signals:
        if not fresh:
            check_is_fitted(self)
        found = check_array(X, allow_nd=True, dtype=[np.float32, np.float64], estimator=self)
        if not fresh:
            validate_data(
                self, X if hasattr(X, "columns") else found, reset=False, skip_check_array=True
            )
        if found.ndim > 3 or not found.size:
            raise ValueError(f"expected (n, samples) or (n, channels, samples), got {found.shape}")
        if not fresh and found.shape[1:] != self.signal_shape_:
            raise ValueError(f"expected signals shaped {self.signal_shape_}, got {found.shape[1:]}")
        if (largest := max(found.max(), -found.min())) > LARGEST:
            raise ValueError(f"expected values of at most {LARGEST:g}, got {largest:g}")
        return checks.packed(found, np.float32)

    def _inputs(self, signals: _Signals) -> Inputs:
        return self._wiring.inputs(_with_channels(signals))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _loss(trial: _Trial) -> float:
    return trial.held_out.loss


def _shortlists(
    trials: list[_Trial], traces: _Signals, labels: NDArray[Any], seed: int
) -> list[tuple[int, ...]]:
    """Sets of channels that may do better than all, by the beliefs of networks that see all."""
    if (channels := traces.shape[1]) == 1:
        return []
    chosen = balanced_sample(len(labels), trials[0].model.classes.numbers(labels), _SAMPLE, seed)
    some = traces[chosen] if len(chosen) < len(labels) else traces
    return relevance.shortlists(
        relevance.evidence(
            model.transform(wiring.inputs(some)), wiring.branches, channels, labels[chosen]
        )
        for model, wiring, _ in trials
    )


def _with_channels(signals: _Signals) -> _Signals:
    return signals.reshape(len(signals), -1, signals.shape[-1])


def _column_of_labels(y: ArrayLike, count: int) -> NDArray[Any]:
    return checked_labels(column_or_1d(y, warn=True), count)
