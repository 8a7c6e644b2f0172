"""Branch and cut on a network's directed relaxation.

It follows Koch and Martin (1998).
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.incumbent import Cutoff
from skerry.steiner.network import Network
from skerry.steiner.relaxation import Relaxation

_FRACTIONAL = 1e-5
_LEAST_GAIN = 0.002  # Of the gap, in a round of cuts.
_ROUNDS_WITHOUT_GAIN = 8  # After so many, it branches instead of adding cuts.


@dataclass(order=True)
class _Branch:
    """The trees in which some columns are fixed. The lowest bound goes first, then the latest."""

    bound: float
    tie: int
    lower: Array = field(compare=False)
    upper: Array = field(compare=False)
    stalls: int = field(default=0, compare=False)


class TreeProgram:
    """`on_solution` is given each arc's value, and some work to spend on a tree near that.

    `on_nodes` is given a set of nodes whose spanning tree must be tried.
    """

    def __init__(
        self,
        network: Network,
        cutoff: Cutoff,
        effort: Effort,
        on_solution: Callable[[Array, float], None],
        on_nodes: Callable[[Array], None],
    ) -> None:
        self._network = network
        self._cutoff = cutoff
        self._effort = effort
        self._on_solution = on_solution
        self._on_nodes = on_nodes
        self._ties = count(0, -1)
        degrees = np.diff(network.graph.starts)
        root = int(network.terminals[np.argmax(degrees[network.terminals])])
        effort.spend(SECOND / 1000 + 4000 * len(network.a))
        self._relaxation = Relaxation(network.instance, root, np.zeros(2 * len(network.a), bool))
        self._relaxation.add_first_cuts(network.instance.costs, effort)
        lower = np.zeros(self._relaxation.column_count, bool)
        lower[network.terminals] = True
        self._waiting = [_Branch(network.fixed, next(self._ties), lower, np.ones(len(lower), bool))]

    @property
    def bound(self) -> float:
        return min((branch.bound for branch in self._waiting), default=math.inf)

    def edges_left(self) -> Array:
        """Return which edges a tree under the cutoff may still have."""
        is_open = np.zeros(self._relaxation.column_count, bool)
        for branch in self._waiting:
            is_open |= branch.upper
        arcs = self._relaxation.by_arc(is_open) > 0
        return np.bincount(self._network.arc_edges[arcs], minlength=len(self._network.a)) > 0

    def step(self) -> None:
        """Solve the first branch once, and then add cuts to it, split it or drop it."""
        branch = self._waiting[0]
        began = self._effort.work
        bound, values, reduced = self._relaxation.program.solve(
            branch.lower, branch.upper, self._effort
        )
        bound += self._network.fixed
        gain = bound - branch.bound
        branch.bound = max(branch.bound, bound)
        if values is not None and branch.bound < self._cutoff.value:
            self._on_solution(self._relaxation.by_arc(values), (self._effort.work - began) / 10)
        if branch.bound >= self._cutoff.value:
            heapq.heappop(self._waiting)
            return
        gap = self._cutoff.value - bound
        branch.upper = branch.upper & (branch.lower | (reduced < gap))
        if values is None:
            return
        branch.stalls = branch.stalls + 1 if gain < _LEAST_GAIN * gap else 0
        is_fractional = np.minimum(values, 1 - values) > _FRACTIONAL
        is_stalled = branch.stalls >= _ROUNDS_WITHOUT_GAIN and is_fractional.any()
        if not is_stalled and self._relaxation.add_cuts(values, self._effort):
            return
        if (nodes := self._relaxation.nodes_if_whole(values)) is not None:
            self._on_nodes(nodes)
        if nodes is None or not self._relaxation.cut_off(nodes):
            self._split(branch, values)

    def _split(self, branch: _Branch, values: Array) -> None:
        """Branch on the most fractional node, or if all nodes are fixed, span them."""
        heapq.heappop(self._waiting)
        nodes = self._network.node_count
        is_free = (branch.upper & ~branch.lower)[:nodes]
        if not is_free.any():
            self._on_nodes(np.flatnonzero(branch.lower[:nodes]))
            return
        taken = values[:nodes]
        node = int(
            np.argmax(np.where(is_free, np.minimum(taken, 1 - taken) + _FRACTIONAL * taken, -1))
        )
        lower = branch.lower.copy()
        upper = branch.upper.copy()
        lower[node] = True
        upper[node] = False
        stalls = _ROUNDS_WITHOUT_GAIN // 2
        heapq.heappush(
            self._waiting, _Branch(branch.bound, next(self._ties), branch.lower, upper, stalls)
        )
        heapq.heappush(
            self._waiting, _Branch(branch.bound, next(self._ties), lower, branch.upper, stalls)
        )
