"""A Dask cluster as joblib's workers. Only `jobs` uses this."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
import joblib

from htmrs.threads import set_num_threads
from htmrs.workers import SHARED, CrashError

try:
    from distributed import Client, KilledWorker, Worker, WorkerPlugin
except ImportError:
    raise ValueError('a scheduler needs Dask: pip install "htmrs[cluster]"') from None

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60


def connect(address: str) -> Client:
    # Given no address, Dask would start a cluster of its own.
    if not address.strip():
        raise ValueError("expected a scheduler's address, such as tcp://HOST:8786")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from None


@contextmanager
def serving_joblib(address: str, key: str, value: object) -> Iterator[None]:
    """Let joblib use the cluster, each of whose workers holds `value` as `SHARED[key]`."""
    with connect(address) as client:
        try:
            client.wait_for_workers(1, _WORKER_SECONDS)
        except TimeoutError:
            raise ConnectionError(f"the scheduler at {address} has no workers") from None
        try:
            client.register_plugin(_Holder(key, cloudpickle.dumps(value)), name=key)
            with joblib.parallel_config(_Backend(client), n_jobs=-1):
                yield
        except CancelledError:
            raise ConnectionError(f"lost the scheduler at {address}") from None
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(key)


class _Holder(WorkerPlugin):  # type: ignore[misc]
    """Unlike scattered data, a plugin also reaches a worker that joins late or is restarted."""

    def __init__(self, key: str, pickled: bytes) -> None:
        self.key = key
        self.pickled = pickled

    def setup(self, worker: Worker) -> None:
        # Dask runs a job on each core.
        if "RAYON_NUM_THREADS" not in os.environ:
            set_num_threads(1)
        SHARED[self.key] = cloudpickle.loads(self.pickled)

    def teardown(self, worker: Worker) -> None:
        SHARED.pop(self.key, None)


class _Backend(joblib.ParallelBackendBase):  # type: ignore[misc]
    """joblib's own back end for Dask waits for ever on a job that kills its workers."""

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self._executor = client.get_executor(pure=False)
        # joblib would keep the jobs of a single worker in this process.
        self._slots = max(2, sum(client.nthreads().values()))

    def effective_n_jobs(self, n_jobs: int) -> int:
        return self._slots

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Future[Any]:
        future: Future[Any] = self._executor.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except KilledWorker:
            raise CrashError from None
