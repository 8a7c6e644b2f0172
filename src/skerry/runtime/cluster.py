"""Running a job's tasks on the active Dask cluster, if there is one."""

import operator
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from skerry.runtime.threads import WorkerPool

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
R = TypeVar("R")

_TASKS_A_WAVE = 4  # For each of the cluster's threads.
_WAVES_AHEAD = 2


def map_anywhere(pool: WorkerPool, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Do as `pool.map` does. A cluster is sent the task, with all that it holds, only once."""
    client = active_client()
    if client is None:
        yield from pool.map(task, items)
        return
    # A call to the scheduler costs as much as several short tasks, so tasks go in waves.
    shared = send(client, task)
    waves: deque[list[Any]] = deque()
    sent = done = 0
    try:
        while done < len(items):
            while len(waves) < _WAVES_AHEAD and sent < len(items):
                # An adaptive cluster starts with no thread, and grows while tasks are waiting.
                wave = items[sent : sent + _TASKS_A_WAVE * threads_anywhere(pool)]
                waves.append(client.map(operator.call, [shared] * len(wave), wave, pure=False))
                sent += len(wave)
            for result in client.gather(waves[0]):
                yield result
                done += 1
                pool.report(done, len(items))
            waves.popleft()
    finally:
        if waves:
            client.cancel(list(waves))


def threads_anywhere(pool: WorkerPool) -> int:
    """Return how many tasks `map_anywhere` runs at once."""
    client = active_client()
    return pool.workers if client is None else max(1, sum(client.nthreads().values()))


def send(client: "Client", value: object) -> Any:
    """Return a future of a value, which the scheduler can give again if a worker loses it."""
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return client.submit(pickle.loads, pickle.dumps(value), pure=False)


def active_client() -> "Client | None":
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None
