"""How long a search may go on: by the clock, or by a count of work that repeats exactly."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from skerry.runtime.limits import OutOfTimeError
from skerry.runtime.threads import WorkerPool

SECOND = 1_000_000_000
"""Work is counted in rough nanoseconds. The search decides by that count, never by the clock."""

SLICE = SECOND // 50
"""The most work in one call of a kernel."""

_WORK_A_CALL = 30_000
_SECONDS_BETWEEN_REPORTS = 0.1
_STEPS_REPORTED = 1000


class Effort:
    """`deadline` is a time of `time.monotonic`. Progress goes to the pool, with the `status`."""

    def __init__(self, deadline: float = math.inf, pool: WorkerPool | None = None) -> None:
        self.work = 0.0
        self.most_work = math.inf
        self.deadline = deadline
        self.status: Callable[[], str] = str
        self.pool = pool or WorkerPool()
        self._began = self._reported = time.monotonic()

    def spend(self, work: float) -> None:
        self.work = self.work + work + _WORK_A_CALL
        self.check_time()
        if self.work > self.most_work:
            raise OutOfTimeError

    def check_time(self) -> None:
        now = time.monotonic()
        if self.pool.progress and now > self._reported + _SECONDS_BETWEEN_REPORTS:
            self._report(now)
        if now >= self.deadline:
            raise OutOfTimeError

    def _report(self, now: float) -> None:
        self._reported = now
        share = self.work / self.most_work
        if self.deadline < math.inf:
            share = (now - self._began) / max(self.deadline - self._began, 1e-9)
        self.pool.describe(self.status())
        self.pool.report(int(min(share, 1) * _STEPS_REPORTED), _STEPS_REPORTED)

    @contextmanager
    def at_most(self, work: float) -> Iterator[None]:
        """Allow only so much more work inside the block."""
        before = self.most_work
        self.most_work = min(before, self.work + work)
        try:
            yield
        finally:
            self.most_work = before

    def share(self, share: float) -> "Effort":
        """Return a new effort that has a share of the time left."""
        if self.deadline == math.inf:
            return Effort(pool=self.pool)
        return Effort(self.deadline - (1 - share) * max(self.seconds_left, 0), self.pool)

    def finish(self) -> None:
        self.pool.report(_STEPS_REPORTED, _STEPS_REPORTED)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()
