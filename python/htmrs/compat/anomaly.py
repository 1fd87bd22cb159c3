"""htm.core's `Anomaly` and both forms of its `AnomalyLikelihood`."""

from htmrs import cortical
from htmrs.compat.errors import real, require, translated, unsigned
from htmrs.compat.saving import Scoped
from htmrs.compat.sdr import SDR, bits_of


class Anomaly(Scoped):
    """The raw anomaly score."""

    @staticmethod
    @translated
    def calculateRawAnomaly(activeCols: SDR, predictiveCols: SDR) -> float:
        return bits_of(activeCols).anomaly(bits_of(predictiveCols))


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
        self._by_period = cortical.AnomalyLikelihood(
            learning_period=0,
            baseline=self.period,
            window=self.period,
            smoothing=1,
            refit_period=max(1, self.period // 100),
        )
        self._by_window = cortical.AnomalyLikelihood(
            learning_period=unsigned(288 if learningPeriod is None else int(learningPeriod)),
            baseline=max(1, unsigned(int(estimationSamples))),
            window=unsigned(int(historicWindowSize)),
            refit_period=unsigned(int(reestimationPeriod)),
        )

    @translated
    def compute(self, anomaly: float) -> float:
        """Record a score, and return its log likelihood."""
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
