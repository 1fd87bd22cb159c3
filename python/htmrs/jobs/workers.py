"""Processes that run jobs: what they hold, and how their death is lived through."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

SHARED: dict[str, Any] = {}
"""What this process holds for the runs that it takes part in."""


class CrashError(ChildProcessError):
    """A worker process died."""

    def __str__(self) -> str:
        return "the worker process died, perhaps for lack of memory"


class Pool(Protocol):
    """Workers, on this machine or on a cluster."""

    @property
    def width(self) -> int:
        """How many jobs to keep under way."""

    def submit(self, call: Callable[[], T]) -> Future[T]: ...

    def result(self, future: Future[T]) -> T:
        """Raises `CrashError` if the death of a worker ended the job."""

    def close(self) -> None:
        """End the jobs that are under way."""


def as_done(pool: Pool, calls: Sequence[Callable[[], T]]) -> Iterator[tuple[int, T | CrashError]]:
    """The index and result of each call, as it ends.

    A death takes innocent jobs with it, so each is tried again alone before it is given up.
    """
    waiting, suspects = deque(range(len(calls))), list[int]()
    running: dict[Future[T], int] = {}
    while waiting or suspects or running:
        alone = bool(suspects) and not running
        if alone:
            index = suspects.pop()
            running[pool.submit(calls[index])] = index
        while waiting and not (alone or suspects) and len(running) < pool.width:
            index = waiting.popleft()
            running[pool.submit(calls[index])] = index
        for future in _first_done(running):
            index = running.pop(future)
            try:
                yield index, pool.result(future)
            except CrashError as crash:
                if alone:
                    yield index, crash
                else:
                    suspects.append(index)


def _first_done(futures: dict[Future[T], int]) -> set[Future[T]]:
    # On Windows, Ctrl-C cannot end a wait that has no limit.
    while not (done := wait(futures, 0.5, FIRST_COMPLETED).done):
        pass
    return done
