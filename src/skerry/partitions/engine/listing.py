"""Listing the partitions within a cap on the cut, by search."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import chain

import numpy as np

from skerry.partitions.engine.boundary_table import bound_for, good_prices
from skerry.partitions.engine.least_cut import TABLE_ENTRIES
from skerry.partitions.engine.problem import PartitionProblem
from skerry.partitions.engine.search import Extensions, Layout, Search, space_of
from skerry.partitions.engine.thinning import SearchSampler
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget
from skerry.runtime.threads import spans

_PREFIXES = 4096
_PREFIXES_A_TASK = 8
_TRIAL_STATES = 2000
_SECONDS_FOR_A_LARGER_TABLE = 20
_BATCHES_AHEAD = 8
_MOST_BYTES_KEPT = 200e6


class Listing:
    """`seconds` is about what a pass takes on one core.

    A short list is kept after its first pass.
    """

    def __init__(self, problem: PartitionProblem, layout: Layout, budget: Budget) -> None:
        edges = problem.edges()
        total = int(edges.weights.sum())
        self.cap = total if problem.max_cut is None else min(problem.max_cut, total)
        self.mean_weight = max(total, 1) / max(len(edges.a), 1)
        self._kept: list[Array] | None = None
        prices = good_prices(problem, budget)
        for entries in TABLE_ENTRIES:
            self.space = space_of(problem, layout, bound_for(problem, prices, entries, budget))
            sampler = SearchSampler(self.space, self.cap, 0.5 / self.mean_weight)
            _, seconds = sampler.run_with_size(_TRIAL_STATES, np.random.default_rng(0), budget)
            self.seconds = float(min(seconds, Fraction(10**100)))
            if not 1 < self.seconds / _SECONDS_FOR_A_LARGER_TABLE < 1000:
                break

    def batches(self, budget: Budget) -> Iterator[Array]:
        """Yield the labels of all partitions, in an order that does not depend on the threads."""
        if self._kept is not None:
            yield from self._kept
            return
        kept = []
        size = 0
        for labels in self._search_batches(budget):
            size += labels.nbytes
            if size <= min(_MOST_BYTES_KEPT, budget.memory / 4):
                kept.append(labels)
            yield labels
        if size == sum(labels.nbytes for labels in kept):
            self._kept = kept
            self.seconds = 0

    def _search_batches(self, budget: Budget) -> Iterator[Array]:
        prefixes = Search(self.space, self.cap, budget).split(_PREFIXES)
        tasks = [prefixes[start:stop] for start, stop in spans(len(prefixes), _PREFIXES_A_TASK)]
        for batches in budget.pool.map(partial(self._begun, budget), tasks):
            yield from (found.labels for found in batches if len(found.labels))

    def _begun(self, budget: Budget, prefixes: Array) -> Iterator[Extensions]:
        """Search until a few batches are full. The reader does the rest, so memory stays small."""
        search = Search(self.space, self.cap, budget)
        batches = search.batches(prefixes, search.node_count)
        ahead = []
        for found in batches:
            if len(found.labels):
                ahead.append(Extensions(*(column.copy() for column in found)))
            if len(ahead) == _BATCHES_AHEAD:
                break
        return chain(ahead, batches)
