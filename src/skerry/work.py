"""Threads, progress and the memory limit: what every long job shares."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], object]

_thread = threading.local()


class AbandonedError(Exception):
    """Ends a task whose result nobody is waiting for any more."""


def stop_if_abandoned() -> None:
    """Let a long task on a worker thread end early after Ctrl-C or another task's error."""
    abandoned = getattr(_thread, "abandoned", None)
    if abandoned is not None and abandoned.is_set():
        raise AbandonedError


@dataclass(frozen=True)
class Crew:
    """The threads that a job may use, and whom it tells of its progress."""

    workers: int = 1
    progress: Progress | None = None

    def report(self, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(done, total)

    def map(self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield the task's result for each item, in order, with only a few held at a time."""
        items = list(items)
        alone = self.workers == 1 or len(items) == 1
        results = map(task, items) if alone else self._on_threads(task, items)
        for done, result in enumerate(results, 1):
            self.report(done, len(items))
            yield result

    def _on_threads(self, task: Callable[[T], R], items: list[T]) -> Iterator[R]:
        from concurrent.futures import ThreadPoolExecutor

        abandoned = threading.Event()
        pool = ThreadPoolExecutor(
            self.workers, "skerry", initializer=lambda: setattr(_thread, "abandoned", abandoned)
        )
        running: deque[Future[R]] = deque()
        try:
            for count, item in enumerate(items, 1):
                running.append(pool.submit(task, item))
                while len(running) > (2 * self.workers if count < len(items) else 0):
                    yield running[0].result()
                    running.popleft()
        finally:
            abandoned.set()
            pool.shutdown(wait=not running, cancel_futures=True)

    def each(self, task: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Return all the results of one short stage of a job, which reports no progress."""
        return list(Crew(self.workers).map(task, items))


def spans(total: int, length: int) -> list[tuple[int, int]]:
    """Cut `range(total)` into (start, stop) pairs of at most this length."""
    return [(start, min(start + length, total)) for start in range(0, total, length)]


def usable_cores() -> int:
    """Return the cores that this process may run on, within any cgroup quota."""
    affinity: Any = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    quotas = [-(-words[0] // words[1]) for words in _cgroup_numbers("", "cpu.max")]
    return max(1, min([cores, *quotas]))


def default_memory() -> int:
    """Return three quarters of what the machine, its cgroups and `ulimit -v` let us use."""
    caps = [words[0] for words in _cgroup_numbers("", "memory.max")]
    caps += [words[0] for words in _cgroup_numbers("memory", "memory.limit_in_bytes")]
    with suppress(AttributeError, ValueError, OSError):
        caps.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(ImportError, OSError):
        import resource

        for kind, field in ((resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5)):
            limit = resource.getrlimit(kind)[0]
            if limit != resource.RLIM_INFINITY:
                with open("/proc/self/statm") as file:
                    in_use = int(file.read().split()[field]) * resource.getpagesize()
                caps.append(max(limit - in_use, 0))
    return min(caps, default=8 << 30) * 3 // 4


def _cgroup_numbers(controller: str, setting: str, root: str = "/") -> Iterator[list[int]]:
    """Yield a setting's numbers from this process's cgroup and each of its ancestors."""
    with suppress(OSError), open(os.path.join(root, "proc/self/cgroup")) as memberships:
        for line in memberships:
            _, controllers, path = line.strip().split(":", 2)
            if controller not in controllers.split(","):
                continue
            names = path.split("/")
            for depth in range(len(names), 0, -1):
                place = os.path.join(root, "sys/fs/cgroup", controller, *names[:depth], setting)
                with suppress(OSError, ValueError), open(place) as file:  # "max" is no limit.
                    yield [int(word) for word in file.read().split()]
