"""The parts into which branch and bound divides the sets, from the widest to the narrowest."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.construction import shortest_path_tree
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.flow_bound import ROUNDS_WITHOUT_GAIN, FlowBound, can_bound
from skerry.steiner.incumbent import Incumbent
from skerry.steiner.instance import Instance
from skerry.steiner.lagrangian import PricedBound, best_priced_bound
from skerry.steiner.local_search import LocalSearch
from skerry.steiner.reductions import Rooted, by_reduced_costs, within_reach
from skerry.steiner.relaxation import Relaxation
from skerry.steiner.subsets import cheapest_tree, problem_for

_FIRST_STEPS = 30  # Subgradient steps, when the sums have no prices yet.
_LATER_STEPS = 8  # And when they have.
_FRACTIONAL = 1e-5
# In a linear program.
_MOST_ARCS = 400_000  # Larger parts get no linear program.
_BYTES_AN_ARC = 3000
_FEW_TERMINALS = 5
_MOST_TERMINALS = 32  # With costs on nodes, more are seldom solved by subsets.
_ARCS_OF_A_QUICK_PROGRAM = 4000
_MOST_ROOTS = 6
_SHRUNK = 0.5  # Flows start again on a part with under this share of the nodes.
_NEAR = 0.05  # Of the gap.
_WORK_NEAR_THE_BOUND = SECOND / 8
_WORK_FOR_SUBSETS = SECOND / 4


@dataclass
class Context:
    """What all subproblems share."""

    instance: Instance
    incumbent: Incumbent
    effort: Effort
    memory: float
    multipliers: Array  # The first good ones, which guide the local search.
    local_searches: int = 0

    def learn(self, multipliers: Array) -> None:
        if not self.multipliers.any():
            self.multipliers = multipliers

    def improve(
        self, instance: Instance, original_ids: Array, prices: Array, start: Array, work: float
    ) -> None:
        """Run the local search on a part of the instance, and offer what it finds."""
        self.local_searches += 1
        search = LocalSearch(instance, prices, (self.effort.seed << 32) + self.local_searches)
        try:
            search.anneal(start, work, self.effort)
        finally:
            if search.has_found:
                self.incumbent.offer(original_ids[search.best])


@dataclass
class Subproblem(ABC):
    """Some of the sets. None that beats the incumbent costs less than `bound`."""

    bound: float

    def raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, bound)

    @abstractmethod
    def step(self, context: Context) -> Sequence["Subproblem"]:
        """Do some work, and return the subproblems that take this one's place."""


@dataclass
class Unrooted(Subproblem):
    """The sets that hold one of the `roots`, and only `allowed` nodes."""

    roots: Array
    allowed: Array
    multipliers: Array
    batch: int = 1

    def step(self, context: Context) -> Sequence[Subproblem]:
        """Split off the most promising roots. Each part excludes the roots before its own."""
        if context.incumbent.nodes is not None:  # Dual ascent does best from a root in a good set.
            self.roots = self.roots[
                np.argsort(~np.isin(self.roots, context.incumbent.nodes), kind="stable")
            ]
        original_ids = np.flatnonzero(self.allowed)
        incumbent = context.incumbent
        began = context.effort.work
        instance = context.instance.among(original_ids)[0]
        closed = np.zeros(len(instance.graph.heads), bool)
        steps = _FIRST_STEPS if self.batch == 1 else _LATER_STEPS
        priced = best_priced_bound(
            instance, np.searchsorted(original_ids, self.roots), closed, self.multipliers, steps,
            incumbent.cutoff, context.effort, self.raise_bound,
        )  # fmt: skip
        context.improve(
            instance, original_ids, priced.prices, priced.tree, (context.effort.work - began) / 4
        )
        context.learn(priced.multipliers)
        order = np.lexsort(
            (priced.prices[np.searchsorted(original_ids, self.roots)], priced.by_root)
        )
        order = order[priced.by_root[order] < incumbent.cutoff]
        roots = self.roots[order]
        bounds = np.maximum(priced.by_root[order], self.bound)
        allowed = self.allowed.copy()
        allowed[self.roots] = False
        allowed[roots] = True
        parts: list[Subproblem] = [
            FromRoot(bound, roots[: index + 1], allowed, priced.multipliers)
            for index, bound in enumerate(bounds[: self.batch].tolist())
        ]
        if len(roots) > self.batch:
            rest = allowed.copy()
            rest[roots[: self.batch]] = False
            later = roots[self.batch :], rest, priced.multipliers, 2 * self.batch
            parts.append(Unrooted(float(bounds[self.batch]), *later))
        return parts


