"""An adapter: a top node for one patient, which shifts a model's odds near labelled beats.

It is kernel logistic regression, with the model's own log-probabilities as its starting point. Its
settings were chosen on training records.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats

MOST_LANDMARKS = 128
_SHARPNESS = 2.0
# The variance of the shift in log-odds, before any label is seen.
_FREEDOM = 100.0
# However sure the model is, labels can overrule it.
_LEAST_PROBABILITY = 1e-3
_JITTER, _STEPS = 1e-3, 60
# The kernel values of this many beats stay in the processor's cache.
BEATS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Adapter:
    """The embeddings of some labelled beats, and each one's weight for each class."""

    landmarks: Floats
    weights: Floats

    @classmethod
    def learn(cls, embeddings: Floats, probabilities: Floats, labels: NDArray[np.intp]) -> Self:
        """From beats with these `labels`, to which the model gave these `probabilities`."""
        wanted = np.eye(probabilities.shape[1])[labels]
        # The beats that surprise the model most become the landmarks.
        expected = (probabilities * wanted).sum(axis=1)
        landmarks = embeddings[np.argsort(expected, kind="stable")[:MOST_LANDMARKS]]
        identity = np.eye(len(landmarks))
        root = np.linalg.cholesky(similarity(landmarks, landmarks) + _JITTER * identity)
        whitening = np.sqrt(_FREEDOM) * np.linalg.inv(root).T
        features = similarity(embeddings, landmarks) @ whitening
        # Boehning's bound on the curvature gives safe steps, and momentum hastens them.
        step = np.linalg.inv(features.T @ features / 2 + identity)
        # The steps are bound by reading the features, and single precision halves that.
        features, wanted = features.astype(np.float32), wanted.astype(np.float32)
        weights = earlier = np.zeros((len(landmarks), probabilities.shape[1]))
        for count in range(_STEPS):
            ahead, earlier = weights + (weights - earlier) * count / (count + 3), weights
            errors = wanted - _shifted(
                probabilities, (features @ ahead.astype(np.float32)).T.copy()
            )
            weights = ahead + step @ (features.T @ errors - ahead)
        return cls(landmarks, (whitening @ weights).astype(np.float32))

    def applied(self, embeddings: Floats, probabilities: Floats) -> Floats:
        """The `probabilities` of the beats with these `embeddings`, in the light of the labels."""
        if not len(self.landmarks):
            return probabilities
        shifts = np.empty(probabilities.shape[::-1], np.float32)
        for start in range(0, len(embeddings), BEATS_AT_ONCE):
            part = slice(start, start + BEATS_AT_ONCE)
            shifts[:, part] = (similarity(embeddings[part], self.landmarks) @ self.weights).T
        return _shifted(probabilities, shifts)


def similarity(embeddings: Floats, others: Floats) -> Floats:
    """A Gaussian kernel: a row for each of `embeddings`, and a column for each of `others`."""
    exponents: Floats = embeddings @ (2 * _SHARPNESS * others).T
    exponents -= _SHARPNESS * np.einsum("ij,ij->i", embeddings, embeddings)[:, None]
    exponents -= _SHARPNESS * np.einsum("ij,ij->i", others, others)
    return np.exp(exponents, out=exponents)


def _shifted(probabilities: Floats, shifts: NDArray[np.floating]) -> Floats:
    """`shifts` has a row for each class, because numpy is slow along short rows."""
    odds = np.exp(shifts - shifts.max(axis=0))
    odds *= probabilities.T + np.float32(_LEAST_PROBABILITY)
    shifted: Floats = (odds / odds.sum(axis=0)).T
    return shifted
