"""Laying out all partitions with the builder that suits them, or refusing to."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from skerry.errors import TooLargeError
from skerry.formatting import in_bytes, in_time
from skerry.frontier.diagram import Diagram
from skerry.frontier.order import by_distance, sweep_order
from skerry.frontier.passes import Builder, Forecast, OverLimitError, build_diagram, count_paths
from skerry.frontier.shapes import SMALL_PART, ShapeBuilder
from skerry.frontier.sums import (
    CUT,
    CUT_PLUS_WINS,
    SHAPE_DOUBT,
    WINS,
    SumBuilder,
    without_known_sums,
)
from skerry.partitions.capped import CappedBuilder, PartBuilder
from skerry.partitions.placement import MOST_NODES, PlacementBuilder
from skerry.partitions.problem import PartitionProblem
from skerry.runtime.arrays import Array
from skerry.runtime.limits import DAY, Budget

R = TypeVar("R")
Engine = type[SumBuilder] | type[PlacementBuilder]
Job = Callable[[Engine, PartitionProblem, Forecast], R]
"""Takes a problem whose nodes are in the engine's order."""

_QUICK_ENOUGH = 600.0  # A job forecast to take longer has the other engine tried too.
_SMALL_AVERAGE_PART = 10


class PartitionDiagram(NamedTuple):
    diagram: Diagram
    builder: PartBuilder
    order: Array  # The problem's nodes, as the builder numbers them.

    def labels_of(self, paths: Array) -> Array:
        layers = zip(self.diagram.layers, paths.T, strict=True)
        by_place = self.builder.parts_of([edges.choices[taken] for edges, taken in layers])
        return by_place[:, np.argsort(self.order)]

    def batches(self) -> Iterator[Array]:
        return map(self.labels_of, self.diagram.all_paths())

    def best(self, sign: int) -> Array | None:
        """Return the labels with the greatest score times a sign, or `None` if there are none."""
        if not self.diagram.count:
            return None
        path = self.diagram.best_path(lambda layer: sign * self.diagram.layers[layer].scores)
        return np.asarray(self.labels_of(path)[0])


def _builder(
    engine: Engine, problem: PartitionProblem, score: int, forecast: Forecast
) -> PartBuilder:
    graph, parts, rule, weights, max_cut = problem
    if max_cut is None:
        return engine(graph, parts, rule, score, forecast, weights=weights)
    if score == CUT:
        return CappedBuilder(engine(graph, parts, rule, CUT, forecast, weights=weights), max_cut)
    base = parts + 1
    weights = weights or [[1] * len(others) for others in graph]
    weights = [[base * weight for weight in row] for row in weights]
    inner = engine(graph, parts, rule, CUT_PLUS_WINS, forecast, weights=weights)
    return CappedBuilder(inner, max_cut, base)


def count_partitions(
    problem: PartitionProblem, score: int | None, budget: Budget, patience: float = math.inf
) -> dict[int, int]:
    """Return the counts by `CUT` or by `WINS`. With no score, the count is under 0."""

    def count(engine: Engine, ordered: PartitionProblem, forecast: Forecast) -> dict[int, int]:
        graph, parts, rule, weights, max_cut = ordered
        sizes = int(rule.low[0]), int(rule.high[0])
        has_sums = len(without_known_sums(rule, sizes[1] <= SMALL_PART, parts).low) > 0
        builder: Builder
        if engine is SumBuilder and not has_sums and max_cut is None:
            builder = ShapeBuilder(graph, parts, sizes, weights=weights)  # No diagram is needed.
            forecast.most_memory *= SHAPE_DOUBT
        else:
            builder = _builder(engine, ordered, WINS if score == WINS else CUT, forecast)
        return count_paths(builder, forecast, score is not None)

    return _run(problem, budget, patience, count)[0]


def partition_diagram(
    problem: PartitionProblem, score: int, budget: Budget, patience: float = math.inf
) -> PartitionDiagram:
    """Lay out all partitions, unless that is forecast to take over `patience` seconds."""

    def build(
        engine: Engine, ordered: PartitionProblem, forecast: Forecast
    ) -> tuple[Diagram, PartBuilder]:
        builder = _builder(engine, ordered, score, forecast)
        return build_diagram(builder, forecast), builder

    (diagram, builder), order = _run(problem, budget, patience, build)
    return PartitionDiagram(diagram, builder, np.array(order))


def engines_for(problem: PartitionProblem) -> list[Engine]:
    """Return the builders that can take the problem, the likelier to be quick first."""
    graph, parts, rule, _, _ = problem
    if len(graph) > MOST_NODES or parts == 1:
        return [SumBuilder]
    is_small = rule.high < np.maximum(rule.terms, 0).sum(axis=0) / min(parts - 0.5, 2.5)
    is_bounded = is_small[: len(is_small) - rule.has_margin].any()
    has_small_parts = is_bounded and len(graph) <= _SMALL_AVERAGE_PART * parts
    return [PlacementBuilder, SumBuilder] if has_small_parts else [SumBuilder, PlacementBuilder]


def _run(
    problem: PartitionProblem, budget: Budget, patience: float, job: Job[R]
) -> tuple[R, list[int]]:
    """Start each engine in turn, and go on with the first whose forecast is good.

    Return the job's result, and the order of the nodes.
    """
    too_wide = f"the map is too wide to be partitioned exactly; {budget.remedy}"
    if (swept := sweep_order(problem.graph)) is None:
        raise TooLargeError(too_wide)

    def attempt(engine: Engine, most_seconds: float, most_memory: float) -> tuple[R, list[int]]:
        # Growing from a corner about halves the states of placing whole parts.
        order = by_distance(problem.graph, swept) if engine is PlacementBuilder else swept
        return job(
            engine, problem.in_order(order), Forecast(budget, most_seconds, most_memory)
        ), order

    engines = engines_for(problem)
    forecasts = []
    for engine in engines:
        try:
            return attempt(engine, min(patience, _QUICK_ENOUGH), budget.memory)
        except OverLimitError as error:
            is_too_large = error.memory > budget.memory or error.seconds == math.inf
            forecasts.append((is_too_large, error.seconds, error.memory))
    is_too_large, seconds, memory = best = min(forecasts)
    is_forced = budget.force and patience == math.inf
    if is_forced or (not is_too_large and seconds <= min(patience, DAY * budget.pool.workers)):
        with suppress(OverLimitError):
            return attempt(engines[forecasts.index(best)], math.inf, math.inf)
    if seconds == math.inf:
        raise TooLargeError(too_wide)
    raise TooLargeError(
        f"the job would take an estimated {in_time(seconds / budget.pool.workers)} and "
        f"{in_bytes(memory)} of memory; the limits are a day and the {in_bytes(budget.memory)} "
        f"that memory= (--memory) sets, and force=True (--force) tries it anyway; {budget.remedy}"
    )
