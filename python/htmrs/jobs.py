"""Independent jobs, run on this machine or on a Dask cluster with the same results.

A protocol takes a `Jobs`, and hands it whatever it repeats:

    def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
        signals = load(data, jobs.progress)
        scores = jobs.map(partial(_score_fold, signals), range(10), "Cross-validating")

The function, with all that is bound to it, goes to each worker once, so bind what is large and
keep the items small. A job returns all that it finds, changes nothing that it is given, and takes
its seed from its item. A path must be absolute, and mean the same file on every worker.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

from htmrs.progress import Progress, quietly
from htmrs.workers import SHARED

Item = TypeVar("Item")
T = TypeVar("T")


@dataclass(frozen=True)
class Shared(Generic[T]):
    """Stands for a value that every worker already has, and is sent in its place."""

    key: str

    @property
    def value(self) -> T:
        value: T = SHARED[self.key]
        return value


@dataclass(frozen=True)
class Jobs:
    """Where jobs run, and who hears of their progress.

    With no `scheduler` they run in turn in this process, where each uses every core.
    """

    progress: Progress = quietly
    scheduler: str | None = None
    """The address of a Dask scheduler. A wrong one is refused at once."""

    def __post_init__(self) -> None:
        if self.scheduler is not None:
            from htmrs import _cluster

            _cluster.connect(self.scheduler).close()

    def map(self, work: Callable[[Item], T], items: Sequence[Item], description: str) -> list[T]:
        """`[work(item) for item in items]`. The first job to fail ends the others."""
        if self.scheduler is None:
            return [work(item) for item in self.progress(items, description)]
        import joblib

        with self.sharing(work) as shared:
            calls = (joblib.delayed(_call)(shared, item) for item in items)
            results = joblib.Parallel(return_as="generator")(calls)
            return [
                done for _, done in zip(self.progress(items, description), results, strict=True)
            ]

    @contextmanager
    def sharing(self, value: T) -> Iterator[Shared[T]]:
        """Give `value` to every worker. Meanwhile joblib, and so scikit-learn, uses the workers."""
        key = f"htmrs-{secrets.token_hex(8)}"
        with ExitStack() as stack:
            SHARED[key] = value
            stack.callback(SHARED.pop, key, None)
            if self.scheduler is not None:
                from htmrs import _cluster

                stack.enter_context(_cluster.serving_joblib(self.scheduler, key, value))
            yield Shared(key)


HERE = Jobs()
"""In this process, with no word of progress."""


def _call(work: Shared[Callable[[Item], T]], item: Item) -> T:
    return work.value(item)
