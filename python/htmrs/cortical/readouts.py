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
    least_mean: float | None
    least_deviation: float
    alarm_once: bool


class AnomalyLikelihood(Model, _native.AnomalyLikelihood):
    """Says how unusual the latest anomaly scores are for their stream."""

    def __new__(cls, **settings: Unpack[LikelihoodSettings]) -> Self:
        return cls._create(settings)


class PairedLikelihood(Model, _native.PairedLikelihood):
    """Says how unusual the last two anomaly scores are, against a baseline that fades.

    The baseline starts at a mean of 1 and fades over `period` steps, so alarms come gradually, over
    six to ten periods. The result is 0 before step `period`.
    """

    def __new__(cls, period: int = 1000) -> Self:
        return cls._create({"period": period})
