"""Running tasks on an existing Dask cluster."""

import functools
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from threadpoolctl import threadpool_limits

from cerebel.support.errors import InputError, import_extra

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
_AHEAD_PER_THREAD = 4


def run_on_cluster(work: Callable[[Any], Any], tasks: Iterable[Any], address: str) -> Iterator[Any]:
    """Yield ``work(task)`` for each task, in order. The tasks of a worker that dies are run again on another."""
    distributed, cloudpickle = import_extra("distributed", "cluster"), import_extra("cloudpickle", "cluster")
    with _connect(distributed, address) as client:
        try:
            ahead, pending = _AHEAD_PER_THREAD * _wait_for_threads(client, address), deque[Any]()
            # Everything travels as pickled bytes, since Dask would hand kernels read-only arrays. The work is a task's
            # result, and not scattered data, so that the scheduler can make it again for a new worker.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                shared = client.submit(bytes, cloudpickle.dumps(work), pure=False)
            for task in tasks:
                pending.append(client.submit(_perform, shared, cloudpickle.dumps(task), pure=False))
                if len(pending) > ahead:
                    yield _collect(pending.popleft(), address)
            while pending:
                yield _collect(pending.popleft(), address)
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise InputError(f"Lost the Dask scheduler at {address} before the work was done.") from error
        except distributed.KilledWorker as error:
            raise InputError(f"One task killed several workers at {address}. Do they have enough memory?") from error


def _connect(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}: {error}. Give its address as tcp://HOST:PORT, or leave "
            "out the scheduler to work on this machine."
        ) from error


def _wait_for_threads(client: Any, address: str) -> int:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}") from error
    return max(1, sum(client.nthreads().values()))


def _collect(future: Any, address: str) -> Any:
    while not future.done():
        try:
            future.exception(timeout=CONNECT_SECONDS)
        except TimeoutError:
            _wait_for_threads(future.client, address)
    return pickle.loads(future.result())


_unpack_work = functools.lru_cache(maxsize=1)(pickle.loads)


def _perform(work: bytes, task: bytes) -> bytes:
    function, argument = _unpack_work(work), pickle.loads(task)
    threadpool_limits(1)  # not restored, as the worker's other threads may be in the middle of a task
    return import_extra("cloudpickle", "cluster").dumps(function(argument))
