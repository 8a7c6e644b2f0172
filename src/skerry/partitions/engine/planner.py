"""Building the diagram of all partitions with the builder that suits them, or refusing to."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from skerry.errors import TooLargeError
from skerry.frontier.builder import Builder
from skerry.frontier.checkpoint import Checkpoint, Folder, Method, count_in_folder
from skerry.frontier.diagram import Diagram
from skerry.frontier.disk_pass import count_on_disk
from skerry.frontier.forecast import Forecast, OverLimitError, refusal
from skerry.frontier.order import by_distance, sweep_order
from skerry.frontier.passes import build_diagram, count_paths
from skerry.frontier.shapes import ShapeBuilder
from skerry.frontier.stored_sums import StoredSumBuilder
from skerry.frontier.sums import (
    CUT,
    CUT_PLUS_WINS,
    SHAPE_DOUBT,
    WINS,
    SumBuilder,
    binds_sums,
)
from skerry.partitions.engine.capped import CappedBuilder, PartBuilder
from skerry.partitions.engine.piece_moves import piece_order
from skerry.partitions.engine.pieces import PieceBuilder
from skerry.partitions.engine.placement import MOST_NODES, PlacementBuilder
from skerry.partitions.engine.problem import PartitionProblem
from skerry.runtime.arrays import Array
from skerry.runtime.cluster import threads_anywhere
from skerry.runtime.limits import DAY, Budget

R = TypeVar("R")
Job = Callable[[Method, Forecast], R]

# A checkpoint stores these names.
SUMS = "sums"
PLACEMENT = "placement"
PIECES = "pieces"

_QUICK_ENOUGH = 600.0  # A job forecast to take longer has the other engines tried too.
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


def _part_builder(
    name: str, problem: PartitionProblem, score: int, forecast: Forecast, folder: Folder | None
) -> PartBuilder:
    """The problem's nodes are in the builder's order."""
    graph, parts, rule, weights, max_cut = problem
    engine: Callable[..., PartBuilder] = partial(StoredSumBuilder, folder) if folder else SumBuilder
    if name == PLACEMENT:
        engine = PlacementBuilder
    if max_cut is None:
        return engine(graph, parts, rule, score, forecast, weights=weights)
    if score == CUT:
        return CappedBuilder(engine(graph, parts, rule, CUT, forecast, weights=weights), max_cut)
    base = parts + 1
    weights = weights or [[1] * len(others) for others in graph]
    weights = [[base * weight for weight in row] for row in weights]
    inner = engine(graph, parts, rule, CUT_PLUS_WINS, forecast, weights=weights)
    return CappedBuilder(inner, max_cut, base)


def _count(
    problem: PartitionProblem,
    score: int | None,
    checkpoint: Checkpoint | None,
    method: Method,
    forecast: Forecast,
) -> dict[int, int]:
    graph, parts, rule, weights, max_cut = ordered = problem.in_order(method.order)
    if checkpoint:
        checkpoint.begin(method)
    builder: Builder
    if method.builder == PIECES:
        builder = PieceBuilder(ordered, method.images)
    elif method.builder == SUMS and not binds_sums(rule, parts) and max_cut is None:
        sizes = int(rule.low[0]), int(rule.high[0])
        builder = ShapeBuilder(graph, parts, sizes, weights=weights)  # No diagram is needed.
        forecast.most_memory *= SHAPE_DOUBT
        forecast.most_disk *= SHAPE_DOUBT
    else:
        folder = checkpoint.folder if checkpoint else None
        kind = WINS if score == WINS else CUT
        builder = _part_builder(method.builder, ordered, kind, forecast, folder)
    if checkpoint:
        return count_on_disk(builder, forecast, score is not None, checkpoint)
    return count_paths(builder, forecast, score is not None)


def count_partitions(
    problem: PartitionProblem, score: int | None, budget: Budget, patience: float = math.inf
) -> dict[int, int]:
    """Return the counts by `CUT` or by `WINS`. With no score, the count is under 0."""

    def count(checkpoint: Checkpoint | None) -> dict[int, int]:
        methods = _methods(problem, budget, may_be_pieces=score is None or not problem.weights)
        if checkpoint and (begun := checkpoint.method):
            methods = [begun, *(each for each in methods if each.builder != begun.builder)]
        job = partial(_count, problem, score, checkpoint)
        return _run(methods, budget, patience, job, checkpoint)

    if budget.checkpoint is None:
        return count(None)
    return count_in_folder(budget.checkpoint, ["partitions", problem, score], count)


def partition_diagram(
    problem: PartitionProblem, score: int, budget: Budget, patience: float = math.inf
) -> PartitionDiagram:
    """Build the partitions' diagram, unless that is forecast to take over `patience` seconds."""

    def build(method: Method, forecast: Forecast) -> PartitionDiagram:
        ordered = problem.in_order(method.order)
        builder = _part_builder(method.builder, ordered, score, forecast, None)
        return PartitionDiagram(build_diagram(builder, forecast), builder, np.array(method.order))

    return _run(_methods(problem, budget, may_be_pieces=False), budget, patience, build, None)


def engines_for(problem: PartitionProblem) -> list[str]:
    """Return the builders that may take the problem, the likelier to be quick first."""
    graph, parts, rule, _, _ = problem
    if len(graph) > MOST_NODES or parts == 1:
        return [PIECES, SUMS]
    is_small = rule.high < np.maximum(rule.terms, 0).sum(axis=0) / min(parts - 0.5, 2.5)
    is_bounded = is_small[: len(is_small) - rule.has_margin].any()
    if is_bounded and len(graph) <= _SMALL_AVERAGE_PART * parts:
        return [PIECES, PLACEMENT, SUMS]
    return [SUMS, PIECES, PLACEMENT]


def _too_wide(budget: Budget) -> TooLargeError:
    return TooLargeError(f"the map is too wide to be partitioned exactly; {budget.remedy}")


def _methods(problem: PartitionProblem, budget: Budget, may_be_pieces: bool) -> list[Method]:
    if (swept := sweep_order(problem.graph)) is None:
        raise _too_wide(budget)
    methods = []
    for name in engines_for(problem):
        if name == SUMS:
            methods.append(Method(name, swept, []))
        elif name == PLACEMENT:  # Growing from a corner about halves its states.
            methods.append(Method(name, by_distance(problem.graph, swept), []))
        elif may_be_pieces and (found := piece_order(problem, swept)):
            methods.append(Method(name, *found))
    return methods


def _run(
    methods: list[Method],
    budget: Budget,
    patience: float,
    job: Job[R],
    checkpoint: Checkpoint | None,
) -> R:
    """Start each method in turn, and go on with the first whose forecast is good."""
    disk = checkpoint.free_bytes() if checkpoint else math.inf
    refusals = []
    for method in methods:
        try:
            return job(method, Forecast(budget, min(patience, _QUICK_ENOUGH), budget.memory, disk))
        except OverLimitError as error:
            is_too_large = error.memory > budget.memory or error.disk > disk
            refusals.append((is_too_large or error.seconds == math.inf, *error.args))
    is_too_large, seconds, *_ = best = min(refusals)
    is_forced = budget.force and patience == math.inf
    threads = threads_anywhere(budget.pool) if checkpoint else budget.pool.workers
    if is_forced or (not is_too_large and seconds <= min(patience, DAY * threads)):
        with suppress(OverLimitError):
            return job(methods[refusals.index(best)], Forecast(budget))
    if seconds == math.inf:
        raise _too_wide(budget)
    raise refusal(OverLimitError(*best[1:]), budget, threads, disk)
