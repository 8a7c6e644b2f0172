"""The solver engine: local search, dual ascent, and branch and cut on HiGHS's linear programs."""

import math
from typing import TYPE_CHECKING

import numpy as np

from skerry.errors import InputError
from skerry.groups.engine.base import Engine, Estimate
from skerry.groups.engine.problem import Problem
from skerry.groups.engine.rule import SIZE
from skerry.groups.engine.weights import Weights
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from skerry.steiner.effort import Effort
    from skerry.steiner.search import Search

_SECONDS_WORTH_A_TRY = 2
_SECONDS_A_NODE = 1e-4


class Solver(Engine):
    """It improves a group and a bound until they meet, so `groups.optimum` says when it stops."""

    name = "solver"
    questions = ("best",)
    is_predictable = False

    def seconds_to_estimate(self, question: str) -> float:
        return 0

    def estimate(self, question: str, to_beat: float = math.inf) -> Estimate:
        from skerry.steiner.search import BYTES_A_NODE, BYTES_AN_ARC

        nodes = self.problem.cell_count
        board = self.problem.board
        arcs = len(board.adjacency.targets) * (nodes if board.lattice else 1)
        memory = nodes * (BYTES_A_NODE + 32 * len(self.problem.rule.low)) + arcs * BYTES_AN_ARC
        seconds = _SECONDS_WORTH_A_TRY + nodes * _SECONDS_A_NODE
        return Estimate(min(seconds, max(self.budget.seconds_left, 0) / 2), memory)

    def search(self, weights: Weights, effort: "Effort") -> "Search":
        """Return a search among the usable nodes, whose costs are the weights negated."""
        from skerry.steiner.graph import graph_of
        from skerry.steiner.instance import Instance
        from skerry.steiner.search import Search

        problem = self.problem
        try:
            costs = -weights.values[problem.usable].astype(float)
        except OverflowError as error:
            raise InputError("a weight is too large for the solver; scale the weights") from error
        required = np.zeros(len(costs), bool)
        required[np.searchsorted(problem.usable, problem.board.required)] = True
        edges = _edges(problem)
        self.budget.check_time()
        graph = graph_of(len(costs), *edges)
        self.budget.check_time()
        instance = Instance(graph, costs, required, *_terms_and_needs(problem))
        return Search(instance, effort, self.budget.memory)


def _edges(problem: Problem) -> tuple[Array, Array]:
    starts, targets = problem.board.adjacency
    usable = problem.usable
    places = np.full(len(problem.board.kinds), -1, np.int32)
    places[usable] = np.arange(len(usable))
    if len(starts):
        first = np.repeat(places, np.diff(starts))
        second = places[targets]
    else:
        forward = targets[targets > 0]
        first = np.repeat(places[usable], len(forward))
        second = places[(usable[:, None] + forward).ravel()]
    kept = (first >= 0) & (first < second)
    return first[kept], second[kept]


def _terms_and_needs(problem: Problem) -> tuple[Array, Array]:
    """Return each bound that can exclude a group, as a sum that must reach a need."""
    rule = problem.rule
    sums = [SIZE, *problem.binding_sums]
    lowest = [1, *problem.lowest[SIZE + 1 :]]
    below = [index for index in sums if rule.low[index] > lowest[index]]
    above = [index for index in sums if problem.is_capped(index)]
    by_kind = np.concatenate([rule.terms[:, below], -rule.terms[:, above]], axis=1)
    terms = np.ascontiguousarray(by_kind[problem.board.kinds[problem.usable]])
    return terms, np.concatenate([rule.low[below], -rule.high[above]])