@dataclass
class FromRoot(Subproblem):
    """The sets of `allowed` nodes that hold the last of the `roots`, and none of the others."""

    roots: Array
    allowed: Array
    multipliers: Array

    def step(self, context: Context) -> Sequence[Subproblem]:
        instance = context.instance
        root = int(self.roots[-1])
        allowed = self.allowed.copy()
        allowed[self.roots[:-1]] = False
        original_ids = np.arange(len(allowed))
        instance = instance._replace(required=instance.required | (original_ids == root))
        whole = Rooted(instance, root, ~allowed[instance.graph.heads], original_ids)
        context.effort.spend(10 * len(whole.closed))
        part = within_reach(whole, context.incumbent.cutoff, context.effort)
        return [] if part is None else [Shrinking(self.bound, part, self.multipliers)]


@dataclass
class OfPart(Subproblem):
    """Some of the trees of a rooted part."""

    part: Rooted


@dataclass
class Shrinking(OfPart):
    """A rooted part, which dual ascent and local search make smaller for as long as they can."""

    multipliers: Array
    other_roots: int = 0  # How many have been tried.
    has_had_flows: bool = False  # Whether they gained all that they could on a part like this.

    def step(self, context: Context) -> Sequence[Subproblem]:
        incumbent = context.incumbent
        began = context.effort.work
        instance, root, closed, original_ids = self.part
        steps = _LATER_STEPS if self.multipliers.any() else _FIRST_STEPS
        priced = best_priced_bound(
            instance, np.array([root]), closed, self.multipliers, steps, incumbent.cutoff,
            context.effort, self.raise_bound,
        )  # fmt: skip
        context.learn(priced.multipliers)
        if self.bound < incumbent.cutoff:
            work = (context.effort.work - began) / 2
            context.improve(instance, original_ids, priced.prices, priced.tree, work)
            if self.other_roots:
                self._improve_near(priced, context, _WORK_NEAR_THE_BOUND)
        if self.bound >= incumbent.cutoff:
            return []
        gap = incumbent.cutoff - priced.bound
        dual = priced.dual
        part = by_reduced_costs(self.part, dual.reduced, dual.prizes, gap, context.effort)
        if part is None:
            return []
        self.part = part
        self.multipliers = priced.multipliers
        if np.count_nonzero(~part.closed) < 0.8 * np.count_nonzero(~closed):
            return [self]
        has_few_terminals = np.count_nonzero(part.instance.required) <= _FEW_TERMINALS
        if solve_by_subsets(part, context, np.inf if has_few_terminals else _WORK_FOR_SUBSETS):
            return []
        is_large = np.count_nonzero(~part.closed) > _ARCS_OF_A_QUICK_PROGRAM
        if is_large and self._suits_flows(context.memory):
            return [Flowing(self.bound, part)]
        if is_large and not len(self.multipliers) and self.other_roots < _MOST_ROOTS:
            self.other_roots += 1
            roots = np.flatnonzero(part.instance.required)
            generator = np.random.default_rng((context.effort.seed << 8) + self.other_roots)
            self.part = part.rooted_at(int(generator.choice(roots)))
            return [self]
        return [Relaxed(self.bound, part, self.multipliers)]

    def _suits_flows(self, memory: float) -> bool:
        instance = self.part.instance
        is_possible = instance.is_plain and can_bound(instance.graph, instance.required, memory)
        return is_possible and not self.has_had_flows

    def _improve_near(self, priced: PricedBound, context: Context, work: float) -> None:
        """Search among the nodes of the sets that could cost little more than the bound."""
        instance, _, _, original_ids = self.part
        gap = context.incumbent.cutoff - priced.bound
        dual = priced.dual
        near = by_reduced_costs(self.part, dual.reduced, dual.prizes, _NEAR * gap, context.effort)
        if near is not None and 0 < gap < math.inf:
            nodes = np.union1d(np.searchsorted(original_ids, near.original_ids), priced.tree)
            start = np.searchsorted(nodes, priced.tree)
            smaller = instance.among(nodes)[0]
            context.improve(smaller, original_ids[nodes], priced.prices[nodes], start, work)


