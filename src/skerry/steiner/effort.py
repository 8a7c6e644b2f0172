"""How long a search may go on: by the clock, or by a count of work that repeats exactly."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from skerry.runtime.limits import OutOfTimeError
from skerry.runtime.threads import WorkerPool

SECOND = 1_000_000_000
"""Work is counted in rough nanoseconds. The search decides by that count, never by the clock."""

SLICE = SECOND // 50
"""The most work in one call of a kernel."""

GAP_KEPT = 0.75
"""A proof counts as near while twice the work leaves less than this share of the gap."""

ROUNDING_GAP = 1e-9
"""A gap under this share of the best comes from rounding, and more work seldom closes it."""

_FIRST_REVIEW = 30 * SECOND  # So a search gives up no sooner than a reserve's default limit.
_WORK_A_CALL = 30_000  # Python's own time around each call of a kernel.
_SECONDS_BETWEEN_REPORTS = 0.1
_STEPS_REPORTED = 1000


@dataclass(eq=False)
class Effort:
    """What one search may use, and the work that it has done."""

    deadline: float = math.inf  # A time of `time.monotonic`.
    pool: WorkerPool = field(default_factory=WorkerPool)  # It is told of the progress.
    seed: int = 0
    memory: float = math.inf  # The caller's limit in bytes, if there is one.
    may_give_up: bool = False  # Whether to stop once the gap no longer closes.

    def __post_init__(self) -> None:
        self.work = 0.0
        self.most_work = math.inf
        self.has_given_up = False
        self._standing: Callable[[], tuple[float, float]] | None = None
        self._next_review = _FIRST_REVIEW if self.may_give_up else math.inf
        self._reviewed_gap = math.inf
        self._began = self._reported = time.monotonic()

    def watch(self, standing: Callable[[], tuple[float, float]]) -> None:
        """Follow a search through a function that returns its best value and its bound."""
        self._standing = standing

    @property
    def status(self) -> str:
        if self._standing is None:
            return ""
        best, bound = self._standing()
        found = f"best {best:,.8g}" if math.isfinite(best) else "nothing found yet"
        return f"{found}, bound {bound:,.8g}"

    def stop(self) -> None:
        """End the search at its next check. Any thread may call this."""
        self.deadline = min(self.deadline, time.monotonic())

    def spend(self, work: float) -> None:
        self.work = self.work + work + _WORK_A_CALL
        if self.work > self._next_review:
            self._review()
        self.check_time()
        if self.work > self.most_work:
            raise OutOfTimeError

    def _review(self) -> None:
        self._next_review = 2 * self.work
        if self._standing is not None:
            best, bound = self._standing()
            gap = abs(best - bound)
            if gap >= GAP_KEPT * self._reviewed_gap:
                self.has_given_up = True
                self.stop()
            self._reviewed_gap = gap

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
        self.pool.describe(self.status)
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
            return replace(self)
        return replace(self, deadline=self.deadline - (1 - share) * max(self.seconds_left, 0))

    def finish(self) -> None:
        self.pool.report(_STEPS_REPORTED, _STEPS_REPORTED)

    @property
    def work_left(self) -> float:
        return min(self.most_work - self.work, SECOND * self.seconds_left)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()
