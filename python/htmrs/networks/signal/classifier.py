"""A first-generation HTM over signals, as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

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
from htmrs._utils.labels import checked_labels, require_two_classes
from htmrs.networks.branch import Branch
from htmrs.networks.level import Auto
from htmrs.networks.signal import explanation
from htmrs.networks.signal.auto_design import best_network
from htmrs.networks.signal.batch import Batch, Floats, stretched
from htmrs.networks.signal.kernel_network import KernelNetwork
from htmrs.networks.signal.model import MOST_VALUES, Model, restore
from htmrs.networks.signal.motif_network import MotifNetwork
from htmrs.networks.top import Top

# Empirical. Beliefs in contrast all lie near the usual ones, so their cosines differ little.
_CELLS, _RIDGE, _SHARPNESS, _CONTRAST_SHARPNESS = 3, 0.01, 4.0, 25.0
# A limit on time: the usual signal is the mean of this many.
_SAMPLE = 400

Signals = ArrayLike | Sequence[ArrayLike]


class SignalClassifier(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Classifies signals shaped (n, samples) or (n, channels, samples), and needs no arguments.

    Signals of unequal lengths come as a list of arrays, and NaN marks a missing sample. Several
    branches look at each signal, and meet under one top node. Their nodes learn groups from the
    order in which patches come: time itself is the sweep.

    Args:
        branches: A list of `Branch`. "auto" learns motifs at all time scales that fit.
        cells: For "auto" branches, the stretches of time over which beliefs are pooled, beside all
            time: 1 if it does not matter when things happen. "auto" is 3.
        drop_channels: Whether `fit` favours the motifs that tell the classes apart and, with "auto"
            branches, leaves out the channels and the signals' sizes that do not, where that is
            clearly better. Say False if classes that differ in other ways are to be added later.
        landmarks: The most examples that the top node keeps.
        sharpness: For branches that do not learn motifs, how fast the top node's kernel falls with
            dissimilarity. "auto" is 4, or 25 if every branch has contrast.
        ridge: The weight of smoothness against fit in the top node. "auto" chooses it on examples
            that are left out, or is 0.01 for branches that do not learn motifs.
        random_groups: An ablation: deal coincidences into groups at random.
        random_state: The seed. One seed gives one model, on any number of threads.

    Attributes:
        classes_: The labels, sorted.
        branches_: The branches in force.
        channels_: The indices of the channels that they look at.
        signal_shape_: The shape of one training signal; the median, if their lengths differ.

    Examples:
        >>> import numpy as np
        >>> from htmrs import SignalClassifier
        >>> waves = np.sin(np.linspace(0, 20, 100) + np.arange(10)[:, None])
        >>> signals, labels = np.vstack([waves, np.sign(waves)]), ["sine"] * 10 + ["square"] * 10
        >>> classifier = SignalClassifier().fit(signals[::2], labels[::2])
        >>> classifier.predict(signals[[1, 11]]).tolist()
        ['sine', 'square']
    """

    signal_shape_: tuple[int, ...]
    _any_length: bool
    """Whether the training signals differed in length."""
    _usual: Floats
    """Their mean, shaped (channels, samples)."""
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
        ridge: float | Auto = "auto",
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

    def fit(self, X: Signals, y: ArrayLike) -> Self:
        """Learn the branches, and then the top node.

        `X` is (n, samples) or (n, channels, samples), or a list of n arrays of any lengths, in any
        unit that later signals share. `y` (n,) holds their labels, as text or whole numbers.
        Returns the classifier.
        """
        signals, shape = self._read(X)
        labels = _column_of_labels(y, len(signals))
        require_two_classes(labels)
        dropping = checks.flag(self.drop_channels, "drop_channels")
        return self._begin(X, signals, shape, self._learn(signals, shape[-1], labels, dropping))

    def partial_fit(self, X: Signals, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add examples, of known classes or new ones, to all that has been learned.

        The first call learns the branches, over all channels, and later ones change only the top
        node. `classes` may name classes ahead of their examples, but need not.

        `X` and `y` are as for `fit`. Returns the classifier.
        """
        fitted = self.__sklearn_is_fitted__()
        signals, shape = (self._signals(X), self.signal_shape_) if fitted else self._read(X)
        labels = _column_of_labels(y, len(signals))
        announced = labels if classes is None else checked_labels(classes)
        if fitted:
            self._keep(self._model.with_examples(signals, labels).announcing(announced))
        else:
            model = self._learn(signals, shape[-1], labels, dropping=False)
            self._begin(X, signals, shape, model.announcing(announced))
        # The sizes of the files' windows no longer bound what has been learned.
        self._source = self._source and self._source | {"sizes": None}
        return self

    def predict(self, X: Signals) -> NDArray[Any]:
        """The likeliest class, shaped (n,), of n signals.

        In an array, each is shaped `signal_shape_`. In a list, they may have any lengths.
        """
        winners = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    def predict_proba(self, X: Signals) -> NDArray[np.float64]:
        """Calibrated probabilities, shaped (n, classes), in the order of `classes_`."""
        signals = self._signals(X)
        probabilities = self._model.probabilities(signals, self.classes_).astype(np.float64)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def transform(self, X: Signals) -> NDArray[np.float32]:
        """The branches' beliefs, shaped (n, beliefs): square roots, in rows of length 1."""
        signals = self._signals(X)
        return self._model.transform(signals)

    def explain(self, X: Signals) -> NDArray[np.float32] | list[NDArray[np.float32]]:
        """For each sample, how much its stretch favoured the predicted class over the runner-up.

        That is how far their log-odds fall when the stretch is hidden, shared among its samples.
        Returns float32 in the shape of `X`, or a list if lengths differ.
        """
        check_is_fitted(self)
        given, found = self._signals(X, filled=False), []
        signals = given.filled(self._levels)
        for index, samples in enumerate(given.lengths):
            parts = explanation.explain(self._model, signals.signal(index), self._usual)
            padded = np.pad(parts, [(0, 0), (0, samples - parts.shape[1])])
            found.append(padded.reshape(*self.signal_shape_[:-1], samples))
        return found if np.ptp(given.lengths) else np.stack(found)

    @property
    def branches_(self) -> list[Branch]:
        return self._model.branches

    @property
    def channels_(self) -> list[int]:
        return list(self._model.channels)

    @property
    def _n_features_out(self) -> int:
        blank = Batch.of_array(np.zeros((1, *self.signal_shape_), np.float32))
        return int(self._model.transform(blank).shape[1])

    @property
    def _levels(self) -> Floats:
        return np.asarray(self._usual.mean(axis=1))

    def save(self, path: StrPath) -> None:
        """Write the classifier to a file, atomically, for `htmrs.load`."""
        check_is_fitted(self)
        state = self._model.state(
            parameters=checks.parameters(self, SignalClassifier),
            shape=self.signal_shape_,
            any_length=self._any_length,
            source=self._source,
            columns=list(getattr(self, "feature_names_in_", ())),
        )
        state.arrays["usual"] = self._usual
        storage.save(path, "SignalClassifier", state)

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        loaded, model = cls(**state.settings["parameters"]), restore(state)
        if not checks.is_auto(loaded.branches):
            loaded.branches = [Branch(**b) for b in state.settings["parameters"]["branches"]]
        loaded.signal_shape_ = tuple(checks.whole(n, "shape") for n in state.settings["shape"])
        loaded.n_features_in_, channels = loaded.signal_shape_[0], (1, *loaded.signal_shape_)[-2]
        # Files of 0.1.0 have no names of columns, no usual signal, and only one length.
        if columns := state.settings.get("columns"):
            loaded.feature_names_in_ = np.array([str(name) for name in columns], object)
        usual = state.arrays.setdefault("usual", np.zeros((channels, 1), np.float32))
        loaded._usual = state.array("usual", (channels, max(1, usual.shape[-1])), np.float32)
        loaded._any_length = bool(state.settings.get("any_length"))
        loaded._source = state.settings["source"]
        return loaded._keep(model)

    def _learn(self, signals: Batch, samples: int, labels: NDArray[Any], dropping: bool) -> Model:
        seed, cells = checks.seed(self.random_state), self.cells
        cells = _CELLS if checks.is_auto(cells) else checks.whole(cells, "cells")
        random_groups = checks.flag(self.random_groups, "random_groups")
        ridge = None if checks.is_auto(self.ridge) else checks.number(self.ridge, "ridge")
        sharpness = checks.auto_or(checks.number, self.sharpness, "sharpness")

        def learn(branches: list[Branch], channels: tuple[int, ...]) -> MotifNetwork:
            return MotifNetwork.learn(
                branches,
                channels,
                signals,
                labels,
                landmarks=self.landmarks,
                ridge=ridge,
                favouring=dropping,
                seed=seed,
            )

        if checks.is_auto(self.branches):
            usual = Branch("wave", cells=cells, random_groups=random_groups)
            return best_network(learn, usual, signals, labels, dropping, seed)
        given = checks.several(self.branches, "branches", Branch)
        if not given:
            raise ValueError('branches is empty; give at least one Branch, or "auto"')
        branches = [replace(b, random_groups=b.random_groups or random_groups) for b in given]
        if any(branch.learns_motifs for branch in branches):
            return learn(branches, tuple(range(signals.channels)))
        if sharpness == "auto":
            sharpness = _CONTRAST_SHARPNESS if all(b.contrast for b in branches) else _SHARPNESS
        top = Top.checked(self.landmarks, sharpness, _RIDGE if ridge is None else ridge)
        return KernelNetwork.learn(branches, signals, samples, labels, top, seed)

    def _begin(self, X: Signals, signals: Batch, shape: tuple[int, ...], model: Model) -> Self:
        """Takes on a new model, and forgets the last."""
        validate_data(
            self, X if hasattr(X, "columns") else np.empty((0, *shape)), skip_check_array=True
        )
        self.signal_shape_, self.n_features_in_, self._source = shape, shape[0], None
        self._any_length = bool(np.ptp(signals.lengths))
        some = range(0, len(signals), -(-len(signals) // _SAMPLE))
        each = (signals.signal(index) for index in some)
        total = sum(stretched(explanation.as_seen(model, signal), shape[-1]) for signal in each)
        self._usual = np.asarray(total / len(some), np.float32)
        return self._keep(model)

    def _keep(self, model: Model) -> Self:
        self._model: Model = model
        self.classes_: NDArray[Any] = np.sort(model.classes.by_number)
        return self

    def _read(self, X: Signals) -> tuple[Batch, tuple[int, ...]]:
        """Training signals, and the shape of one."""
        signals, shape = _as_given(X, self)
        return signals.filled(), shape

    def _signals(self, X: Signals, filled: bool = True) -> Batch:
        """Signals for the model that has been learned."""
        check_is_fitted(self)
        signals, shape = _as_given(X, self)
        named = hasattr(X, "columns")
        if not named and (self._any_length or _is_listed(X)):
            shape = (*shape[:-1], self.signal_shape_[-1])
        if named or hasattr(self, "feature_names_in_") or shape != self.signal_shape_:
            validate_data(
                self, X if named else np.empty((0, *shape)), reset=False, skip_check_array=True
            )
        if shape != self.signal_shape_:
            raise ValueError(f"expected signals shaped {self.signal_shape_}, got {shape}")
        return signals.filled(self._levels) if filled else signals

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _is_listed(X: Any) -> bool:
    """Whether `X` holds its signals one by one, so that their lengths may differ."""
    if getattr(X, "ndim", None) == 1 and X.dtype == object:
        X = list(X)
    return isinstance(X, list | tuple) and bool(X) and all(map(_has_samples, X))


def _has_samples(item: object) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _as_given(X: Any, estimator: BaseEstimator) -> tuple[Batch, tuple[int, ...]]:
    """The signals, with any NaN still in them, and the shape of the median one."""
    if _is_listed(X):
        arrays = [np.asarray(signal) for signal in X]
        for index, array in enumerate(arrays):
            axes = ("channels", "samples")[-arrays[0].ndim :]
            checks.array(array, f"signal {index}", axes)
            if array.shape[:-1] != arrays[0].shape[:-1]:
                raise ValueError(
                    f"expected signals shaped (channels, samples) with the same channels, got "
                    f"{arrays[0].shape} and {array.shape}"
                )
        signals = Batch.of_list(arrays)
        shape = (*arrays[0].shape[:-1], signals.usual_length)
    else:
        kinds = [np.float32, np.float64]
        found = check_array(
            X, allow_nd=True, dtype=kinds, ensure_all_finite=False, estimator=estimator
        )
        if found.ndim > 3 or not found.size:
            raise ValueError(f"expected (n, samples) or (n, channels, samples), got {found.shape}")
        signals, shape = Batch.of_array(found), found.shape[1:]
    if (values := signals.channels * signals.lengths.max()) > MOST_VALUES:
        raise ValueError(f"a signal may have {MOST_VALUES} values, got {values}")
    return signals, shape


def _column_of_labels(y: ArrayLike, count: int) -> NDArray[Any]:
    return checked_labels(column_or_1d(y, warn=True), count)
