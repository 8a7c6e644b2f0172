"""Prices for a reserve in one piece, by subgradient ascent over quick prize-collecting trees.

A feature that lies far out must pay for the way there, so its price is above the linear program's.
An exact tree takes seconds, and the prices need hundreds. These are only near the best, so they
prove nothing, but the exact search then needs to run only once, at the prices that they find.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.graph.links import kruskal, links_between
from skerry.graph.union_find import singletons
from skerry.reserves.engine.problem import Problem
from skerry.reserves.engine.relaxation import Prices
from skerry.runtime.arrays import Array, Bools, Floats, Int64s
from skerry.runtime.kernels import entry
from skerry.steiner.effort import Effort
from skerry.steiner.graph import Graph

# On Washington, steps from a third to five times these all come within 0.2% of one another.
_FIRST_STEP = 0.01  # In usual costs, for a usual amount.
_GAIN = 0.6  # A step, as a share of how far a price has come.
_MEMORY = 0.7  # The share of the last direction in the next.
_WORK_A_UNIT = 800
_RAREST = 30.0  # A dive begins with the features that so few units hold.
_COMMON = 0.5  # It ends with those that this share of all units hold.
_STEPS_A_STAGE = 80


class _Forest(NamedTuple):
    distances: Annotated[Floats, "units"]
    parents: Annotated[Int64s, "units"]  # A source is its own.
    sources: Annotated[Int64s, "units"]
    order: Annotated[Int64s, "units"]


@entry("forest", "heap")
def _grow(graph: Graph, lengths: Floats, sources: Int64s, forest: _Forest, heap: Heap) -> int:
    """Run Dijkstra's search with lengths on the units, and return how many it reached.

    A unit is first met from its nearest neighbour, so it is queued only once.
    """
    forest.distances[:] = np.inf
    size = count = 0
    for unit in sources:
        forest.distances[unit] = 0
        forest.parents[unit] = forest.sources[unit] = unit
        push(heap, size, 0.0, unit)
        size += 1
    while size:
        unit = heap.items[0]
        drop_least(heap, size)
        size -= 1
        forest.order[count] = unit
        count += 1
        for other in graph.heads[graph.starts[unit] : graph.starts[unit + 1]]:
            if forest.distances[other] == np.inf and lengths[other] < np.inf:
                forest.distances[other] = forest.distances[unit] + lengths[other]
                forest.parents[other] = unit
                forest.sources[other] = forest.sources[unit]
                push(heap, size, forest.distances[other], other)
                size += 1
    return count


@entry("chosen")
def _lay_paths(
    parents: Annotated[Int64s, "units"], ends: Int64s, chosen: Annotated[Bools, "units"]
) -> None:
    for end in ends:
        unit = end
        while not chosen[unit]:
            chosen[unit] = True
            unit = parents[unit]


@entry("totals", "chosen")
def _prune(
    forest: _Forest,
    count: int,
    totals: Annotated[Floats, "units"],
    chosen: Annotated[Bools, "units"],
) -> None:
    """Keep the branches of a tree whose prices add up to under 0."""
    for index in range(count - 1, 0, -1):
        unit = forest.order[index]
        totals[forest.parents[unit]] += min(totals[unit], 0.0)
    chosen[:] = False
    chosen[forest.order[0]] = True
    for unit in forest.order[1:count]:
        chosen[unit] = chosen[forest.parents[unit]] and totals[unit] < 0


class QuickTrees:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        count = len(problem.costs)
        self._forest = _Forest(np.empty(count), *np.zeros((3, count), np.int64))
        self._heap = empty_heap(count)

    def cheapest(self, prices: Array) -> Array:
        """Span the pieces that are worth having, as Mehlhorn does, and prune. Do so twice."""
        problem = self._problem
        prices = np.where(problem.locked_in, -np.inf, prices)
        lengths = np.where(problem.allowed, prices.clip(0), np.inf)
        wanted = problem.allowed & (prices < 0)
        chosen = np.zeros_like(wanted)
        if not wanted.any():
            return chosen
        pieces, _ = problem.graph.components(wanted)
        root = np.argmax(
            pieces == 1 + np.argmin(np.bincount(pieces, np.where(wanted, prices, 0))[1:])
        )
        for _ in range(2):
            spanned = self._span(wanted, lengths)
            reached = _grow(
                problem.graph,
                np.where(spanned, 1e-6 * lengths, lengths),
                np.array([root]),
                self._forest,
                self._heap,
            )
            _prune(self._forest, reached, prices.copy(), chosen)
            wanted &= chosen
        return chosen

    def _span(self, wanted: Array, lengths: Array) -> Array:
        graph = self._problem.graph
        forest = self._forest
        pieces, count = graph.components(wanted)
        _grow(graph, lengths, np.flatnonzero(wanted), forest, self._heap)
        owners = pieces[forest.sources]
        a, b, *_ = self._problem.boundaries
        costs = forest.distances[a] + forest.distances[b]
        sides = np.flatnonzero((owners[a] != owners[b]) & (costs < np.inf))
        links = links_between(owners[a[sides]], owners[b[sides]], costs[sides])
        order = np.argsort(links.length)
        sides = sides[order[: kruskal(links, order, singletons(count + 1))]]
        spanned = wanted.copy()
        _lay_paths(forest.parents, np.append(a[sides], b[sides]).astype(np.int64), spanned)
        return spanned


def ascend(problem: Problem, prices: Prices, effort: Effort) -> Iterator[tuple[Prices, Array]]:
    """Yield ever better prices with no end, each with how often every unit was in the last trees.

    Each feature's steps grow with how far its price has come, as in Ivgi and others (2023).
    """
    trees = QuickTrees(problem)
    first = current = mean = prices.features
    is_cheap = problem.allowed & (prices.of_units(problem) <= 0)
    usual = problem.usual_cost(first, is_cheap if is_cheap.any() else problem.allowed)
    travelled = _FIRST_STEP * usual / problem.usual_amounts
    direction = np.zeros(len(first))
    squares = np.full(len(first), 1e-300)
    taken = np.zeros(len(problem.costs))
    turn = 0
    while True:
        turn += 1
        chosen = trees.cheapest(prices._replace(features=current).of_units(problem))
        lacking = problem.needs - problem.sums(chosen)
        direction = _MEMORY * direction + (1 - _MEMORY) * lacking
        squares += np.where((current > 0) | (direction > 0), direction**2, 0)
        current = (current + travelled * direction / np.sqrt(squares)).clip(0, problem.price_caps)
        share = min(1.0, 6 / turn)
        mean = mean + share * (current - mean)
        travelled = np.maximum(travelled, _GAIN * np.abs(mean - first))
        taken += share * (chosen - taken)
        effort.spend(_WORK_A_UNIT * len(taken) + 3 * len(problem.holdings.amounts))
        yield prices._replace(features=mean), taken


def dive(problem: Problem, prices: Prices, taken: Array, growth: float, effort: Effort) -> Array:
    """Return a tree that nearly meets the targets, by settling the features from the rarest.

    A price can buy a part of the way to a rare feature, and a tree cannot. So each stage locks in
    units for the rarest that are still open, and prices the rest again. Each stage's features are
    up to `growth` times as common as the last's.
    """
    most = _RAREST
    while problem.open_features and most < _COMMON * len(problem.costs):
        locked_in = _with_rare_met(problem, prices.of_units(problem), taken, most)
        most *= growth
        if (locked_in != problem.locked_in).any():
            narrower = problem.with_units(locked_in=locked_in)
            steps = ascend(narrower, prices.carried(problem, narrower), effort)
            prices, taken = next(islice(steps, _STEPS_A_STAGE, None))
            problem = narrower
    return QuickTrees(problem).cheapest(prices.of_units(problem))


def _with_rare_met(problem: Problem, prices: Array, taken: Array, most_holders: float) -> Array:
    """Return the locks with enough of the likeliest units for each feature that few units hold."""
    locked_in = problem.locked_in.copy()
    for feature, target in sorted(problem.open_features, key=lambda row: len(row[0].units)):
        if len(feature.units) > most_holders:
            break
        lacking = feature.need(target) - feature.amounts[locked_in[feature.units]].sum()
        if lacking > 0:
            is_free = (problem.allowed & ~locked_in)[feature.units]
            units = feature.units[is_free]
            amounts = feature.amounts[is_free]
            order = np.lexsort((prices[units] / amounts, -taken[units].round(2)))
            locked_in[units[order[: np.searchsorted(amounts[order].cumsum(), lacking) + 1]]] = True
    return locked_in
