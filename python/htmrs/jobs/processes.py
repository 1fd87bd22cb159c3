"""Worker processes on this machine."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import joblib
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from htmrs._utils.threads import get_num_threads, set_num_threads
from htmrs.jobs.workers import SHARED, CrashError

T = TypeVar("T")


class Processes:
    """A `workers.Pool` of at most `most` processes, which divide this one's threads among them."""

    def __init__(self, most: int, key: str) -> None:
        cores = min(get_num_threads(), joblib.cpu_count())
        self.width: int = min(most, cores)
        self._start = (os.getpid(), cores // self.width, key, SHARED[key])
        self._executor = self._new_executor()
        self._latest: Future[Any] | None = None

    def submit(self, call: Callable[[], T]) -> Future[T]:
        try:
            future: Future[T] = self._executor.submit(call)
        except BrokenProcessPool:
            self.close()
            self._executor = self._new_executor()
            future = self._executor.submit(call)
        self._latest = future
        return future

    def result(self, future: Future[T]) -> T:
        try:
            return future.result()
        except BrokenProcessPool:
            raise CrashError from None

    def close(self) -> None:
        # loky prints a KeyError if it is shut down before it has queued all that was submitted.
        deadline = time.monotonic() + 1
        while (latest := self._latest) and time.monotonic() < deadline:
            if latest.running() or latest.done():
                break
            time.sleep(0.001)
        self._executor.shutdown(kill_workers=True)

    def _new_executor(self) -> ProcessPoolExecutor:
        serial = dict.fromkeys(joblib.ParallelBackendBase.MAX_NUM_THREADS_VARS, "1")
        return ProcessPoolExecutor(self.width, initializer=_begin, initargs=self._start, env=serial)


def _begin(parent: int, threads: int, key: str, value: object) -> None:
    # Ctrl-C reaches the workers too, but it is for their parent to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a process never learns that it has another parent.
    if os.name == "posix":
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    set_num_threads(threads)
    SHARED[key] = value


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
