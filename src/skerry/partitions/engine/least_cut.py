"""The least cut: searches under a rising cap from below, annealing from above."""

import math
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial

from skerry.partitions.engine import annealing
from skerry.partitions.engine.boundary_table import bound_for, good_prices, least_cut_bound
from skerry.partitions.engine.problem import PartitionProblem, cuts_of
from skerry.partitions.engine.search import SECONDS_A_STEP, Search, Space, layout_of, space_of
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget, OutOfTimeError
from skerry.runtime.threads import WorkerPool, spans

TABLE_ENTRIES = (2.5e7, 2.5e8)
"""The sizes of the first table, and of the one that follows if the search is slow."""

_PREFIXES = 2048  # The search is split into at least so many starts, for the threads.
_PREFIXES_A_TASK = 16
_SECONDS_BEFORE_A_LARGER_TABLE = 1.0
_SECONDS_BEFORE_ANNEALING = 0.2  # Easy maps are proven sooner than this.
_TRIES_A_NODE = 4000  # In the first runs of annealing.
_RUNS_AT_A_TIME = 4


class LeastCut:
    """One search on a problem whose nodes are in a narrow order.

    `labels` has the best partition so far, and `bound` is a lower bound on the cut. `seconds` is
    counted from the work, so that only a deadline makes a result depend on the clock.
    """

    def __init__(self, problem: PartitionProblem, budget: Budget) -> None:
        self._problem = problem
        self._budget = budget
        self._pool = WorkerPool(budget.pool.workers)
        self._edges = problem.edges()
        self._layout = layout_of(problem)
        self.can_prove = self._layout is not None
        self._annealer = annealing.Annealer(problem)
        self._runs = 0
        self._annealed = 0.0
        self.seconds = 0.0
        self.labels: Array | None = None
        total = int(self._edges.weights.sum())
        self.cut = 1 + (total if problem.max_cut is None else min(total, problem.max_cut))
        self.bound = 0

    @property
    def is_proven(self) -> bool:
        """Whether `labels` is optimal, or if there are none, whether there is no partition."""
        return self.bound >= self.cut

    def steps(self) -> Iterator[None]:
        """Work toward a proof, and pause after each part of the work. End at the deadline."""
        with suppress(OutOfTimeError):
            if self._budget.deadline < math.inf:
                self._anneal()
            yield
            yield from self._rounds()
            while not self.is_proven:  # The map is too wide to search.
                self._anneal()
                yield

    def _rounds(self) -> Iterator[None]:
        """Search under ever higher caps. A cap rises by more while that adds little work."""
        prices = good_prices(self._problem, self._budget)
        sizes = list(TABLE_ENTRIES)
        bound = None
        rise = least_rise = max(1, int(self._edges.weights.sum()) // max(2 * len(self._edges.a), 1))
        last_steps = 0
        while not self.is_proven:
            is_slow = last_steps * SECONDS_A_STEP > _SECONDS_BEFORE_A_LARGER_TABLE / 4
            if bound is None or (sizes and is_slow):
                bound = bound_for(self._problem, prices, sizes.pop(0), self._budget)
                self._raise_bound(least_cut_bound(bound, self._problem.parts))
            if self._layout is None or self.is_proven:
                return
            cap = min(self.bound + rise - 1, self.cut - 1)
            steps = yield from self._round(space_of(self._problem, self._layout, bound), cap)
            rise = 2 * rise if steps < 2 * last_steps else max(least_rise, rise // 2)
            last_steps = steps

    def _round(self, space: Space, cap: int) -> Generator[None, None, int]:
        """Find the best partition within a cap, or show that there is none. Return the steps."""
        top = Search(space, cap, self._budget)
        prefixes = top.split(_PREFIXES)
        tasks = [prefixes[start:stop] for start, stop in spans(len(prefixes), _PREFIXES_A_TASK)]
        least_over = top.least_over
        steps = top.steps
        for done, (search, labels) in enumerate(
            self._pool.map(partial(self._best_from, space, cap), tasks), 1
        ):
            if labels is not None:
                self._offer(labels)
            least_over = min(least_over, search.least_over)
            steps += search.steps
            self.seconds += search.steps * SECONDS_A_STEP
            self._report(done, len(tasks))
            if self.seconds > _SECONDS_BEFORE_ANNEALING + 4 * self._annealed:
                self._anneal()
            yield
        self._raise_bound(max(cap + 1, least_over))
        return steps

    def _best_from(self, space: Space, cap: int, prefixes: Array) -> tuple[Search, Array | None]:
        search = Search(space, cap, self._budget)
        best = None
        for found in search.batches(prefixes, search.node_count, most=1):
            if len(found.labels):
                best = found.labels[0]
                search.cap = int(cuts_of(self._edges, found.labels)[0]) - 1
        return search, best

    def _anneal(self) -> None:
        """Do a few more runs. They grow longer, since a hard map needs slow cooling."""
        tries = int(_TRIES_A_NODE * len(self._problem.graph) * (1 + self._runs / 16))
        if self._budget.deadline < math.inf:
            affordable = self._budget.seconds_left / (2 * _RUNS_AT_A_TIME) / annealing.SECONDS_A_TRY
            tries = int(min(tries, max(affordable, tries / 100)))
        first_seed = (self._budget.seed << 32) + self._runs
        seeds = range(first_seed, first_seed + _RUNS_AT_A_TIME)
        self._runs += _RUNS_AT_A_TIME
        for found in self._pool.map(
            lambda seed: self._annealer.run(seed, tries, self._budget), seeds
        ):
            if found:
                self._offer(found[1])
        seconds = _RUNS_AT_A_TIME * tries * annealing.SECONDS_A_TRY
        self._annealed += seconds
        self.seconds += seconds
        self._report(0, 1)
        self._budget.check_time()

    def _offer(self, labels: Array) -> None:
        if (cut := int(cuts_of(self._edges, labels[None])[0])) < self.cut:
            self.labels = labels
            self.cut = cut

    def _raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, self.cut if bound >= self.cut else math.ceil(bound))

    def _report(self, done: int, total: int) -> None:
        if self.labels is not None and self._problem.weights is None:
            self._budget.pool.describe(f"best {self.cut}, bound {self.bound}")
        self._budget.pool.report(done, total)
