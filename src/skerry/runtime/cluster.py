"""Running a job's tasks on the active Dask cluster, if there is one."""

import operator
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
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


class Tasks:
    """Runs tasks that carry all of their input, so that a cluster can repeat any that it loses.

    With no cluster they run on threads, or in the caller's thread where there is nothing to gain.
    """

    def __init__(self, pool: WorkerPool, most_at_once: int) -> None:
        self._client = _active_client() if most_at_once > 1 else None
        self._workers = min(pool.workers, most_at_once)
        self._executor: Any = None
        self._running: dict[Any, Any] = {}
        self._finished: list[tuple[Any, Any]] = []
        if self._client:
            self._workers = max(1, sum(self._client.nthreads().values()))
            self._executor = self._client.get_executor(pure=False)

    def __enter__(self) -> "Tasks":
        return self

    def __exit__(self, *_: object) -> None:
        for future in self._running:
            future.cancel()
        if self._executor:
            self._executor.shutdown(wait=False)

    @property
    def count(self) -> int:
        return len(self._running) + len(self._finished)

    @property
    def has_room(self) -> bool:
        return self.count < self._workers + (self._workers > 1)

    def start(self, key: Any, task: Callable[[], Any], is_last: bool = False) -> None:
        """`is_last` says that no other can start before one has finished."""
        if not self._client and (self._workers == 1 or (is_last and not self.count)):
            self._finished.append((key, task()))
            return
        from concurrent.futures import ThreadPoolExecutor

        self._executor = self._executor or ThreadPoolExecutor(self._workers, "skerry")
        self._running[self._executor.submit(operator.call, task)] = key

    def finished(self) -> list[tuple[Any, Any]]:
        """Wait for one task or more, and return the key and the result of each."""
        done, self._finished = self._finished, []
        if not done:
            from concurrent.futures import FIRST_COMPLETED, wait

            futures = wait(self._running, return_when=FIRST_COMPLETED).done
            done = [(self._running.pop(future), future.result()) for future in futures]
        return done

    def each(self, tasks: Iterable[tuple[Any, Callable[[], Any]]]) -> Iterator[tuple[Any, Any]]:
        """Yield each task's key and result, in any order."""
        for key, task in tasks:
            self.start(key, task)
            while not self.has_room:
                yield from self.finished()
        while self.count:
            yield from self.finished()


def _active_client() -> Any:
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None
