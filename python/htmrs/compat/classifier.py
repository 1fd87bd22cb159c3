"""htm.core's `Classifier` and `Predictor`."""

from collections.abc import Iterable

from htmrs import cortical
from htmrs.compat.errors import MAX32, real, translated, unsigned_list
from htmrs.compat.saving import Wrapper
from htmrs.compat.sdr import SDR, bits_of


def _classes(classification: int | Iterable[int]) -> int | list[int]:
    if type(classification) is int and 0 <= classification <= MAX32:
        return classification
    return unsigned_list(classification)


class Classifier(Wrapper):
    """Gives the probability of each class, numbered from zero, for an SDR."""

    __slots__ = ("_model",)
    _MODEL = cortical.Classifier

    @translated
    def __init__(self, alpha: float = 0.001) -> None:
        self._model = cortical.Classifier(real(alpha))

    @translated
    def learn(self, pattern: SDR, classification: int | Iterable[int]) -> None:
        self._model.learn(bits_of(pattern), _classes(classification))

    @translated
    def infer(self, pattern: SDR) -> list[float]:
        probabilities: list[float] = self._model.infer(bits_of(pattern)).tolist()
        return probabilities


class Predictor(Wrapper):
    """Gives the probability of each class some steps after an SDR."""

    __slots__ = ("_model",)
    _MODEL = cortical.Predictor

    @translated
    def __init__(self, steps: int | Iterable[int] = 1, alpha: float = 0.001) -> None:
        self._model = cortical.Predictor(sorted(set(unsigned_list(steps))), real(alpha))

    @translated
    def learn(self, recordNum: int, pattern: SDR, classification: int | Iterable[int]) -> None:
        self._model.learn(bits_of(pattern), _classes(classification), recordNum)

    @translated
    def infer(self, pattern: SDR) -> dict[int, list[float]]:
        probabilities: dict[int, list[float]] = self._model._infer_lists(bits_of(pattern))
        return probabilities

    def reset(self) -> None:
        self._model.reset()
