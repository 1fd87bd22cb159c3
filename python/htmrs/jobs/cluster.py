"""A Dask cluster as workers."""

import logging
import os
import secrets
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, TypeVar

import cloudpickle
import joblib

from htmrs._utils.threads import set_num_threads
from htmrs.jobs.workers import SHARED, CrashError

try:
    from distributed import Client, KilledWorker, Security, Worker, WorkerPlugin, get_client
    from distributed.comm import CommClosedError
except ImportError:
    raise ValueError('a scheduler needs Dask: pip install "htmrs[cluster]"') from None

T = TypeVar("T")

# Limits on waiting, for the scheduler and for its first worker.
_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
# Jobs enough for workers that join during the run.
_QUEUED = 500
_CLIENT_LOG = logging.getLogger("distributed.client")


def connect(address: str) -> Client:
    # Given no address, Dask would start a cluster of its own.
    if not address.strip():
        raise ValueError("expected a scheduler's address, such as tcp://HOST:8786")
    if address.startswith("tls://") and not Security().tls_client_cert:
        raise ValueError(f"{address} needs a certificate: name one in Dask's configuration")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from None


class Cluster:
    """A `workers.Pool` whose workers each hold `SHARED[key]`."""

    def __init__(self, address: str, key: str) -> None:
        self._address, self._key, self._client = address, key, connect(address)
        _CLIENT_LOG.addFilter(self._is_connected)
        try:
            self._client.wait_for_workers(1, _WORKER_SECONDS)
            self._client.register_plugin(_Holder(key, cloudpickle.dumps(SHARED[key])), name=key)
            self.width = max(_QUEUED, 2 * sum(self._client.nthreads().values()))
        except BaseException as error:
            self.close()
            if isinstance(error, TimeoutError):
                raise ConnectionError(f"the scheduler at {address} has no workers") from None
            raise

    def submit(self, call: Callable[[], T]) -> Future[T]:
        """Start `call` at most once. If its worker dies, `as_done` decides whether to try again."""
        return self.submit_with_retries(partial(_once, [self._key, secrets.token_hex(8)], call))

    def submit_with_retries(self, call: Callable[[], T]) -> Future[T]:
        """Dask starts `call` on worker after worker, up to its own limit, if they die."""
        if self._client.status != "running":
            raise self._lost()
        # Not Dask's executor, whose futures never end if the scheduler is lost during a fetch.
        ended: Future[Any] = Future()
        self._client.submit(call, pure=False).add_done_callback(ended.set_result)
        return ended

    def result(self, future: Future[Any]) -> Any:
        try:
            return future.result().result()
        except KilledWorker:
            raise CrashError from None
        except (CancelledError, CommClosedError):
            raise self._lost() from None

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.set_metadata(self._key, {})
                self._client.unregister_worker_plugin(self._key)
        self._client.close()
        _CLIENT_LOG.removeFilter(self._is_connected)

    def serving_joblib(self) -> AbstractContextManager[Any]:
        config: AbstractContextManager[Any] = joblib.parallel_config(_Backend(self), n_jobs=-1)
        return config

    def _is_connected(self, _: logging.LogRecord) -> bool:
        """Dask logs tracebacks as it tries to reconnect, where `_lost` says all in a line."""
        return bool(self._client.status == "running")

    def _lost(self) -> ConnectionError:
        return ConnectionError(f"lost the scheduler at {self._address}")


def _once(mark: list[str], call: Callable[[], T]) -> T:
    """Dask has no way to turn off its retries for one task, so the task leaves a mark instead."""
    client = get_client()
    if client.get_metadata(mark, False):
        raise CrashError
    client.set_metadata(mark, True)
    return call()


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

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(nesting_level=0)
        self._cluster = cluster

    def effective_n_jobs(self, n_jobs: int) -> int:
        return self._cluster.width

    def submit(self, func: Callable[[], T], callback: Callable[[Future[T]], None]) -> Future[T]:
        future = self._cluster.submit_with_retries(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[T]) -> T:
        result: T = self._cluster.result(future)
        return result