@dataclass
class Flowing(OfPart):
    """A plain part, whose bound flows raise until it can be made much smaller."""

    flows: FlowBound | None = None

    def step(self, context: Context) -> Sequence[Subproblem]:
        instance, root, closed, original_ids = self.part
        effort = context.effort
        began = effort.work
        paid = math.fsum(instance.costs[instance.required])
        costs = np.where(instance.required, 0, instance.costs)
        if self.flows is None:
            arc_costs = costs[instance.graph.heads]
            self.flows = FlowBound(
                instance.graph, arc_costs, instance.required, root, context.memory, effort
            )
        found = self.flows.improve()
        no_sums = np.zeros(0)
        if found is None:
            return [Shrinking(self.bound, self.part, no_sums, has_had_flows=True)]
        self.raise_bound(paid + found.value)
        taken = np.minimum(np.bincount(instance.graph.heads, self.flows.taken, len(costs)), 1)
        lengths = costs * (1.001 - taken)
        tree = shortest_path_tree(instance.graph, lengths, root, instance.required, effort)
        context.improve(instance, original_ids, costs, tree, (effort.work - began) / 3)
        cutoff = context.incumbent.cutoff - paid
        if found.value >= cutoff:
            return []
        reduced = np.where(closed, np.inf, found.reduced)
        no_prizes = np.zeros(len(costs))
        part = by_reduced_costs(self.part, reduced, no_prizes, cutoff - found.value, effort)
        if part is None:
            return []
        has_shrunk = len(part.original_ids) < _SHRUNK * len(original_ids)
        if has_shrunk or self.flows.has_slowed(cutoff, ROUNDS_WITHOUT_GAIN):
            return [Shrinking(self.bound, part, no_sums, has_had_flows=not has_shrunk)]
        return [self]


def solve_by_subsets(part: Rooted, context: Context, most_work: float) -> bool:
    """Offer a plain part's best tree, if the work and the memory allow. Return whether they do."""
    instance, root, closed, original_ids = part
    terminals = np.flatnonzero(instance.required)
    if not instance.is_plain or len(terminals) > _MOST_TERMINALS:
        return False
    effort = context.effort
    began = effort.work
    most_work_before = effort.most_work
    effort.most_work = np.inf  # A proof is worth the wait.
    try:
        cutoff = context.incumbent.cutoff - math.fsum(instance.costs[terminals])
        instance = instance._replace(costs=np.where(instance.required, 0, instance.costs))
        if (problem := problem_for(instance, root, closed, cutoff, effort)) is None:
            return True
        outcome = cheapest_tree(problem, most_work, context.memory / 2, effort)
    finally:
        effort.most_work = most_work_before + effort.work - began
    if outcome.nodes is not None:
        context.incumbent.offer(original_ids[outcome.nodes])
    return outcome.is_finished


