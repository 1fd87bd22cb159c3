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
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from htmrs._utils.progress import Progress, quietly
from htmrs.jobs.workers import SHARED, CrashError, Pool, as_done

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

    With no `scheduler`, `map` runs them in turn in this process, where each uses every core.
    """

    progress: Progress = quietly
    scheduler: str | None = None
    """The address of a Dask scheduler. A wrong one is refused at once."""
    processes: int | None = None
    """The most that `each` starts on this machine. Default: one a core."""

    def __post_init__(self) -> None:
        if self.processes is not None:
            from htmrs._utils import checks

            checks.whole(self.processes, "the number of processes")
        if self.scheduler is not None:
            from htmrs.jobs.cluster import connect

            connect(self.scheduler).close()

    def map(self, work: Callable[[Item], T], items: Sequence[Item], description: str) -> list[T]:
        """`[work(item) for item in items]`. The first job to fail ends the others."""
        if self.scheduler is None:
            return [work(item) for item in self.progress(items, description)]
        results = {}
        with closing(self.each(work, items, description)) as outcomes:
            for index, outcome in outcomes:
                if isinstance(outcome, CrashError):
                    raise outcome
                results[index] = outcome
        return [results[index] for index in range(len(items))]

    def each(
        self, work: Callable[[Item], T], items: Sequence[Item], description: str
    ) -> Generator[tuple[int, T | CrashError], None, None]:
        """The index and result of each job as it ends, always from other processes.

        A job that kills its worker gives a `CrashError`, and the others go on.
        """
        if not items:
            return
        with _held(work) as shared, closing(self._pool(shared.key, len(items))) as pool:
            outcomes = as_done(pool, [partial(_call, shared, item) for item in items])
            for _, outcome in zip(self.progress(items, description), outcomes, strict=True):
                yield outcome

    @contextmanager
    def sharing(self, value: T) -> Iterator[Shared[T]]:
        """Give `value` to every worker. Meanwhile joblib, and so scikit-learn, uses the cluster."""
        with _held(value) as shared, ExitStack() as stack:
            if self.scheduler is not None:
                from htmrs.jobs.cluster import Cluster

                cluster = stack.enter_context(closing(Cluster(self.scheduler, shared.key)))
                stack.enter_context(cluster.serving_joblib())
            yield shared

    def _pool(self, key: str, jobs: int) -> Pool:
        if self.scheduler is None:
            from htmrs.jobs.processes import Processes

            return Processes(min(jobs, self.processes or jobs), key)
        from htmrs.jobs.cluster import Cluster

        return Cluster(self.scheduler, key)


HERE = Jobs()
"""In this process, with no word of progress."""


@contextmanager
def _held(value: T) -> Iterator[Shared[T]]:
    SHARED[key := f"htmrs-{secrets.token_hex(8)}"] = value
    try:
        yield Shared(key)
    finally:
        SHARED.pop(key, None)


def _call(work: Shared[Callable[[Item], T]], item: Item) -> T:
    return work.value(item)
