"""Running a job's tasks on the active Dask cluster, if there is one."""

import operator
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from skerry.runtime.jobs import Job, JobSource, work_through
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


def work_anywhere(pool: WorkerPool, next_job: JobSource, most_at_once: int) -> None:
    """Do as `work_through` does. A job carries its input, so a cluster can repeat a lost one."""
    client = _active_client() if most_at_once > 1 else None
    if client is None:
        work_through(min(pool.workers, most_at_once), next_job)
        return

    def remotely(task: Callable[[], Any]) -> Any:
        return client.submit(operator.call, task, pure=False).result()

    def sent(is_caller: bool) -> Job | None:
        job = next_job(is_caller)
        return (
            job if job is None or job.is_local else job._replace(task=partial(remotely, job.task))
        )

    work_through(min(2 * max(1, sum(client.nthreads().values())), most_at_once), sent)


def each_anywhere(pool: WorkerPool, jobs: Iterable[Job], count: int) -> None:
    waiting = iter(jobs)
    work_anywhere(pool, lambda _: next(waiting, None), count)


def _active_client() -> Any:
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None
