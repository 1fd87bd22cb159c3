"""htm.core's `Anomaly` and both forms of its `AnomalyLikelihood`."""

from math import sqrt

from htmrs import cortical
from htmrs.compat.errors import real, require, translated, unsigned
from htmrs.compat.saving import Scoped
from htmrs.compat.sdr import SDR, bits_of

# With these floors under the baseline, the first score of 1 on a silent stream has a likelihood of
# 0.99997, as in htm.core 2.1.
_LEAST_MEAN, _LEAST_VARIANCE = 0.03, 0.0003


class Anomaly(Scoped):
    """The raw anomaly score."""

    @staticmethod
    def calculateRawAnomaly(activeCols: SDR, predictiveCols: SDR) -> float:
        active, predicted = bits_of(activeCols), bits_of(predictiveCols)
        ours, theirs = activeCols.dimensions, predictiveCols.dimensions
        if ours != theirs:
            raise ValueError(f"expected equal dimensions, got {ours} and {theirs}")
        return active.anomaly(predicted)


class AnomalyLikelihood(Scoped):
    """Says how unusual an anomaly score is for its stream.

    The first argument is `period` to one form and `learningPeriod` to the other, and only the
    methods that a program calls tell which it means. So each form has a model of its own.
    """

    @translated
    def __init__(
        self,
        learningPeriod: int | None = None,
        estimationSamples: int = 100,
        historicWindowSize: int = 8640,
        reestimationPeriod: int = 100,
        *,
        period: int | None = None,
    ) -> None:
        self.period = int(real((learningPeriod or 1000) if period is None else period))
        require(self.period > 0, f"the period must be above 0, got {period}")
        require(estimationSamples <= historicWindowSize, "estimationSamples exceeds the window")
        self._by_period = cortical.PairedLikelihood(self.period)
        self._by_window = cortical.AnomalyLikelihood(
            learning_period=unsigned(288 if learningPeriod is None else int(learningPeriod)),
            baseline=max(1, unsigned(int(estimationSamples))),
            window=unsigned(int(historicWindowSize)),
            refit_period=unsigned(int(reestimationPeriod)),
            least_mean=_LEAST_MEAN,
            least_deviation=sqrt(_LEAST_VARIANCE),
            alarm_once=True,
        )

    @property
    def mean(self) -> float:
        return self._by_period.mean

    @property
    def var(self) -> float:
        return self._by_period.variance

    @property
    def std(self) -> float:
        return sqrt(self.var)

    @property
    def n_records(self) -> int:
        return self._by_period.steps

    @translated
    def compute(self, anomaly: float) -> float:
        """Record a score, and return the log likelihood of the latest two."""
        return cortical.log_likelihood(self._by_period.step(anomaly))

    @translated
    def add_record(self, anomaly: float) -> None:
        self._by_period.step(anomaly)

    @translated
    def get_likelihood(self, anomaly: float) -> float:
        return self._by_period.peek(anomaly)

    @translated
    def anomalyProbability(
        self, value: object, anomalyScore: float, timestamp: object = None
    ) -> float:
        """Record a score, and return the likelihood of the latest ten."""
        return self._by_window.step(anomalyScore)

    @staticmethod
    def computeLogLikelihood(likelihood: float) -> float:
        return cortical.log_likelihood(likelihood)

    get_log_likelihood = computeLogLikelihood
