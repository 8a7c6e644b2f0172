"""Running the parts of a job on threads, with progress and an early stop."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from skerry.runtime.jobs import Job, work_through

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], object]

_ITEMS_WORTH_A_THREAD = 100_000
_thread = threading.local()


class AbandonedError(Exception):
    """Ends a task whose result nobody is waiting for any more."""


def stop_if_abandoned() -> None:
    """Let a long task on a worker thread end early after Ctrl-C or another task's error."""
    abandoned = getattr(_thread, "abandoned", None)
    if abandoned is not None and abandoned.is_set():
        raise AbandonedError


@dataclass(frozen=True)
class WorkerPool:
    """The threads that a job may use, and whom it tells of its progress."""

    workers: int = 1
    progress: Progress | None = None

    def report(self, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(done, total)

    def describe(self, status: str) -> None:
        """Give a progress bar that can show text, as the command line's can, a few words."""
        if show := getattr(self.progress, "show_status", None):
            show(status)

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
        items = list(items)
        if self.workers == 1 or len(items) == 1:
            return list(map(task, items))
        results: list[Any] = [None] * len(items)
        jobs = (Job(partial(task, x), partial(results.__setitem__, n)) for n, x in enumerate(items))
        work_through(min(self.workers, len(items)), lambda _: next(jobs, None))
        return results

    def reduce(
        self, task: Callable[[int], R], count: int, merge: Callable[[list[R]], R], at_once: int
    ) -> R:
        """Merge the results for 0, 1, 2 and so on in order, so many at once, and those likewise."""
        if count == 1:
            return merge(list(self.map(task, [0])))
        results: dict[tuple[int, int], R] = {}  # By level and number.
        merges = deque[Job]()
        started = iter(range(count))

        steps = StepCounter(self, count)

        def keep(level: int, number: int, result: R) -> None:
            if level == 0:
                steps.done += 1
            results[level, number] = result
            on_level = -(-count // at_once**level)
            first = number - number % at_once
            family = [(level, each) for each in range(first, min(first + at_once, on_level))]
            if on_level > 1 and all(each in results for each in family):
                parts = list(map(results.pop, family))
                merges.append(
                    Job(partial(merge, parts), partial(keep, level + 1, number // at_once))
                )

        def next_job(is_caller: bool) -> Job | None:
            if is_caller:
                steps.report()
            if merges:
                return merges.popleft()
            if (number := next(started, None)) is None:
                return None
            return Job(partial(task, number), partial(keep, 0, number))

        work_through(min(self.workers, count), next_job)
        steps.finish()
        return results.popitem()[1]


class StepCounter:
    """Counts steps that end on any thread, for the caller's thread to report.

    The reports are 1, 2, 3 and so on up to the total, whatever the order of the threads.
    """

    def __init__(self, pool: WorkerPool, total: int) -> None:
        self._pool = pool
        self._total = total
        self._reported = 0
        self.done = 0

    def report(self) -> None:
        while self._reported < self.done:
            self._reported += 1
            self._pool.report(self._reported, self._total)

    def finish(self) -> None:
        self.done = self._total
        self.report()


class PerThread(Generic[T]):
    """Gives each thread a value of its own, made on first use. `made` lists them all."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._local = threading.local()
        self.made: list[T] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return PerThread, (self._make,)  # Another process makes its own values.

    def get(self) -> T:
        if not hasattr(self._local, "value"):
            self._local.value = self._make()
            self.made.append(self._local.value)
        value: T = self._local.value
        return value


def spans(total: int, length: int) -> list[tuple[int, int]]:
    """Cut `range(total)` into (start, stop) pairs of at most this length."""
    return [(start, min(start + length, total)) for start in range(0, total, length)]


def workers_for(items: int, workers: int) -> int:
    """Return how many threads are worth starting for a simple pass over some items."""
    return max(1, min(workers, items // _ITEMS_WORTH_A_THREAD))


def in_shares(task: Callable[[slice], object], items: int, workers: int) -> None:
    """Run a simple pass over some items, with a share of them for each thread."""
    count = workers_for(items, workers)
    shares = (slice(items * n // count, items * (n + 1) // count) for n in range(count))
    WorkerPool(count).each(task, shares)
