"""A linear top node: ridge regression on how far each belief departs from its usual value.

Its size is bounded. Of the examples so far it keeps some as landmarks, and with them which changes
of its weights would spoil the fit to the others. It is exact while all examples are landmarks.
"""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import checks
from htmrs._utils.storage import State
from htmrs.networks.signal.batch import Floats
from htmrs.networks.signal.calibration import Trials

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

MAX_LANDMARKS = MAX_CLASSES = 4096
# Empirical: the ridges that are tried, with the one that wins a tie first; the departure that
# counts in full, in spreads; and the share of its pool's mean spread that each spread gets added.
_RIDGES, _FULL_DEPARTURE, _SPREAD_FLOOR = (0.015, 0.002, 0.08, 0.4), 1.6, 0.05
# Rows have a length of about 1, and their products are rounded to float32.
_LEAST_RIDGE, _LEAST_NOVELTY = 1e-4, 1e-3
_BYTE = 127
_Doubles = NDArray[np.float64]


class _Solution(NamedTuple):
    ridge: float
    duals: _Doubles
    misses: _Doubles
    """The targets less the scores that each row gets when it is left out."""


@dataclass(frozen=True)
class LinearTop:
    """Arrays over beliefs are shaped (pools, beliefs in a pool)."""

    means: Floats
    gains: Floats
    emphasis: Floats
    """Each belief's say. Together they bring a row of departures to a length of about 1."""
    weights: Floats
    """Shaped (classes, beliefs), over the departures."""
    biases: Floats
    landmarks: NDArray[np.int8]
    """Some examples' departures."""
    mixing: Floats
    """Mixes the landmarks into rows whose products with themselves are those of all examples."""
    ridge: float | None
    """None leaves it to the first examples."""
    trials: Trials

    @classmethod
    def blank(cls, beliefs: Floats, says: Floats, ridge: float | None) -> Self:
        """A node that knows no class yet, for beliefs like these, shaped (n, pools, in a pool)."""
        means = beliefs.mean(axis=0)
        squares = np.zeros_like(means)
        for some in np.array_split(beliefs, 1 + beliefs.size // 2**17):
            departures = some - means
            squares += np.einsum("npb,npb->pb", departures, departures)
        spreads = np.sqrt(squares / len(beliefs))
        # A handful of examples may all be alike.
        spreads += _SPREAD_FLOOR * (spreads.mean(axis=1, keepdims=True) + len(beliefs) ** -2.0)
        emphasis = _emphasis(np.broadcast_to(says[:, None], means.shape))
        empty = np.zeros((0, means.size), np.float32)
        gains, landmarks = 1 / (_FULL_DEPARTURE * spreads), empty.astype(np.int8)
        return cls(
            means,
            gains,
            emphasis,
            empty,
            empty[:, 0],
            landmarks,
            empty[:, :0],
            ridge,
            Trials.none(),
        )

    @property
    def classes(self) -> int:
        return len(self.biases)

    def depart(self, beliefs: Floats) -> Floats:
        """Turns rows of beliefs into departures from -1 to 1, in place."""
        beliefs -= self.means.reshape(-1)
        beliefs *= self.gains.reshape(-1)
        return np.clip(beliefs, -1, 1, out=beliefs)

    def favouring(self, factors: Floats) -> Self:
        """This blank node, with each belief's say multiplied by a factor."""
        return replace(self, emphasis=_emphasis(np.square(self.emphasis) * factors))

    def learning(self, rows: Floats, numbers: NDArray[np.uint32], landmarks: int) -> Self:
        """This node with more examples, and with at most so many landmarks.

        `rows` has room for the present landmarks, and then the examples' departures. It is used up.
        """
        classes = checks.whole(max(self.classes, numbers.max() + 1), "classes", most=MAX_CLASSES)
        known, new = len(self.landmarks), [(0, classes - self.classes)]
        weights, biases = np.pad(self.weights, [*new, (0, 0)]), np.pad(self.biases, new)
        emphasis = self.emphasis.reshape(-1)
        targets = (numbers[:, None] == np.arange(classes)).astype(np.float64)
        np.multiply(self.landmarks, np.float32(1 / _BYTE), out=rows[:known])
        # How BLAS splits its sums depends on its threads.
        with _blas().limit(limits=1):
            errors = np.zeros((len(rows), classes))
            errors[known:] = targets - (rows[known:] @ weights.T + biases if known else 0)
            rows *= emphasis
            products = rows @ rows.T
            # The bias is the weight of one more belief, which is always 1.
            products += 1
            solution, trials = self._fit(products, errors, targets, numbers)
            duals = solution.duals.astype(np.float32)
            duals[:known] = self.mixing.T @ duals[:known]
            weights += duals.T @ rows * emphasis
            kept, mixing, lost = self._fewer(products, landmarks)
        in_bytes = np.empty((len(kept), rows.shape[1]), np.int8)
        to_byte = _BYTE / emphasis
        for landmark, row in zip(in_bytes, kept, strict=True):
            landmark[:] = np.rint(rows[row] * to_byte)
        return replace(
            self,
            weights=weights,
            biases=biases + duals.sum(axis=0),
            landmarks=in_bytes,
            mixing=mixing,
            # What the landmarks cannot hold is taken as spread evenly over all beliefs.
            ridge=solution.ridge + lost / rows.shape[1],
            trials=trials,
        )

    def _fit(
        self, products: Floats, errors: _Doubles, targets: _Doubles, numbers: NDArray[np.uint32]
    ) -> tuple[_Solution, Trials]:
        """The correction of `errors`, at the ridge that does best on examples left out."""
        mixed, known = self._mixed(self._mixed(products).T), len(self.landmarks)

        def tried(ridge: float) -> tuple[_Solution, Trials]:
            solution = _solve(mixed, errors, max(ridge, _LEAST_RIDGE))
            return solution, self.trials.adding(targets - solution.misses[known:], numbers)

        ridges = _RIDGES if self.ridge is None else [self.ridge]
        return min(map(tried, ridges), key=lambda found: found[1].loss)

    def _mixed(self, matrix: Floats) -> Floats:
        known = len(self.landmarks)
        return np.concatenate([self.mixing @ matrix[:known], matrix[known:]]) if known else matrix

    def _fewer(self, products: Floats, most: int) -> tuple[NDArray[np.intp], Floats, float]:
        """The rows that best stand in for all, their mixing, and the squares that they miss."""
        from scipy.linalg import lapack, qr, solve_triangular

        if len(products) <= most:
            return np.arange(len(products)), self._mixed(np.eye(len(products), dtype="f4")), 0.0
        factor, order, rank, _ = lapack.spstrf(products, tol=_LEAST_NOVELTY, lower=True)
        count, order = min(most, rank), order.astype(np.intp) - 1
        factor = np.tril(factor[:, :count])
        shadows = self._mixed(factor[np.argsort(order)]).astype(np.float64, order="F")
        known, squares = len(self.landmarks), products.diagonal()
        total = (self.mixing @ products[:known, :known] * self.mixing).sum() + squares[known:].sum()
        joined = qr(shadows, overwrite_a=True, mode="raw")[1]
        mixing = solve_triangular(factor[:count], joined.T, lower=True, trans="T").T
        lost = max(0.0, float(total - np.square(joined).sum()))
        return order[:count], np.ascontiguousarray(mixing, np.float32), lost

    def state(self) -> State:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[:-2]}
        return State({"ridge": self.ridge}, arrays | self.trials.arrays())

    @classmethod
    def from_state(cls, state: State, pools: int, in_pool: int) -> Self:
        classes, known = len(state.arrays["biases"]), len(state.arrays["landmarks"])
        checks.whole(classes, "classes", most=MAX_CLASSES)
        checks.whole(known, "landmarks", most=MAX_LANDMARKS)
        top = cls(
            state.array("means", (pools, in_pool), np.float32),
            state.array("gains", (pools, in_pool), np.float32),
            state.array("emphasis", (pools, in_pool), np.float32),
            state.array("weights", (classes, pools * in_pool), np.float32),
            state.array("biases", (classes,), np.float32),
            state.array("landmarks", (known, pools * in_pool), np.int8),
            state.array("mixing", (known, known), np.float32),
            checks.number(state.settings["ridge"], "ridge"),
            Trials.from_state(state, classes),
        )
        if top.emphasis.min() <= 0:
            raise ValueError("its top node gives a belief no say")
        return top


def _emphasis(says: Floats) -> Floats:
    return np.asarray(_FULL_DEPARTURE * np.sqrt(says / says.sum()))


def _solve(products: Floats, errors: _Doubles, ridge: float) -> _Solution:
    from scipy.linalg import lapack

    system = products.astype(np.float64, order="F")
    system[np.diag_indices_from(system)] += ridge + 1e-6 * system.diagonal()
    factor, failed = lapack.dpotrf(system, lower=True, overwrite_a=True)
    if failed:
        raise ValueError("the top node's equations have no solution; raise ridge")
    inverse, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
    duals = inverse.T @ (inverse @ errors)
    return _Solution(ridge, duals, duals / np.einsum("ij,ij->j", inverse, inverse)[:, None])


@cache
def _blas() -> "ThreadpoolController":
    # Only libraries that are loaded can be found.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
