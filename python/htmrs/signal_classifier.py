"""A first-generation HTM over signals, as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from htmrs import _checks, _labels, storage
from htmrs._signal_model import LARGEST, SignalModel, Top
from htmrs.branch import Branch, texture_branches, usual_branches
from htmrs.files import StrPath
from htmrs.level import Auto

# Beliefs in contrast all lie near the usual ones, so their cosines differ little.
_SHARPNESS, _CONTRAST_SHARPNESS = 4.0, 25.0
_Signals = NDArray[np.float32]


class SignalClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Classifies signals shaped (n, samples) or (n, channels, samples), and needs no arguments.

    Several branches look at each signal, and meet under one top node. Their nodes learn groups
    from the order in which patches come: time itself is the sweep.

    Args:
        branches: A list of `Branch`. "auto" tries networks for aligned signals and one for long,
            unaligned ones, and keeps the one that does best on examples that it leaves out.
        cells: For "auto" branches, the stretches of time over which beliefs are pooled: 1 if it
            does not matter when things happen, more for aligned signals. "auto" tries both.
        landmarks: The size of the top node.
        sharpness: How fast the top node's kernel falls with dissimilarity. "auto" is 4, or 25 if
            every branch has contrast.
        ridge: The weight of smoothness against fit in the top node.
        random_groups: An ablation: deal coincidences into groups at random.
        random_state: The seed. One seed gives one model, on any number of threads.

    Attributes:
        classes_: The labels, sorted.
        branches_: The branches in force.
        signal_shape_: The shape of one training signal.
    """

    def __init__(
        self,
        branches: Sequence[Branch] | Auto = "auto",
        *,
        cells: int | Auto = "auto",
        landmarks: int = 512,
        sharpness: float | Auto = "auto",
        ridge: float = 0.01,
        random_groups: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
    ) -> None:
        self.branches = branches
        self.cells = cells
        self.landmarks = landmarks
        self.sharpness = sharpness
        self.ridge = ridge
        self.random_groups = random_groups
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the branches, and then the top node."""
        signals = self._signals(X, fresh=True)
        labels = _checked_labels(y, len(signals))
        _labels.require_two_classes(labels)
        return self._keep(self._learn(X, signals, labels))

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add examples, of known classes or new ones, to all that has been learned.

        The first call learns the branches, and later ones change only the top node. `classes` may
        name classes ahead of their examples, but need not.
        """
        fitted = self.__sklearn_is_fitted__()
        signals = self._signals(X, fresh=not fitted)
        labels = _checked_labels(y, len(signals))
        announced = labels if classes is None else _labels.checked(classes)
        if fitted:
            model = self._model.with_examples(self._inputs(signals), labels)
        else:
            model = self._learn(X, signals, labels)
        return self._keep(model.announcing(announced))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each signal."""
        winners = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Calibrated probabilities, with a column for each of `classes_`."""
        inputs = self._inputs(self._signals(X))
        probabilities = self._model.probabilities(inputs, self.classes_).astype(np.float64)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """The branches' beliefs, a row a signal: their square roots, scaled to length 1."""
        inputs = self._inputs(self._signals(X))
        return self._model.transform(inputs)

    def save(self, path: StrPath) -> None:
        """Write the classifier to a file, atomically, for `htmrs.load`."""
        check_is_fitted(self)
        parameters = {name: _checks.plain(value) for name, value in self.get_params().items()}
        branches = [asdict(branch) for branch in self.branches_]
        state = self._model.state(
            parameters=parameters, plans=branches, shape=self.signal_shape_, source=self._source
        )
        storage.save(path, "SignalClassifier", state)

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        loaded = cls(**state.settings["parameters"])
        if not _checks.is_auto(loaded.branches):
            loaded.branches = [Branch(**b) for b in state.settings["parameters"]["branches"]]
        loaded.branches_ = [Branch(**branch) for branch in state.settings["plans"]]
        loaded.signal_shape_ = tuple(_checks.whole(n, "shape") for n in state.settings["shape"])
        loaded.n_features_in_ = loaded.signal_shape_[0]
        loaded._source = state.settings.get("source")
        return loaded._keep(SignalModel.from_state(state))

    def _learn(self, X: ArrayLike, signals: _Signals, labels: NDArray[Any]) -> SignalModel:
        seed, traces = _checks.seed(self.random_state), _with_channels(signals)
        tried = (
            (SignalModel.learn(plans, self._top(plans), [traces] * len(plans), labels, seed), plans)
            for plans in self._candidates(*traces.shape[1:])
        )
        model, self.branches_ = min(tried, key=lambda trial: trial[0].held_out_error())
        validate_data(self, X, skip_check_array=True)
        self.signal_shape_: tuple[int, ...] = signals.shape[1:]
        # How the files were recorded, if the signals came from files.
        self._source: dict[str, Any] | None = None
        return model

    def _top(self, branches: list[Branch]) -> Top:
        sharpness = _checks.auto_or(_checks.number, self.sharpness, "sharpness")
        if sharpness == "auto":
            sharpness = _CONTRAST_SHARPNESS if all(b.contrast for b in branches) else _SHARPNESS
        landmarks = _checks.whole(self.landmarks, "landmarks")
        return Top(landmarks, sharpness, _checks.number(self.ridge, "ridge"))

    def _candidates(self, channels: int, samples: int) -> list[list[Branch]]:
        cells = _checks.auto_or(_checks.whole, self.cells, "cells")
        if _checks.is_auto(self.branches):
            counts = (1, 4, 12) if cells == "auto" else (cells,)
            designs = [*dict.fromkeys(usual_branches(channels, samples, n) for n in counts)]
            if 1 in counts and (texture := texture_branches(channels, samples)):
                designs.append(texture)
        else:
            designs = [_checks.several(self.branches, "branches", Branch)]
        if _checks.flag(self.random_groups, "random_groups"):
            return [[replace(b, random_groups=True) for b in design] for design in designs]
        return [list(design) for design in designs]

    def _keep(self, model: SignalModel) -> Self:
        self._model: SignalModel = model
        self.classes_: NDArray[Any] = np.sort(model.classes.by_number)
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
        return _checks.packed(found, np.float32)

    def _inputs(self, signals: _Signals) -> list[_Signals]:
        return [_with_channels(signals)] * len(self.branches_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _with_channels(signals: _Signals) -> _Signals:
    return signals.reshape(len(signals), -1, signals.shape[-1])


def _checked_labels(y: ArrayLike, count: int) -> NDArray[Any]:
    return _labels.checked(column_or_1d(y, warn=True), count)
