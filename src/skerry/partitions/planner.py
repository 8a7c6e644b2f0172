"""Answering a question about partitions with the engine that suits it, or refusing it."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from skerry.errors import TooLargeError
from skerry.formatting import in_bytes, in_time
from skerry.frontier.diagram import Diagram
from skerry.frontier.order import (
    by_distance,
    subgraph,
    sweep_order,
)
from skerry.frontier.passes import Builder, Forecast, OverLimitError, build_diagram, count_paths
from skerry.frontier.sums import CUT, PartRule, SumBuilder
from skerry.graph.adjacency import NeighbourLists, adjacency_of, connected_components
from skerry.partitions.placement import MOST_NODES, PlacementBuilder
from skerry.runtime.arrays import Array
from skerry.runtime.limits import DAY, Budget

R = TypeVar("R")

_QUICK_ENOUGH = 600.0  # A job forecast to take longer has the other engine tried too.
_SMALL_AVERAGE_PART = 10


class PartBuilder(Builder, Protocol):
    def parts_of(self, choices: Sequence[Array]) -> Array: ...


class PartitionProblem(NamedTuple):
    """The graph has only usable cells, and the rule's terms have a row for each."""

    graph: NeighbourLists
    parts: int
    rule: PartRule


class PartitionDiagram(NamedTuple):
    diagram: Diagram
    builder: PartBuilder
    order: Array  # The problem's nodes, as the builder numbers them.

    def parts_of(self, paths: Array) -> Array:
        """Return each node's part, by path and node."""
        layers = self.diagram.layers
        by_place = self.builder.parts_of(
            [edges.choices[taken] for edges, taken in zip(layers, paths.T, strict=True)]
        )
        return by_place[:, np.argsort(self.order)]


def part_rule(columns: Sequence[tuple[Array, int, int]], margins: Array | None) -> PartRule:
    """Join the sums (terms, low, high) that have equal terms, and cut bounds to their range."""
    merged: dict[bytes, tuple[Array, int, int]] = {}
    for terms, low, high in columns:
        lowest = int(np.minimum(terms, 0).sum())
        highest = int(np.maximum(terms, 0).sum())
        _, old_low, old_high = merged.get(
            key := terms.astype(np.int64).tobytes(), (terms, lowest, highest)
        )
        merged[key] = (
            terms,
            min(max(low, old_low), highest + 1),
            max(min(high, old_high), lowest - 1),
        )
    terms_by_sum, lows, highs = zip(
        *merged.values(), *([] if margins is None else [(margins, 0, 0)]), strict=True
    )
    table = np.stack(terms_by_sum, axis=1).astype(np.int64)
    return PartRule(table, np.array(lows), np.array(highs), margins is not None)


def is_plainly_impossible(problem: PartitionProblem) -> bool:
    """Return whether the pieces of the map cannot make up that many parts, by their sums alone."""
    graph, parts, rule = problem
    pieces, count = connected_components(adjacency_of(graph), np.ones(len(graph), bool))
    bounded = len(rule.low) - rule.has_margin
    sums = np.zeros((count + 1, bounded), np.int64)
    np.add.at(sums, pieces, rule.terms[:, :bounded])
    fewest = np.ones(count, np.int64)
    most = np.full(count, parts)
    for totals, low, high in zip(sums[1:].T, rule.low.tolist(), rule.high.tolist(), strict=False):
        if high > 0:
            fewest = np.maximum(fewest, -(-totals // high))
        if low > 0:
            most = np.minimum(most, totals // low)
    is_empty = (rule.low > rule.high)[:bounded].any()
    return bool(is_empty or (fewest > most).any() or not fewest.sum() <= parts <= most.sum())


def too_heavy_node(rule: PartRule) -> int | None:
    """Return a node that alone is over an upper bound, which no other node can make up for."""
    bounded = len(rule.low) - rule.has_margin
    terms = rule.terms[:, :bounded]
    high = rule.high[:bounded]
    heavy = np.flatnonzero((terms + np.minimum(terms, 0).sum(axis=0) > high).any(axis=1))
    return int(heavy[0]) if len(heavy) else None


def count_partitions(
    problem: PartitionProblem, score: int | None, budget: Budget
) -> dict[int, int]:
    """Return the counts by `CUT` or by `WINS`. With no score, the count is under 0."""
    return _run(
        problem,
        score or CUT,
        budget,
        lambda builder, forecast, _: count_paths(builder, forecast, score is not None),
    )


def partition_diagram(problem: PartitionProblem, score: int, budget: Budget) -> PartitionDiagram:
    def build(builder: PartBuilder, forecast: Forecast, order: Array) -> PartitionDiagram:
        return PartitionDiagram(build_diagram(builder, forecast), builder, order)

    return _run(problem, score, budget, build)


def engines_for(problem: PartitionProblem) -> list[Any]:
    """Return the builders that can take the problem, the likelier to be quick first."""
    graph, parts, rule = problem
    if len(graph) > MOST_NODES or parts == 1:
        return [SumBuilder]
    is_small = rule.high < np.maximum(rule.terms, 0).sum(axis=0) / min(parts - 0.5, 2.5)
    is_bounded = is_small[: len(is_small) - rule.has_margin].any()
    has_small_parts = is_bounded and len(graph) <= _SMALL_AVERAGE_PART * parts
    return [PlacementBuilder, SumBuilder] if has_small_parts else [SumBuilder, PlacementBuilder]


def _run(
    problem: PartitionProblem,
    score: int,
    budget: Budget,
    job: Callable[[PartBuilder, Forecast, Array], R],
) -> R:
    """Start each engine in turn, and go on with the first whose forecast is good."""
    too_wide = f"the map is too wide to be partitioned exactly; {budget.remedy}"
    if (swept := sweep_order(problem.graph)) is None:
        raise TooLargeError(too_wide)

    def attempt(engine: Any, most_seconds: float, most_memory: float) -> R:
        forecast = Forecast(budget, most_seconds, most_memory)
        order = swept
        if engine is PlacementBuilder:  # Growing from a corner about halves the states.
            order = by_distance(problem.graph, order)
        graph = subgraph(problem.graph, order)
        rule = problem.rule._replace(terms=problem.rule.terms[order])
        return job(engine(graph, problem.parts, rule, score, forecast), forecast, np.array(order))

    engines = engines_for(problem)
    forecasts = []
    for engine in engines:
        try:
            return attempt(engine, _QUICK_ENOUGH, budget.memory)
        except OverLimitError as error:
            forecasts.append(
                (
                    error.memory > budget.memory or error.seconds == math.inf,
                    error.seconds,
                    error.memory,
                )
            )
    is_too_large, seconds, memory = best = min(forecasts)
    if budget.force or (not is_too_large and seconds <= DAY * budget.pool.workers):
        with suppress(OverLimitError):
            return attempt(engines[forecasts.index(best)], math.inf, math.inf)
    if seconds == math.inf:
        raise TooLargeError(too_wide)
    raise TooLargeError(
        f"the job would take an estimated {in_time(seconds / budget.pool.workers)} and "
        f"{in_bytes(memory)} of memory; the limits are a day and the {in_bytes(budget.memory)} "
        f"that memory= (--memory) sets, and force=True (--force) tries it anyway; {budget.remedy}"
    )
