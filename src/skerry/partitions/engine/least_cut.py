"""The least cut: searches under a rising cap from below, annealing from above."""

import math
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from skerry.partitions.engine.annealing import SECONDS_A_TRY, Annealer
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
_TRIES_A_PAIR = 12  # A run of annealing has so many for each pair of nodes.
_FEWEST_TRIES = 2e5
_MOST_TRIES = 1e8  # With no time limit.
_SHARE_FOR_A_RUN = 0.85  # Of the time left, at most.
_SHARE_AT_FIRST = 0.7  # Of a time limit: the most that annealing has before the search.
_FRUITLESS_AT_FIRST = 5
_MOST_NODES_IF_WIDE = 1000  # For a table, on a map too wide to search. It would show nothing.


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
        self._annealer = Annealer(problem)
        self._runs = 0
        self._fruitless_runs = 0
        self._annealed = 0.0
        self.seconds = 0.0
        self.labels: Array | None = None
        total = int(self._edges.weights.sum())
        self.cut = 1 + (total if problem.max_cut is None else min(total, problem.max_cut))
        self.bound = 0
        self._raise_bound(_least_by_pieces(problem, len(self._annealer.parts_by_piece)))

    @property
    def is_proven(self) -> bool:
        """Whether `labels` is optimal, or if there are none, whether there is no partition."""
        return self.bound >= self.cut

    def steps(self) -> Iterator[None]:
        """Work toward a proof, and pause after each part of the work. End at the deadline."""
        with suppress(OutOfTimeError):
            if self._budget.deadline < math.inf:
                self._anneal_first()
            yield
            if self.can_prove or len(self._problem.graph) <= _MOST_NODES_IF_WIDE:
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
            if self.seconds > _SECONDS_BEFORE_ANNEALING + self._patience * self._annealed:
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

    @property
    def _patience(self) -> float:
        """Annealing has one second in so many: fewer, the longer it has found nothing."""
        return 2 + self._fruitless_runs / 2

    def _anneal_first(self) -> None:
        """Runs end in different valleys, so several short ones do better than a long one."""
        spared = (1 - _SHARE_AT_FIRST) * self._budget.seconds_left
        self._anneal()
        while self._budget.seconds_left > spared and not self.is_proven:
            if self._fruitless_runs >= _FRUITLESS_AT_FIRST:
                return
            self._anneal()

    def _anneal(self) -> None:
        tries = _TRIES_A_PAIR * len(self._problem.graph) ** 2 * (1 + self._runs / 8)
        seconds = _SHARE_FOR_A_RUN * self._budget.seconds_left
        tries = max(min(tries, _MOST_TRIES) if seconds == math.inf else tries, _FEWEST_TRIES)
        before = self.cut
        for found in self._annealer.run(self._runs, tries, seconds, self._budget):
            self._offer(found.labels)
            self._report(0, 1)
            if self.is_proven:
                break
        self._runs += 1
        self._fruitless_runs = self._fruitless_runs + 1 if self.cut == before else 0
        self._annealed += tries * SECONDS_A_TRY
        self.seconds += tries * SECONDS_A_TRY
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


def _least_by_pieces(problem: PartitionProblem, pieces: int) -> int:
    """Return a bound from the lightest edges: each part more than the map's pieces cuts one."""
    return int(np.sort(problem.edges().weights)[: problem.parts - pieces].sum())
