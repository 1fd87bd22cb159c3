"""How many threads htmrs uses. Results never depend on it."""

from htmrs import _core
from htmrs._utils import checks


def get_num_threads() -> int:
    """The number of threads that a call may use."""
    return _core.get_num_threads()


def set_num_threads(count: int | None) -> None:
    """Set the number of threads. `None` restores the default: `RAYON_NUM_THREADS`, or all cores."""
    _core.set_num_threads(0 if count is None else checks.whole(count, "the number of threads"))
