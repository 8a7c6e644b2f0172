"""Running a job's tasks on the active Dask cluster, if there is one."""

import operator
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from skerry.runtime.threads import WorkerPool

T = TypeVar("T")
R = TypeVar("R")

_TASKS_AHEAD = 4  # For each of the cluster's threads.


def map_anywhere(pool: WorkerPool, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Do as `pool.map` does. A cluster is sent the task, with all that it holds, only once."""
    client = _active_client()
    if client is None:
        yield from pool.map(task, items)
        return
    (shared,) = client.scatter([task], broadcast=True, hash=False)
    ahead = _TASKS_AHEAD * max(1, sum(client.nthreads().values()))
    running: deque[Any] = deque()
    try:
        for done in range(1, len(items) + 1):
            for item in items[done - 1 + len(running) : done - 1 + ahead]:
                running.append(client.submit(operator.call, shared, item, pure=False))
            yield running.popleft().result()
            pool.report(done, len(items))
    finally:
        client.cancel([shared, *running])


def _active_client() -> Any:
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None
