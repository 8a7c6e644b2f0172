"""The `sweep` engine for amounts. It keeps only the sums that occur, in a hash table."""

import math
import random
from collections.abc import Iterator

import numpy as np

from skerry.choices.batches import GroupBatch, batch_of
from skerry.errors import TooLargeError
from skerry.frontier.diagram import Diagram
from skerry.frontier.forecast import PILOT_SECONDS, Forecast, OverLimitError
from skerry.frontier.passes import build_diagram, count_paths
from skerry.frontier.sums import CUT, SumBuilder
from skerry.groups.engine.base import COUNTS, QUESTIONS, Engine, Estimate, Group
from skerry.groups.engine.problem import Problem
from skerry.groups.engine.sweep.one_part import OnePart, one_part, usable_order
from skerry.groups.engine.weights import Weights
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import DAY, Budget
from skerry.runtime.threads import WorkerPool

_SECONDS_TO_START = 5e-3
_SECONDS_TO_ORDER_A_NODE = 50e-6
_COST_OF_A_DIAGRAM = 3  # Times that of a count, in seconds.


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
        return self.problem.usable[usable_order(self.problem)]

    @cached_property
    def _part(self) -> OnePart:
        return one_part(self.problem, self._nodes)

    def _builder(self, forecast: Forecast) -> SumBuilder:
        graph, rule, required, _ = self._part
        return SumBuilder(graph, 1, rule, CUT, forecast, set(required))

    def _count(self, forecast: Forecast) -> dict[int, int]:
        builder = self._part.scored(self._builder(forecast))
        return count_paths(builder, forecast, self.problem.by is not None)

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
