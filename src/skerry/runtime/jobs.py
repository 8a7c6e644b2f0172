"""Threads that each fetch their next job themselves, where one job may lead to more.

The caller's thread works too, and none waits to be handed a job, so jobs may be short.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple


class Job(NamedTuple):
    """Tasks run side by side. `keep` takes a task's result, and only one runs at a time."""

    task: Callable[[], Any]
    keep: Callable[[Any], object]


JobSource = Callable[[bool], Job | None]
"""Returns a job that is ready, if any is. It is told whether the caller's own thread is asking.

It never runs beside itself or a `keep`.
"""


class _Work:
    def __init__(self, next_job: JobSource) -> None:
        self._next_job = next_job
        self._changed = threading.Condition()
        self._running = 0
        self._is_over = False
        self.error: BaseException | None = None

    def _take(self, is_caller: bool) -> Job | None:
        while not self._is_over:
            if job := self._next_job(is_caller):
                self._running += 1
                return job
            if is_caller and not self._running:
                break
            self._changed.wait()
        return None

    def run(self, is_caller: bool) -> None:
        try:
            with self._changed:
                job = self._take(is_caller)
            while job:
                result = job.task()
                with self._changed:
                    if not self._is_over:
                        job.keep(result)
                    self._running -= 1
                    self._changed.notify_all()
                    job = self._take(is_caller)
        except BaseException as error:
            self.error = self.error or error
        with self._changed:
            self._is_over = True
            self._changed.notify_all()


def work_through(workers: int, next_job: JobSource) -> None:
    """Work until no job is ready or running. After an error, running jobs end unseen."""
    work = _Work(next_job)
    for _ in range(workers - 1):
        threading.Thread(target=work.run, args=(False,), name="skerry").start()
    work.run(is_caller=True)
    if work.error:
        raise work.error
