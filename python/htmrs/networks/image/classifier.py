"""The network as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import NotFittedError

from htmrs.networks.image.network import Network
from htmrs.networks.image.pictures import PictureInput


class ImageClassifier(
    Network,
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Classifies pictures of any size and either polarity, and needs no arguments.

    It is a `Network`, which describes the parameters, that also works with `clone`, `Pipeline`,
    `GridSearchCV` and the rest of scikit-learn.

    Examples:
        >>> import numpy as np
        >>> from htmrs import ImageClassifier
        >>> pictures = np.full((8, 24, 24), 255, np.uint8)
        >>> for i in range(4):
        ...     pictures[i, 4:20, 8 + 2 * i] = pictures[4 + i, 8 + 2 * i, 4:20] = 0
        >>> labels = ["upright"] * 4 + ["flat"] * 4
        >>> classifier = ImageClassifier().fit(pictures[::2], labels[::2])
        >>> classifier.score(pictures[1::2], labels[1::2])
        1.0
    """

    _kind = "ImageClassifier"
    _not_fitted = NotFittedError

    def fit(self, X: PictureInput, y: ArrayLike | None = None) -> Self:
        """Learn from n pictures and their labels `y` (n,). Returns the classifier."""
        if y is None:
            raise ValueError("ImageClassifier requires y to be passed, but the target y is None")
        return super().fit(X, y)

    # `set_output` reaches only a method that the class defines itself.
    def transform(self, X: PictureInput) -> NDArray[np.float32]:
        """The highest level's beliefs, shaped (n, beliefs): square roots, in rows of length 1."""
        return super().transform(X)

    @property
    def _n_features_out(self) -> int:
        return int(np.prod(self._fitted().levels.output_shape))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.two_d_array = self.image_shape is not None
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
