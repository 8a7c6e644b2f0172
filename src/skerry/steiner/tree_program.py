"""Branch and cut on a network's directed relaxation.

It follows Koch and Martin (1998).
"""

import heapq
import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.exact_runs import central_terminal
from skerry.steiner.good_trees import GoodTrees
from skerry.steiner.incumbent import Cutoff
from skerry.steiner.margins import RootedBound
from skerry.steiner.network import Network
from skerry.steiner.relaxation import Relaxation

_FRACTIONAL = 1e-5
_LEAST_GAIN = 0.002  # Of the gap, in a round of cuts.
_SLOW = 0.25  # Likewise.
_ROUNDS_WITHOUT_GAIN = 3  # After so many, it branches instead of adding cuts.


@dataclass(order=True)
class _Branch:
    """The trees in which some columns are fixed. The lowest bound goes first, then the latest."""

    bound: float
    tie: int
    lower: Array = field(compare=False)
    upper: Array = field(compare=False)
    stalls: int = field(default=0, compare=False)


class TreeProgram:
    """Each solution suggests a tree to `trees`.

    Once the bound slows, `advice` has the last one before any branching, and the edges that its
    solution takes.
    """

    def __init__(self, network: Network, cutoff: Cutoff, trees: GoodTrees, effort: Effort) -> None:
        self.network = network
        self._cutoff = cutoff
        self._trees = trees
        self._effort = effort
        self._ties = count(0, -1)
        self._root = central_terminal(network, effort)
        effort.spend(SECOND / 1000 + 4000 * len(network.a))
        closed = np.zeros(2 * len(network.a), bool)
        self._relaxation = Relaxation(network.instance, self._root, closed)
        lower = np.zeros(self._relaxation.column_count, bool)
        lower[network.terminals] = True
        self._waiting = [_Branch(network.fixed, next(self._ties), lower, np.ones(len(lower), bool))]
        self._has_branched = False
        self.advice: tuple[RootedBound, Array] | None = None

    @property
    def bound(self) -> float:
        return min((branch.bound for branch in self._waiting), default=math.inf)

    def _advise(self, bound: float, values: Array, reduced: Array, upper: Array) -> None:
        network = self.network
        extra = np.where(upper, np.maximum(reduced, 0), np.inf)
        extra[network.terminals] = 0  # The bound has paid for those.
        by_arc = self._relaxation.by_arc(extra) + extra[network.graph.heads]
        taken = np.unique(network.arc_edges[self._relaxation.by_arc(values) > _FRACTIONAL])
        self.advice = RootedBound(bound, self._root, by_arc), taken

    def step(self) -> None:
        """Solve the first branch once, and then add cuts to it, split it or drop it."""
        branch = self._waiting[0]
        began = self._effort.work
        bound, values, reduced = self._relaxation.program.solve(
            branch.lower, branch.upper, self._effort
        )
        bound += self.network.fixed
        gain = bound - branch.bound
        branch.bound = max(branch.bound, bound)
        if values is not None and branch.bound < self._cutoff.value:
            taken = self._relaxation.by_arc(values)
            self._trees.round(self.network, taken, (self._effort.work - began) / 10)
        if branch.bound >= self._cutoff.value:
            heapq.heappop(self._waiting)
            return
        gap = self._cutoff.value - bound
        branch.upper = branch.upper & (branch.lower | (reduced < gap))
        if values is None:
            return
        if not self._has_branched and gain < _SLOW * gap:
            self._advise(bound, values, reduced, branch.upper)
        branch.stalls = branch.stalls + 1 if gain < _LEAST_GAIN * gap else 0
        is_fractional = np.minimum(values, 1 - values) > _FRACTIONAL
        is_stalled = branch.stalls >= _ROUNDS_WITHOUT_GAIN and is_fractional.any()
        if not is_stalled and self._relaxation.add_cuts(values, self._effort):
            return
        if (nodes := self._relaxation.nodes_if_whole(values)) is not None:
            self._trees.offer_nodes(self.network, nodes)
        if nodes is None or not self._relaxation.cut_off(nodes):
            self._split(branch, values)

    def _split(self, branch: _Branch, values: Array) -> None:
        """Branch on the most fractional node, or if all nodes are fixed, span them."""
        heapq.heappop(self._waiting)
        self._has_branched = True
        nodes = self.network.node_count
        is_free = (branch.upper & ~branch.lower)[:nodes]
        if not is_free.any():
            self._trees.offer_nodes(self.network, np.flatnonzero(branch.lower[:nodes]))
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
