"""The `sweep` engine for amounts. It keeps only the sums that occur, in a hash table."""

import math
import random
from collections.abc import Iterator

import numpy as np

from skerry.errors import TooLargeError
from skerry.frontier.diagram import Diagram
from skerry.frontier.order import MOST_NODES_ORDERED, sweep_order
from skerry.frontier.passes import (
    PILOT_SECONDS,
    Forecast,
    OverLimitError,
    build_diagram,
    count_paths,
)
from skerry.frontier.sums import CUT, PartRule, SumBuilder
from skerry.frontier.table import Batch
from skerry.groups.batches import GroupBatch, batch_of
from skerry.groups.engine import COUNTS, QUESTIONS, Engine, Estimate, Group
from skerry.groups.problem import Problem
from skerry.groups.weights import Weights
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import DAY, Budget
from skerry.runtime.threads import WorkerPool

_SECONDS_TO_START = 5e-3
_SECONDS_TO_ORDER_A_NODE = 50e-6
_COST_OF_A_DIAGRAM = 3  # Times that of a count, in seconds.


class _Scored:
    """A builder whose score is what each taken node adds to one sum."""

    def __init__(self, builder: SumBuilder, terms: Array) -> None:
        self._builder = builder
        self._terms = terms
        self.layers = builder.layers
        self.start = builder.start
        self.settling = builder.settling
        self.batch_states = builder.batch_states

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        batch, seconds = self._builder.expand(layer, keys)
        if len(batch.scores):
            batch.scores[:] = self._builder.takes_node(layer, batch.choices) * self._terms[layer]
        return batch, seconds


class SparseSweep(Engine):
    name = "sweep"
    questions = QUESTIONS

    def __init__(self, problem: Problem, budget: Budget) -> None:
        super().__init__(problem, budget)
        self._estimates: dict[str, Estimate] = {}

    def obstacle(self) -> str | None:
        return None if self.problem.has_amounts else "it is only for amounts"

    def seconds_to_estimate(self, question: str) -> float:
        return _SECONDS_TO_START + self.problem.cell_count * _SECONDS_TO_ORDER_A_NODE

    def estimate(self, question: str, to_beat: float = math.inf) -> Estimate:
        """Estimate a question's time and memory by a short trial.

        The job itself is started. If it ends within its trial, its result is kept.
        """
        if question not in self._estimates:
            budget = Budget(WorkerPool(self.budget.pool.workers), self.budget.memory)
            forecast = Forecast(
                budget, most_seconds=0, pilot_seconds=min(PILOT_SECONDS, to_beat / 5)
            )
            try:
                if question in COUNTS:
                    self._histogram = self._count(forecast)
                else:
                    self._diagram = self._build(forecast)
                self._estimates[question] = Estimate(0, forecast.peak)
            except OverLimitError as error:
                factor = 1 if question in COUNTS else _COST_OF_A_DIAGRAM
                self._estimates[question] = Estimate(factor * error.seconds, error.memory)
            except TooLargeError:  # Over the memory limit: any engine within a day is better.
                seconds = forecast.seconds + _SECONDS_TO_START
                self._estimates[question] = Estimate(seconds, forecast.peak, DAY / seconds)
        return self._estimates[question]

    @cached_property
    def _nodes(self) -> Array:
        """The usable nodes, in the order of the sweep."""
        usable = self.problem.usable
        order = None
        if len(usable) <= MOST_NODES_ORDERED:
            order = sweep_order(self.problem.board.subgraph(usable.tolist()))
        if order is None:
            raise OverLimitError(math.inf, 0)
        return usable[order]

    def _builder(self, forecast: Forecast) -> SumBuilder:
        board = self.problem.board
        rule = self.problem.rule
        nodes = self._nodes
        required = set(np.flatnonzero(np.isin(nodes, board.required)).tolist())
        part_rule = PartRule(rule.terms[board.kinds[nodes]], rule.low, rule.high, False)
        return SumBuilder(board.subgraph(nodes.tolist()), 1, part_rule, CUT, forecast, required)

    def _count(self, forecast: Forecast) -> dict[int, int]:
        problem = self.problem
        builder = self._builder(forecast)
        if problem.by is None:
            return count_paths(builder, forecast, by_score=False)
        terms = problem.rule.terms[problem.board.kinds[self._nodes], problem.by]
        return count_paths(_Scored(builder, terms), forecast, by_score=True)

    def _build(self, forecast: Forecast) -> tuple[Diagram, SumBuilder]:
        builder = self._builder(forecast)
        return build_diagram(builder, forecast), builder

    @cached_property
    def _histogram(self) -> dict[int, int]:
        return self._count(Forecast(self.budget))

    @cached_property
    def _diagram(self) -> tuple[Diagram, SumBuilder]:
        return self._build(Forecast(self.budget))

    def _takes(self, layer: int) -> Array:
        diagram, builder = self._diagram
        return builder.takes_node(layer, diagram.layers[layer].choices)

    def _groups_of(self, paths: Array) -> list[Group]:
        diagram, builder = self._diagram
        taken = [
            builder.takes_node(layer, edges.choices[paths[:, layer]])
            for layer, edges in enumerate(diagram.layers)
        ]
        return [self._nodes[row].tolist() for row in np.transpose(taken)]

    def histogram(self) -> dict[int, int]:
        return self._histogram

    def per_cell(self) -> Array:
        counts = np.zeros(len(self.problem.board.kinds), object)
        for layer, through in enumerate(self._diagram[0].paths_through()):
            counts[self._nodes[layer]] = int(through[self._takes(layer)].sum())
        return counts

    def batches(self) -> Iterator[GroupBatch]:
        return map(batch_of, map(self._groups_of, self._diagram[0].all_paths()))

    def sample(self, count: int, generator: random.Random) -> list[Group] | None:
        diagram = self._diagram[0]
        return self._groups_of(diagram.sample(count, generator)) if diagram.count else None

    def best(self, weights: Weights) -> Group | None:
        diagram = self._diagram[0]
        integers, _ = weights.integers(self._nodes)
        if not diagram.count:
            return None
        kind = np.int64 if sum(map(abs, integers)) < 2**62 else object
        path = diagram.best_path(
            lambda layer: np.array([0, integers[layer]], kind)[1 * self._takes(layer)]
        )
        return self._groups_of(path)[0]
