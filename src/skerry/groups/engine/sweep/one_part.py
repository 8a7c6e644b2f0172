"""A problem of groups as the general sweep takes it: one part, which may skip nodes."""

from typing import NamedTuple

import numpy as np

from skerry.frontier.builder import Builder
from skerry.frontier.forecast import OverLimitError
from skerry.frontier.order import MOST_NODES_ORDERED, sweep_order
from skerry.frontier.shapes import ShapeBuilder
from skerry.frontier.sums import PartRule, SumBuilder
from skerry.frontier.table import Batch
from skerry.graph.adjacency import NeighbourLists
from skerry.groups.engine.problem import Problem
from skerry.runtime.arrays import Array


class OnePart(NamedTuple):
    """Nodes are numbered in the order of the sweep. `by` is the sum that a histogram is of."""

    graph: NeighbourLists
    rule: PartRule
    required: list[int]
    by: int | None

    def scored(self, builder: SumBuilder | ShapeBuilder) -> Builder:
        return builder if self.by is None else _Scored(builder, self.rule.terms[:, self.by])


def usable_order(problem: Problem) -> list[int]:
    """Return a narrow order of the usable nodes, by their places among those."""
    order = None
    if len(problem.usable) <= MOST_NODES_ORDERED:
        order = sweep_order(problem.board.subgraph(problem.usable.tolist()))
    if order is None:
        raise OverLimitError(np.inf, 0)
    return order


def one_part(problem: Problem, nodes: Array) -> OnePart:
    board = problem.board
    rule = problem.rule
    required = np.flatnonzero(np.isin(nodes, board.required)).tolist()
    part_rule = PartRule(rule.terms[board.kinds[nodes]], rule.low, rule.high, False)
    return OnePart(board.subgraph(nodes.tolist()), part_rule, required, problem.by)


class _Scored:
    """A builder whose score is what each taken node adds to one sum."""

    def __init__(self, builder: SumBuilder | ShapeBuilder, terms: Array) -> None:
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
