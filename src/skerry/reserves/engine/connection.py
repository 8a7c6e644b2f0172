"""The cheapest connected units at given prices: a bound that knows of pieces, and a start."""

import math
from typing import NamedTuple

import numpy as np

from skerry.reserves.engine.ascent import QuickTrees
from skerry.reserves.engine.problem import Problem
from skerry.runtime.arrays import Array
from skerry.steiner.effort import Effort
from skerry.steiner.graph import graph_of
from skerry.steiner.instance import plain_instance
from skerry.steiner.search import Search

_MEMORY = 1e9
_NEAR = 1e-3
_MARGIN = 1e-9  # A search may count sums of prices as tied that are not ties for a reserve.


class Connected(NamedTuple):
    """The prices of no reserve's units add up to less than `bound`."""

    chosen: Array
    bound: float
    is_settled: bool = False  # Whether the bound is near the units' own prices.


def cheapest_connected(
    problem: Problem, prices: Array, toll: float, work: float, effort: Effort
) -> Connected:
    """Search for a while. Where several pieces are allowed, each pays the `toll` in place of a cap.

    They are then joined to one extra root, each through a gate that costs the toll.
    """
    units = np.flatnonzero(problem.allowed)
    graph = problem.graph.subgraph(units)[0]
    costs = prices[units]
    required = problem.locked_in[units]
    refund = 0.0
    if problem.pieces != 1:
        cores, _ = graph.components(required | (costs < 0))
        numbers, firsts = np.unique(cores, return_index=True)
        entered = firsts[numbers > 0]
        root = len(units)
        gates = root + 1 + np.arange(len(entered))
        first = np.concatenate([graph.tails, gates, gates])
        second = np.concatenate([graph.heads, entered, np.full(len(gates), root)])
        graph = graph_of(root + 1 + len(gates), first, second)
        costs = np.concatenate([costs, [0], np.full(len(gates), toll)])
        required = np.concatenate([required, [True], np.zeros(len(gates), bool)])
        refund = toll * (problem.pieces or 0)
    with effort.at_most(work):
        instance = plain_instance(graph, costs, required)
        search = Search(instance, effort, min(_MEMORY, effort.memory / 2))
        if problem.pieces == 1 and (quick := QuickTrees(problem).cheapest(prices)).any():
            search.suggest(np.flatnonzero(quick[units]))
        nodes, bound, _ = search.run()
    chosen = np.zeros(len(prices), bool)
    if nodes is not None:
        chosen[units[nodes[nodes < len(units)]]] = True
    if not math.isfinite(bound):
        return Connected(chosen, -math.inf)
    size = abs(bound) + refund - 2 * float(np.minimum(costs, 0).sum())
    return Connected(chosen, bound - refund - _MARGIN * size, search.cost - bound < _NEAR * size)
