"""Models that read a memory's output: classes, predictions and anomaly likelihood."""

from typing import Self, TypedDict, Unpack

from htmrs.cortical import _native
from htmrs.cortical.model import Model, Shape, as_shape


class Classifier(Model, _native.Classifier):
    """Gives the probability of each class, numbered from zero, for an SDR. Learns online."""

    def __new__(cls, learning_rate: float = 0.01) -> Self:
        return cls._create({"learning_rate": learning_rate})


class Predictor(Model, _native.Predictor):
    """Gives the probability of each class some `steps` after an SDR. Learns online."""

    def __new__(cls, steps: Shape = 1, learning_rate: float = 0.01) -> Self:
        return cls._create({"steps": as_shape(steps), "learning_rate": learning_rate})


class LikelihoodSettings(TypedDict, total=False):
    """The anomaly likelihood's settings. docs/cortical.md gives their meanings and defaults."""

    learning_period: int
    baseline: int
    window: int
    smoothing: int
    refit_period: int


class AnomalyLikelihood(Model, _native.AnomalyLikelihood):
    """Says how unusual the latest anomaly scores are for their stream."""

    def __new__(cls, **settings: Unpack[LikelihoodSettings]) -> Self:
        return cls._create(settings)