@dataclass
class Relaxed(OfPart):
    """A rooted part that is ready for a linear program."""

    multipliers: Array

    def step(self, context: Context) -> Sequence[Subproblem]:
        instance, root, closed, _ = self.part
        arcs = np.count_nonzero(~closed)
        context.effort.spend(SECOND / 1000 + 2000 * arcs)
        if arcs > _MOST_ARCS or arcs * _BYTES_AN_ARC > context.memory / 2:
            return [self]  # Only the local search goes on.
        relaxation = Relaxation(instance, root, closed)
        relaxation.add_first_cuts(instance.prices(self.multipliers), context.effort)
        lower = np.zeros(relaxation.column_count, bool)
        upper = np.ones(relaxation.column_count, bool)
        lower[: len(instance.required)] = instance.required
        return [Branch(self.bound, self.part, relaxation, lower, upper)]


@dataclass
class Branch(OfPart):
    """The trees of a rooted part in which some columns of its relaxation are fixed."""

    relaxation: Relaxation
    lower: Array
    upper: Array
    depth: int = 0
    last_value: float = -np.inf
    stalls: int = 0

    def step(self, context: Context) -> Sequence[Subproblem]:
        began = context.effort.work
        incumbent = context.incumbent
        while context.effort.work - began < SECOND / 4:
            bound, values, reduced = self.relaxation.program.solve(
                self.lower, self.upper, context.effort
            )
            self.raise_bound(bound)
            if self.bound >= incumbent.cutoff:
                return []
            gap = incumbent.cutoff - bound
            is_free = self.upper & ~self.lower
            self.lower = self.lower | (is_free & (-reduced >= gap))
            self.upper = self.upper & ~(is_free & (reduced >= gap))
            if values is None:
                continue
            gain = bound - self.last_value
            self.last_value = bound
            is_slow = gain <= 0.01 * min(gap, abs(bound)) * (1 if self.depth else 0.1)
            self.stalls = self.stalls + 1 if is_slow else 0
            is_stalled = self.stalls >= (2 if self.depth else 10) and self._fractional(values).any()
            if is_stalled or not self.relaxation.add_cuts(values, context.effort):
                self._round(context, values, (context.effort.work - began) / 10)
                if not self._cut_off(context, values):
                    return self._split(context, values)
        if values is not None:
            self._round(context, values, (context.effort.work - began) / 10)
        return [self]

    def _cut_off(self, context: Context, values: Array) -> bool:
        """Try the set that a whole solution takes, and then rule it out. Return whether it was."""
        if (nodes := self.relaxation.nodes_if_whole(values)) is None:
            return False
        context.incumbent.offer(self.part.original_ids[nodes])
        return self.relaxation.cut_off(nodes)

    def _fractional(self, values: Array) -> Array:
        taken = values[: len(self.part.original_ids)]
        is_fractional: Array = np.minimum(taken, 1 - taken) > _FRACTIONAL
        return is_fractional

    def _round(self, context: Context, values: Array, work: float) -> None:
        """Join the nodes that are mostly taken, by paths that follow the solution."""
        instance, root, _, original_ids = self.part
        taken = values[: len(original_ids)]
        lengths = np.maximum(instance.costs, 1e-9) * (1 - taken)
        tree = shortest_path_tree(
            instance.graph, lengths, root, instance.useful & (taken > 0.5), context.effort
        )
        context.incumbent.offer(original_ids[taken > 0.5])
        context.improve(instance, original_ids, instance.costs * (1 - taken / 2), tree, work)

    def _split(self, context: Context, values: Array) -> Sequence[Subproblem]:
        instance = self.part.instance
        count = len(self.part.original_ids)
        is_free = (self.upper & ~self.lower)[:count]
        taken = values[:count]
        if not is_free.any():
            context.incumbent.offer(self.part.original_ids[self.lower[:count]])
            return []
        weights = np.abs(instance.costs) + np.abs(instance.costs).mean() + 1e-300
        scores = (np.minimum(taken, 1 - taken) + _FRACTIONAL * taken) * weights
        node = int(np.argmax(np.where(is_free, scores, -1)))
        lower = self.lower.copy()
        upper = self.upper.copy()
        lower[node] = True
        upper[node] = False
        child = replace(self, depth=self.depth + 1, last_value=-np.inf, stalls=0)
        return [replace(child, upper=upper), replace(child, lower=lower)]
