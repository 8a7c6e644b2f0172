"""The search for the cheapest set: local search from above, and branch and bound from below."""

import heapq
import math
from contextlib import suppress
from itertools import count
from typing import cast

import numpy as np

from skerry.runtime.arrays import Array
from skerry.runtime.limits import OutOfTimeError
from skerry.steiner.construction import shortest_path_tree
from skerry.steiner.dominance import reduce_instance
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.incumbent import Incumbent, Result
from skerry.steiner.instance import Instance
from skerry.steiner.precision import in_units
from skerry.steiner.reductions import Rooted
from skerry.steiner.subproblems import (
    Context,
    FromRoot,
    OfPart,
    Subproblem,
    Unrooted,
    solve_by_subsets,
)

_FIRST_WORK_A_NODE = 10_000  # For the local search that comes before any bound.
_MOST_FIRST_WORK = SECOND / 4
_LOCAL_SHARE = 0.2  # Of all later work, for the local search.
_LEAST_RUN = SECOND / 50  # A shorter local search would spend its time setting up.

BYTES_A_NODE = 150
BYTES_AN_ARC = 50
"""About what a search holds, before any linear program."""


class Search:
    """One search. `cost` and `bound` say how far it has come, and `run` may be called again."""

    def __init__(self, instance: Instance, effort: Effort, memory: float) -> None:
        costs, self._unit, precision = in_units(instance.costs)
        prizes = -float(np.minimum(costs, 0).sum())
        instance, self._merged = reduce_instance(instance._replace(costs=costs))
        self._incumbent = Incumbent(instance, precision, prizes)
        self._context = Context(
            instance, self._incumbent, effort, memory, np.zeros(len(instance.needs))
        )
        self._original_ids = np.arange(len(instance.costs))
        self._ties = count(0, -1)
        self._floor = float(instance.costs[instance.required | (instance.costs < 0)].sum())
        self._waiting: list[tuple[float, int, Subproblem]] = []
        self._active: Subproblem | None = None
        self._first: Array | None = None
        self._has_begun = False
        self._local_work = 0.0
        self._earlier_work = effort.work  # Of other searches that share the effort.

    def _expand(self, nodes: Array) -> Array:
        inside = np.zeros(len(self._original_ids), bool)
        inside[nodes] = True
        return np.flatnonzero(inside[self._merged] & (self._merged >= 0))

    @property
    def cost(self) -> float:
        return self._incumbent.cost * self._unit

    @property
    def bound(self) -> float:
        return self._bound_in_units * self._unit

    @property
    def _bound_in_units(self) -> float:
        if not self._has_begun:
            return self._incumbent.rounded(self._floor)
        waiting = self._waiting[:1] if self._is_ordered else self._waiting
        bounds = [each.bound for *_, each in waiting] + (
            [self._active.bound] if self._active else []
        )
        return self._incumbent.rounded(min(bounds, default=math.inf))

    @property
    def _is_ordered(self) -> bool:
        return not self._waiting or self._waiting[0][0] > -math.inf

    @property
    def is_finished(self) -> bool:
        """Whether no subproblem is left. That is a proof, unless rounding could hide a gain."""
        return self._has_begun and self._next() is None

    @property
    def result(self) -> Result:
        nodes = self._incumbent.nodes
        proven = self._bound_in_units == self._incumbent.cost
        return Result(None if nodes is None else self._expand(nodes), self.bound, proven)

    def suggest(self, nodes: Array) -> None:
        """Take a set that was found in another way, in place of the first local search's."""
        self._local_work += _MOST_FIRST_WORK
        merged = self._merged[nodes]
        self._incumbent.offer(np.unique(merged[merged >= 0]))

    def construct(self, effort: Effort) -> Array:
        """Join the required nodes by shortest paths. With no sums, that gives a first set."""
        if self._first is None:
            instance = self._context.instance
            root = int(np.argmax(instance.required))
            lengths = np.maximum(instance.costs, 0)
            self._first = shortest_path_tree(
                instance.graph, lengths, root, instance.required, effort
            )
            self._incumbent.offer(self._first)
        return self._first

    def run(self, until_bounded: bool = False) -> Result:
        """Go on until the effort is spent, or with `until_bounded` until there is a first bound."""
        with suppress(OutOfTimeError):
            if not self._has_begun:
                self._begin()
            while subproblem := self._next():
                if until_bounded and subproblem.bound > self._floor:
                    break
                self._step(subproblem)
        return self.result

    def finish_by_subsets(self, most_work: float) -> None:
        """Solve what is left of a plain instance exactly, if it has few enough terminals."""
        left = [each for *_, each in self._waiting] + ([self._active] if self._active else [])
        if not self._has_begun or not all(isinstance(each, OfPart) for each in left):
            instance = self._context.instance
            root = int(np.argmax(instance.required))
            part = Rooted(
                instance, root, np.zeros(len(instance.graph.heads), bool), self._original_ids
            )
        elif left:
            part = cast(OfPart, left[0]).part  # All come from the one root's reduced part.
        else:
            return
        with suppress(OutOfTimeError):
            if solve_by_subsets(part, self._context, most_work):
                self._waiting.clear()
                self._active = None
                self._has_begun = True

    def _begin(self) -> None:
        instance = self._context.instance
        everything = np.ones(len(self._original_ids), bool)
        work = min(_FIRST_WORK_A_NODE * len(everything), _MOST_FIRST_WORK)
        multipliers = self._context.multipliers
        if instance.required.any():
            is_suggested = self._first is None and self._incumbent.nodes is not None
            first = self.construct(self._context.effort)
            roots = first[instance.required[first]]
            if len(roots) == np.count_nonzero(instance.required):
                if not is_suggested:
                    self._improve(first, 0 if instance.is_plain and len(roots) <= 2 else work)
                self._add(FromRoot(self._floor, roots[:1], everything, multipliers))
        else:
            is_suggested = self._incumbent.nodes is not None
            self._try_single_nodes()
            if not is_suggested and len(roots := self._roots()):
                self._improve(roots[:1], work)
            if len(roots := self._roots()):
                self._add(Unrooted(self._floor, roots, everything, multipliers))
        self._has_begun = True

    def _try_single_nodes(self) -> None:
        """Offer the cheapest node that meets all needs alone.

        A lone node is the only set that may need a leaf which is not useful.
        """
        instance = self._context.instance
        nodes = np.flatnonzero((instance.terms >= instance.needs).all(axis=1))
        if len(nodes):
            self._incumbent.offer(nodes[[np.argmin(instance.costs[nodes])]])

    def _roots(self) -> Array:
        """Return few nodes, cheapest first, of which any better set must hold one."""
        instance = self._context.instance
        choices = [instance.useful, *(instance.terms[:, instance.needs > 0].T > 0)]
        if self._incumbent.cutoff <= 0:
            choices.append(instance.costs < 0)
        roots = np.flatnonzero(min(choices, key=np.count_nonzero))
        return roots[np.argsort(instance.costs[roots], kind="stable")]

    def _improve(self, start: Array, work: float) -> None:
        context = self._context
        instance = self._context.instance
        began = self._context.effort.work
        prices = instance.prices(context.multipliers)
        context.improve(instance, self._original_ids, prices, start, work)
        self._local_work += context.effort.work - began

    def _add(self, subproblem: Subproblem) -> None:
        """Queue a subproblem.

        The lowest bound goes first, then the latest. Until a set is found, just the latest.
        """
        key = -math.inf if self._incumbent.nodes is None else subproblem.bound
        heapq.heappush(self._waiting, (key, next(self._ties), subproblem))

    def _next(self) -> Subproblem | None:
        """Return the subproblem to work on, or `None` if none can hold a better set."""
        if self._incumbent.nodes is not None and not self._is_ordered:
            self._waiting = sorted((each.bound, tie, each) for _, tie, each in self._waiting)
        while self._waiting and self._active is None:
            if (found := heapq.heappop(self._waiting)[2]).bound < self._incumbent.cutoff:
                self._active = found
        return self._active

    def _step(self, subproblem: Subproblem) -> None:
        for part in subproblem.step(self._context):
            self._add(part)
        self._active = None
        # The local search on the whole instance gets its share of the work, in ever longer runs.
        due = _LOCAL_SHARE * (self._context.effort.work - self._earlier_work) - self._local_work
        best = self._incumbent.nodes
        if self._waiting and best is not None and due > max(_LEAST_RUN, self._local_work / 4):
            self._improve(best, due)
